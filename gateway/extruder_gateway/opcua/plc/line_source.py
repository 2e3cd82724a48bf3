"""What one line takes from one source, and whether that is alive."""

from dataclasses import dataclass, replace
from typing import Self, TypeVar

from extruder_gateway.config.source import SourceConfig
from extruder_gateway.core.frame import Absence, NoReading, Reading
from extruder_gateway.opcua.plc.freeze import FreezeWatch
from extruder_gateway.opcua.plc.link import Link
from extruder_gateway.opcua.plc.points import (
    WAITING,
    HeartbeatPoint,
    PlcPoint,
    ProductPoint,
    SignalPoint,
)

AnyPoint = TypeVar("AnyPoint", bound=PlcPoint)

_STALLED = NoReading(Absence.NO_CONNECTION, "the heartbeat stands still, so the PLC may be in STOP")
_FROZEN = NoReading(Absence.NO_CONNECTION, "all signals froze together, so the PLC may be in STOP")
STOP_VERDICTS = (_STALLED, _FROZEN)


@dataclass(frozen=True, slots=True)
class LineSource:
    name: str | None
    """None for the line's PLC."""
    config: SourceConfig
    link: Link
    signals: dict[str, SignalPoint]
    product: ProductPoint | None
    heartbeat: HeartbeatPoint | None
    freeze: FreezeWatch
    watched: dict[str, SignalPoint]

    @property
    def points(self) -> list[PlcPoint]:
        return [p for p in (*self.numbers.values(), self.product, self.heartbeat) if p]

    @property
    def numbers(self) -> dict[str, SignalPoint]:
        return self.signals | self.watched if self.watched else self.signals

    @property
    def signs_of_life(self) -> dict[str, SignalPoint]:
        """A watched tag, such as a clock, may run on in a STOP, so it counts only where alone."""
        return self.signals or self.watched

    def continuing(self, old: Self) -> Self:
        """With what is known of those tags that a reload left as they were."""
        signals = {name: _kept(new, old.signals.get(name)) for name, new in self.signals.items()}
        watched = {name: _kept(new, old.watched.get(name)) for name, new in self.watched.items()}
        is_alike = list(self.signs_of_life) == list(old.signs_of_life)
        return replace(
            self,
            signals=signals,
            watched=watched,
            product=self.product and _kept(self.product, old.product),
            heartbeat=self.heartbeat and _kept(self.heartbeat, old.heartbeat),
            freeze=old.freeze if is_alike else self.freeze,
        )

    def outage(self, now_s: float, turning: bool) -> NoReading | None:
        if outage := self.link.outage(now_s):
            return outage
        beat = self.heartbeat
        # A heartbeat that does not exist is one bad tag, and must not take the line with it.
        if beat and not beat.problem:
            if now_s - beat.changed_s <= beat.timeout_s:
                return None
            is_new = beat.is_awaited or 0 <= beat.still_s(now_s) <= beat.timeout_s
            return WAITING if is_new else _STALLED
        points = self.signs_of_life.values()
        readings: list[Reading] = [point.reading for point in points]
        if not readings or any(reading is WAITING for reading in readings):
            return None
        changed_s = max([point.changed_s for point in points])
        return _FROZEN if self.freeze.frozen(now_s, readings, changed_s, turning) else None


def _kept(new: AnyPoint, old: AnyPoint | None) -> AnyPoint:
    return old if old and old.is_like(new) else new
