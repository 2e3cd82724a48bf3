"""All that a detector sees of a cycle."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Final, Protocol

from extruder_gateway.core.health import Evidence, Fault
from extruder_gateway.core.pressure.estimate import Comparison, Estimate
from extruder_gateway.core.pressure.load import Load
from extruder_gateway.core.signals import PressureSignal
from extruder_gateway.core.values import LineState
from extruder_models.relations import Response

# Under this share of its span, a usual reading cannot be told from zero.
TELLING_SPAN = 0.01


# `Final` freezes these two for mypy. Frozen dataclasses are several times slower to make.
@dataclass(slots=True)
class LineView:
    now_s: Final[float]
    step_s: Final[float]
    state: Final[LineState]
    producing: Final[bool]
    """Running, and faster than a crawl."""
    speed_rpm: Final[float]
    """The last speed in production."""
    speed_step: Final[float]
    """The resolution of the speed's tag, as a share of that."""
    load: Final[Load]
    readings: Final[Mapping[str, float]]
    """Of the pressures that nothing is known against."""
    steps_bar: Final[Mapping[str, float]]
    """How far each pressure has moved since the last cycle."""
    beats: Final[Mapping[str, float]]
    """The screw's beat in each pressure that shows one, as a share of its usual size."""
    signals: Final[Mapping[str, PressureSignal]]


@dataclass(slots=True)
class View:
    line: Final[LineView]
    signal: Final[PressureSignal]
    reading: Final[float | None]
    """This cycle's, if it is possible."""
    resolution: Final[float | None]
    """The smallest step that the tag makes. None until it has moved."""
    faults: Final[Collection[Fault]]
    estimate: Final[Estimate | None]
    comparison: Final[Comparison | None]
    trained: Final[Response | None]

    def others(self) -> dict[str, float]:
        """The other sound pressures, as shares of their usual readings."""
        name = self.signal.name
        return {other: share for other, share in self.line.load.shares.items() if other != name}


class Detector(Protocol):
    def step(self, view: View) -> Evidence | None: ...
