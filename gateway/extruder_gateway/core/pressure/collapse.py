"""A reading that falls to nothing: a dead bridge, a ruptured diaphragm, or a loss of feed."""

from extruder_gateway.core.faults import Fault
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
STEADY_SPEED = 0.25
# By then a loss of feed has reached the current; without one, the other pressures.
CONFIRM_S, CONFIRM_WITHOUT_CURRENT_S = 6.0, 15.0
# After a loss of feed the head is the last to fill.
CONFIRM_AFTER_SAG_S = 60.0
DOUBT_S = 20.0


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


def _was_abrupt(transducer: Transducer, speed_rpm: float, familiar: bool) -> bool:
    if transducer.since_loaded_s is None:
        return familiar
    steady = abs(speed_rpm - transducer.loaded_at_rpm) < STEADY_SPEED * transducer.loaded_at_rpm
    return steady and transducer.since_loaded_s <= ABRUPT_S


def _judge(transducer: Transducer, signal: PressureSignal, load: Load, step_s: float) -> None:
    others = [share for name, share in load.witnesses.items() if name != signal.name]
    loaded = [share for share in others if share >= COLLAPSED]
    lowest, highest = PRESSURE_HOLDS
    # A blocked screen really does empty the die, while the pressures before it soar.
    held_up = all(lowest < s and (s < highest or not signal.after_screen) for s in loaded)
    if others and not (loaded and held_up and load.current_holds is not False):
        transducer.collapsed_s, transducer.sagged_together = None, True
        return

    transducer.collapsed_s = held(transducer.collapsed_s, True, step_s)
    fell = f"Fell to {transducer.reading:.0f} bar from about {load.expected[signal.name]:.0f}"
    if not others:
        if lasted(transducer.collapsed_s, DOUBT_S) and load.current_holds is not False:
            transducer.findings.add(
                Fault.UNEXPLAINED_COLLAPSE,
                f"{fell}. With no other pressure, a loss of feed cannot be told from a dead "
                "transducer: check the hopper first.",
            )
        return
    confirm_s = CONFIRM_S if load.current_holds else CONFIRM_WITHOUT_CURRENT_S
    if lasted(
        transducer.collapsed_s, CONFIRM_AFTER_SAG_S if transducer.sagged_together else confirm_s
    ):
        transducer.collapsed_s, transducer.sagged_together = None, False
        transducer.findings.add(
            Fault.COLLAPSED,
            f"{fell} while the other pressures hold: a dead bridge or a ruptured diaphragm. "
            "Replace the transducer.",
        )
