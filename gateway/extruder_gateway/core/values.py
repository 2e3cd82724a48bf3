"""What one cycle gives: a value and an honest status for each output."""

from dataclasses import dataclass
from enum import Enum, IntEnum, auto
from typing import NamedTuple, TypeVar

Choice = TypeVar("Choice", bound=IntEnum)


class Status(IntEnum):
    """OPC UA status codes, under their own names and numbers."""

    Good = 0
    Uncertain = 0x40000000
    """Rests on an estimate, an extrapolation or a model that was never checked."""
    UncertainLastUsableValue = 0x40900000
    UncertainSubstituteValue = 0x40910000
    UncertainSensorNotAccurate = 0x40930000
    UncertainEngineeringUnitsExceeded = 0x40940000
    BadInternalError = 0x80020000
    BadNoCommunication = 0x80310000
    BadWaitingForInitialData = 0x80320000
    BadOutOfRange = 0x803C0000
    BadConfigurationError = 0x80890000
    """No model, no material or no such product."""
    BadNotConnected = 0x808A0000
    """No transducer is wired."""
    BadSensorFailure = 0x808C0000
    BadOutOfService = 0x808D0000
    BadInvalidState = 0x80AF0000
    """Has no meaning while the line is in this state."""

    @property
    def is_bad(self) -> bool:
        return self >= 0x80000000


class Value(NamedTuple):
    """`value` is None exactly when the status is Bad, and a number is always finite."""

    value: float | int | bool | str | None
    status: Status = Status.Good

    def choice(self, choices: type[Choice]) -> Choice:
        return choices(int(self.value or 0))


class Kind(Enum):
    NUMBER = auto()
    """A Python float."""
    COUNT = auto()
    CHOICE = auto()
    """An int that indexes `Output.labels`."""
    FLAG = auto()
    TEXT = auto()


class Origin(Enum):
    """Where a number comes from."""

    MEASURED = auto()
    ESTIMATED = auto()
    BY_SOURCE = auto()
    """Either of those, as the pressure's `Source` says."""
    CONFIGURED = auto()


@dataclass(frozen=True, slots=True)
class Output:
    """One declaration feeds the OPC UA node, the CSV column, history, MQTT, page and manual."""

    name: str
    kind: Kind
    description: str
    unit: str = ""
    range: tuple[float, float] | None = None
    decimals: int = 0
    """A number's resolution. A smaller change is not worth publishing."""
    labels: tuple[str, ...] = ()
    origin: Origin = Origin.ESTIMATED
    in_overview: bool = False
    """Whether the overview of all lines shows it."""


class LineState(IntEnum):
    Stopped = 0
    Starting = 1
    Running = 2
    Disconnected = 3


class Source(IntEnum):
    Measured = 0
    Estimated = 1
    Unavailable = 2


class Health(IntEnum):
    """NAMUR NE 107."""

    Normal = 0
    Failure = 1
    CheckFunction = 2
    OffSpec = 3
    MaintenanceRequired = 4
