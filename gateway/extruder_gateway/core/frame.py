"""What one cycle is given."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto


class Absence(Enum):
    WAITING = auto()
    """Connected, and the first value has not come yet. Not the sensor's fault."""
    NO_CONNECTION = auto()
    """The source is unreachable or serves stale values. Not the sensor's fault."""
    BAD = auto()
    """The source is alive and has no usable value: Bad status, no such tag, text, an empty cell."""


@dataclass(frozen=True, slots=True)
class NoReading:
    absence: Absence
    reason: str
    """A clause for a technician, such as "the PLC reports BadSensorFailure"."""


Reading = float | NoReading


@dataclass(frozen=True, slots=True)
class Frame:
    time_s: float
    """On any clock that never steps back."""
    readings: Mapping[str, Reading]
    """By signal name, in standard units. A signal that is not wired has no entry."""
    product: str | NoReading | None = None
    """What the PLC's product tag holds, where there is one."""
