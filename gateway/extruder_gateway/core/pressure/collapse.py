"""A reading that falls to nothing: a dead bridge, a ruptured diaphragm, or a loss of feed."""

import math

from extruder_gateway.core.faults import Fault
from extruder_gateway.core.pressure.estimator import Estimate
from extruder_gateway.core.pressure.load import PRESSURE_HOLDS, Load
from extruder_gateway.core.pressure.transducer import Transducer
from extruder_gateway.core.signals import PressureSignal
from extruder_gateway.core.timing import held, lasted

# Shares of the usual reading. A ruptured diaphragm leaves about 5%.
COLLAPSED, LOADED = 0.22, 0.6
# Under this share of its span, a usual reading cannot be told from zero.
TELLING_SPAN = 0.01
# Transducers die within seconds, and at a steady speed. A slower fall is the process.
ABRUPT_S = 20.0
# No loss of feed empties every zone this quickly, but a shared supply that fails does.
SUDDEN_S = 4.0
STEADY_SPEED = 0.25
# By then a loss of feed has reached the current; without one, the other pressures.
CONFIRM_S, CONFIRM_WITHOUT_CURRENT_S = 6.0, 15.0
# After a loss of feed the head is the last to fill.
CONFIRM_AFTER_SAG_S = 60.0
DOUBT_S = 20.0
# Under this share of their usual values, the current and the pressures show a loss of feed.
FED = 0.5


def is_low(reading: float, expected: float, signal: PressureSignal) -> bool:
    return reading < COLLAPSED * expected and expected > TELLING_SPAN * signal.span


def watch_collapse(
    transducer: Transducer,
    signal: PressureSignal,
    load: Load,
    expected: float,
    speed_rpm: float,
    step_s: float,
    *,
    familiar: bool,
) -> None:
    """`familiar` says that the expected reading is known to apply at this speed."""
    reading = transducer.reading
    if reading is None:
        return
    findings, loaded = (
        transducer.findings,
        reading > LOADED * max(expected, TELLING_SPAN * signal.span),
    )
    low = not loaded and is_low(reading, expected, signal)
    if findings.found:
        findings.probe(Fault.COLLAPSED, loaded, step_s)
        if not low:
            findings.remove(Fault.UNEXPLAINED_COLLAPSE)
    if loaded:
        transducer.since_loaded_s, transducer.loaded_at_rpm = 0.0, speed_rpm
        if signal.after_screen:
            transducer.others_when_loaded = max(load.witnesses.values(), default=1.0)
    elif transducer.since_loaded_s is not None:
        transducer.since_loaded_s += step_s

    if not low:
        transducer.collapsed_s, transducer.sagged_together = None, False
        return
    suspected = transducer.collapsed_s is not None or transducer.sagged_together
    if Fault.COLLAPSED in findings.found:
        transducer.collapsed_s = None
    elif suspected or _was_abrupt(transducer, speed_rpm, familiar):
        _judge(transducer, signal, load, step_s)


def watch_emptiness(
    transducer: Transducer, signal: PressureSignal, load: Load, estimate: Estimate, step_s: float
) -> None:
    """For a death that was slow, or came in an upset: no upset at all would leave it this low."""
    reading = transducer.reading
    empty = (
        reading is not None
        and is_low(reading, estimate.bar, signal)
        and estimate.bar - estimate.half_width_bar > max(2 * reading, 0)
        and estimate.bar > FED * load.expected.get(signal.name, 0)
        and max((s for name, s in load.witnesses.items() if name != signal.name), default=0) > FED
    )
    transducer.empty_s = held(transducer.empty_s, empty, step_s)
    if lasted(transducer.empty_s, CONFIRM_AFTER_SAG_S):
        _fail(transducer, f"Reads {reading:.0f} bar where {estimate.bar:.0f} is due,")


def _was_abrupt(transducer: Transducer, speed_rpm: float, familiar: bool) -> bool:
    if transducer.since_loaded_s is None:
        return familiar
    steady = abs(speed_rpm - transducer.loaded_at_rpm) < STEADY_SPEED * transducer.loaded_at_rpm
    return steady and transducer.since_loaded_s <= ABRUPT_S


def _judge(transducer: Transducer, signal: PressureSignal, load: Load, step_s: float) -> None:
    others = [share for name, share in load.witnesses.items() if name != signal.name]
    loaded = [share for share in others if share >= COLLAPSED]
    sudden = (transducer.since_loaded_s or 0.0) <= max(SUDDEN_S, step_s)
    if not loaded and sudden and not transducer.sagged_together:
        others = []
    lowest, highest = PRESSURE_HOLDS
    # A blocked screen really does empty the die, while the pressures before it soar.
    highest = highest * transducer.others_when_loaded if signal.after_screen else math.inf
    held_up = all(lowest < share < highest for share in loaded)
    if others and not (loaded and held_up and load.current_holds is not False):
        transducer.collapsed_s, transducer.sagged_together = None, True
        return

    transducer.collapsed_s = held(transducer.collapsed_s, True, step_s)
    fell = f"Fell to {transducer.reading:.0f} bar from about {load.expected[signal.name]:.0f}"
    if not others:
        if lasted(transducer.collapsed_s, DOUBT_S) and load.current_holds is not False:
            transducer.findings.add(
                Fault.UNEXPLAINED_COLLAPSE,
                f"{fell}. With no other pressure left, a loss of feed cannot be told from a dead "
                "transducer: check the hopper first.",
            )
        return
    confirm_s = CONFIRM_S if load.current_holds else CONFIRM_WITHOUT_CURRENT_S
    if lasted(
        transducer.collapsed_s, CONFIRM_AFTER_SAG_S if transducer.sagged_together else confirm_s
    ):
        _fail(transducer, fell)


def _fail(transducer: Transducer, what: str) -> None:
    transducer.collapsed_s, transducer.sagged_together = None, False
    transducer.findings.add(
        Fault.COLLAPSED,
        f"{what} while the other pressures hold: a dead bridge or a ruptured diaphragm. "
        "Replace the transducer.",
    )
