"""The latest results of every line. The cycle writes here and never waits for a reader."""

import asyncio
from collections import deque
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from extruder_gateway.config.gateway import GatewayConfig
from extruder_gateway.config.line import LineConfig
from extruder_gateway.core.cycle import Cycle, CycleResult
from extruder_gateway.core.frame import Frame, Reading
from extruder_gateway.core.settings import LineSettings
from extruder_gateway.store.entries import AuditEntry

# More than a line gets between two cycles.
RECENT_ACTIONS = 10


@dataclass(frozen=True, slots=True)
class Snapshot:
    number: int
    """Counts cycles across restarts, whatever the wall clock does."""
    time: datetime
    frame: Frame
    result: CycleResult

    @property
    def readings(self) -> dict[str, Reading | None]:
        """The PLC's, and what an operator supplies in place of one."""
        return {**self.result.entered, **self.frame.readings}

    def time_of(self, cycle_s: float) -> datetime:
        """A time on the cycle's own clock, such as an alarm's, in UTC."""
        return self.time + timedelta(seconds=cycle_s - self.result.time_s)


@dataclass(slots=True)
class LiveLine:
    name: str
    config: LineConfig
    settings: LineSettings
    cycle: Cycle
    latest: Snapshot | None = None
    simulated: bool = False
    recent_actions: deque[AuditEntry] = field(default_factory=lambda: deque(maxlen=RECENT_ACTIONS))


class LiveLines:
    def __init__(
        self, config: GatewayConfig, lines: dict[str, LiveLine], *, demo: bool = False
    ) -> None:
        self.config = config
        self.lines = lines
        self.generation = 0
        """Counts reloads, each of which replaces `config` and `lines`."""
        self._demo = demo
        self._stepped = asyncio.Event()

    @property
    def simulated(self) -> bool:
        return self._demo or any(line.simulated for line in self.lines.values())

    async def next_cycle(self) -> None:
        """Returns once every line has been stepped again. A slow reader misses cycles."""
        await self._stepped.wait()

    def announce_cycle(self) -> None:
        self._stepped.set()
        self._stepped.clear()

    def replace(self, config: GatewayConfig, lines: dict[str, LiveLine]) -> None:
        self.config, self.lines = config, lines
        self.generation += 1
