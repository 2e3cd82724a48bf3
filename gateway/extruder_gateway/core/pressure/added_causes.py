"""What the detectors and the estimate add to the guard's causes for alarm."""

from collections.abc import Callable

from extruder_gateway.core.health import Trust
from extruder_gateway.core.pressure.estimator.estimator import Estimator
from extruder_gateway.core.pressure.guard.guard import AddedCauses
from extruder_gateway.core.pressure.transducer import Transducer
from extruder_gateway.core.signals import PressureSignal
from extruder_gateway.core.values import LineState

# A floor this far above an estimate shows that its level was wrong.
CONTRADICTED = 1.1
NONE = AddedCauses()


def added_causes(
    signal: PressureSignal,
    transducer: Transducer,
    estimator: Estimator,
    line_state: LineState,
    hidden_bar: float,
    floor_bar: Callable[[PressureSignal], float],
    *,
    unseen: bool,
) -> AddedCauses:
    """`unseen` says that the guard has had no reading to vouch for, for some seconds."""
    name, limit, trust = signal.name, signal.alarm_high or 0.0, transducer.diagnosis.trust()
    estimate = estimator.estimates.get(name)
    distrusted = trust is Trust.NONE
    blind = distrusted or unseen
    highest = 0.0
    if estimate is not None and (blind or trust is Trust.COMPARED):
        highest = estimate.highest_bar
    elif estimate is not None and transducer.reading is None:
        highest = estimate.bar
    highest = max(highest, hidden_bar)
    if highest <= limit and not blind:
        return NONE

    estimated = unmonitored = None
    if highest > limit:
        verb = "is estimated" if estimate and estimate.bar > limit else "may be"
        estimated = f"{name} {verb} over its limit of {limit:g} bar."
    if blind and line_state in (LineState.Starting, LineState.Running):
        why = None
        if line_state is LineState.Starting:
            why = "nothing foresees a start"
        elif estimate is None:
            why = "nothing has been learned of it yet"
        elif floor_bar(signal) > CONTRADICTED * estimate.bar:
            why = "what was learned of it is lower than the pressure past the screen"
        elif name in estimator.unwatched:
            why = "the other signals might not show it rising"
        if why:
            unmonitored = (
                f"{name} has no healthy reading, and {why}. An overpressure would go unseen."
            )
    return AddedCauses(distrusted, estimated, unmonitored)
