"""Whether an estimate could stand in for a transducer now, as people are told it."""

from enum import StrEnum, auto

from extruder_gateway.core.result import CycleResult
from extruder_gateway.core.values import Health, LineState, Status

# A 95% interval is about two rehearsed errors wide. At twice that, as after a change of die, the
# rehearsals no longer speak for the present.
WIDEST_IN_REHEARSED_ERRORS = 4.0


class Cover(StrEnum):
    NOT_RUNNING = auto()
    LEARNING = auto()
    COVERED = auto()
    """`RehearsedError` says how well."""
    ROUGH = auto()
    """Only `Uncertainty` says how well."""
    STANDING_IN = auto()
    NO_ESTIMATE = auto()


def cover_of(result: CycleResult, name: str) -> Cover:
    pressure = result.pressures[name]
    if result.line.state.value != LineState.Running:
        return Cover.NOT_RUNNING
    if pressure.best.status is Status.UncertainSubstituteValue:
        return Cover.STANDING_IN
    width_bar, rehearsed_bar = pressure.uncertainty.value, pressure.rehearsed_error.value
    teaches = pressure.health.value == Health.Normal and pressure.measured.value is not None
    if not isinstance(width_bar, float):
        return Cover.LEARNING if teaches else Cover.NO_ESTIMATE
    if not isinstance(rehearsed_bar, float):
        return Cover.LEARNING if teaches else Cover.ROUGH
    return Cover.COVERED if width_bar <= WIDEST_IN_REHEARSED_ERRORS * rehearsed_bar else Cover.ROUGH
