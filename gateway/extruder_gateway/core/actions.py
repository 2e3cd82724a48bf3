"""What people do to a line, as the cycle hears of it."""

from dataclasses import dataclass


class RefusedError(Exception):
    """The action makes no sense now, and changed nothing. The message is for the operator."""


class UnconfirmedError(RefusedError):
    """The action is surprising, and changed nothing. Sent again as confirmed, it will."""


@dataclass(frozen=True, slots=True)
class Outcome:
    message: str
    """For the operator."""
    old: str = ""
    new: str = ""
    """Both for the audit record."""


@dataclass(frozen=True, slots=True)
class ScreenChanged:
    pass


@dataclass(frozen=True, slots=True)
class DieChanged:
    pass


@dataclass(frozen=True, slots=True)
class MaterialChanged:
    pass


@dataclass(frozen=True, slots=True)
class MandrelSet:
    turns: float


@dataclass(frozen=True, slots=True)
class TransducerReplaced:
    pressure: str


@dataclass(frozen=True, slots=True)
class TransducerRezeroed:
    pressure: str


@dataclass(frozen=True, slots=True)
class TransducerServiceSet:
    pressure: str
    in_service: bool


@dataclass(frozen=True, slots=True)
class AlarmAcknowledged:
    alarm: str
    """As in the `Alarms` output, such as `HighPressure:head`."""


@dataclass(frozen=True, slots=True)
class AlarmShelved:
    alarm: str
    duration_s: float
    """Zero takes it off the shelf."""


@dataclass(frozen=True, slots=True)
class ProductSelected:
    product: str


@dataclass(frozen=True, slots=True)
class LengthWeighed:
    length_m: float
    grams: float
    age_s: float
    """How long ago this piece passed the laser."""
    confirmed: bool = False


@dataclass(frozen=True, slots=True)
class CatchWeighed:
    grams: float
    seconds: float
    age_s: float
    """How long ago the catch ended."""
    confirmed: bool = False


@dataclass(frozen=True, slots=True)
class WallMeasured:
    wall_mm: float
    age_s: float
    """How long ago this piece passed the laser."""
    confirmed: bool = False


@dataclass(frozen=True, slots=True)
class InnerDiameterMeasured:
    inner_mm: float
    age_s: float
    """How long ago this piece passed the laser."""
    confirmed: bool = False


@dataclass(frozen=True, slots=True)
class LengthMeasured:
    """Calibrates line speed: the tape's length of a piece against the encoder's."""

    measured_m: float
    indicated_m: float
    confirmed: bool = False


@dataclass(frozen=True, slots=True)
class SampleUndone:
    """Takes back one sample or measured length. Later ones keep their effect."""

    number: int | None = None
    """None is the latest that still counts."""


SizeMeasured = WallMeasured | InnerDiameterMeasured
SampleAction = LengthWeighed | CatchWeighed | SizeMeasured
ProductAction = ProductSelected | SampleAction | LengthMeasured | SampleUndone
TransducerAction = TransducerReplaced | TransducerRezeroed | TransducerServiceSet
ProcessAction = ScreenChanged | DieChanged | MaterialChanged
Action = (
    ProcessAction | TransducerAction | ProductAction | MandrelSet | AlarmAcknowledged | AlarmShelved
)
