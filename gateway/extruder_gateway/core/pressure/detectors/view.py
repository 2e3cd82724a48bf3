"""All that a detector sees of a cycle."""

from collections.abc import Collection, Mapping
from typing import NamedTuple, Protocol

from extruder_gateway.core.health import Evidence, Fault
from extruder_gateway.core.pressure.estimate import Comparison, Estimate
from extruder_gateway.core.pressure.load import Load
from extruder_gateway.core.signals import PressureSignal
from extruder_gateway.core.values import LineState
from extruder_models.relations import Response

# Under this share of its span, a usual reading cannot be told from zero.
TELLING_SPAN = 0.01


class LineView(NamedTuple):
    now_s: float
    step_s: float
    state: LineState
    producing: bool
    """Running, and faster than a crawl."""
    speed_rpm: float
    """The last speed in production."""
    speed_step: float
    """The resolution of the speed's tag, as a share of that."""
    load: Load
    readings: Mapping[str, float]
    """Of the pressures that nothing is known against."""
    steps_bar: Mapping[str, float]
    """How far each pressure has moved since the last cycle."""
    beats: Mapping[str, float]
    """The screw's beat in each pressure that shows one, as a share of its usual size."""
    signals: Mapping[str, PressureSignal]


class View(NamedTuple):
    line: LineView
    signal: PressureSignal
    reading: float | None
    """This cycle's, if it is possible."""
    resolution: float | None
    """The smallest step that the tag makes. None until it has moved."""
    faults: Collection[Fault]
    estimate: Estimate | None
    comparison: Comparison | None
    trained: Response | None

    def others(self) -> dict[str, float]:
        """The other sound pressures, as shares of their usual readings."""
        name = self.signal.name
        return {other: share for other, share in self.line.load.shares.items() if other != name}


class Detector(Protocol):
    def step(self, view: View) -> Evidence | None: ...
