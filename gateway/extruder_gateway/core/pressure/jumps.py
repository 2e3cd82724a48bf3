"""A reading that jumps alone: a spike, a calibration shunt, or a broken wire."""

import math
from collections.abc import Mapping

from extruder_gateway.core.faults import Fault
from extruder_gateway.core.pressure.load import Load
from extruder_gateway.core.pressure.transducer import Transducer
from extruder_gateway.core.signals import PressureSignal
from extruder_gateway.core.timing import held, lasted

# Shares of the span. Spikes start at 10%, and an R-cal shunt adds 80%.
JUMP = 0.08
SHUNT_STEP = (0.72, 0.88)
# A real jump shows in another pressure by at least this share.
ECHO = 0.2
CONFIRM_S = 5.0
# About three spikes in ten minutes.
SPIKE_MEMORY_S = 600.0
TOO_MANY_SPIKES, FEW_SPIKES = 2.4, 1.0
# A pressure vouches for another only if it is of the same order, since one far up the barrel
# hardly feels the head.
COMPARABLE = 0.7
STAYS_PUT = (0.7, 1.25)


def watch_all(
    transducers: Mapping[str, Transducer], signals: Mapping[str, PressureSignal], step_s: float
) -> None:
    for name, transducer in transducers.items():
        signal, step = signals[name], _step(transducer)
        settled = transducer.before_jump is None and transducer.shunt_below is None
        if step > JUMP * signal.span or transducer.spikes or not settled:
            others = (_step(other) for other in transducers.values() if other is not transducer)
            _watch(transducer, signal, max(others, default=0.0), step_s)


def _step(transducer: Transducer) -> float:
    reading, previous = transducer.reading, transducer.previous
    return 0.0 if reading is None or previous is None else abs(reading - previous)


def _watch(transducer: Transducer, signal: PressureSignal, echo_bar: float, step_s: float) -> None:
    """`echo_bar` is the largest step that any other pressure made in this cycle."""
    reading, previous, findings = transducer.reading, transducer.previous, transducer.findings
    if transducer.spikes:
        transducer.spikes *= math.exp(-step_s / SPIKE_MEMORY_S)
        if transducer.spikes < FEW_SPIKES:
            findings.remove(Fault.SPIKES)
        if transducer.spikes < FEW_SPIKES / 10:
            transducer.spikes = 0.0
    if reading is None:
        return
    if transducer.shunt_below is not None:
        findings.probe(Fault.SHUNT, reading < transducer.shunt_below, step_s)
        if Fault.SHUNT not in findings.found:
            transducer.shunt_below = None

    threshold = JUMP * signal.span
    if transducer.before_jump is None:
        step = _step(transducer)
        if step > threshold and echo_bar < ECHO * step:
            transducer.before_jump, transducer.jumped_s = previous, 0.0
        return
    step = reading - transducer.before_jump
    transducer.jumped_s += step_s
    if abs(step) < threshold / 2:
        transducer.before_jump = None
        transducer.spikes = min(transducer.spikes + 1, 2 * TOO_MANY_SPIKES)
        if transducer.spikes > TOO_MANY_SPIKES:
            reason = (
                "Spikes that no other signal shows. Check the connector and the cable's shield."
            )
            findings.add(Fault.SPIKES, reason)
    elif transducer.jumped_s >= CONFIRM_S:
        transducer.before_jump = None
        if SHUNT_STEP[0] < step / signal.span < SHUNT_STEP[1]:
            transducer.shunt_below = reading - step / 2
            findings.add(
                Fault.SHUNT,
                f"Stepped up by {step:.0f} bar, 80% of its span, on its own. "
                "Check that the R-cal shunt is off.",
            )


def stay_put_under_load(name: str, load: Load, signals: Mapping[str, PressureSignal]) -> bool:
    """Whether pressures that would feel a real rise at `name` exist, and none has moved."""
    usual = load.expected.get(name)
    if usual is None:
        return False
    shares = [
        share
        for other, share in load.witnesses.items()
        if load.expected[other] >= COMPARABLE * usual
        and (signals[name].after_screen or not signals[other].after_screen)
    ]
    return bool(shares) and all(STAYS_PUT[0] < share < STAYS_PUT[1] for share in shares)


def watch_pinned(transducer: Transducer, others_stay_put: bool, step_s: float) -> None:
    """For a transducer that is off its scale, or was lost there."""
    contradicted = transducer.over_range_by_jump and others_stay_put
    transducer.pinned_s = held(transducer.pinned_s, contradicted, step_s)
    if lasted(transducer.pinned_s, CONFIRM_S):
        peak, transducer.peak, transducer.pinned_s = transducer.peak, None, None
        transducer.findings.remove(Fault.OFF_SCALE)
        transducer.findings.add(
            Fault.PINNED,
            f"Jumped to {peak:.0f} bar, off its scale, while the other pressures "
            "stayed put. Check for a broken wire or an R-cal shunt left on.",
        )
