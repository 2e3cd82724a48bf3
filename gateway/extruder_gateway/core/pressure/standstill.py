"""A stopped line has no pressure, which shows each transducer's zero."""

from collections.abc import Mapping

from extruder_gateway.core.faults import Fault
from extruder_gateway.core.pressure.jumps import watch_pinned
from extruder_gateway.core.pressure.transducer import Transducer
from extruder_gateway.core.signals import PressureSignal
from extruder_gateway.core.timing import held, lasted

# Healthy real transducers rest at up to 2.6% of their span.
HIGHEST_ZERO = 0.027
# Pressure bleeds off in about a minute.
BLED_OFF_S = 300.0


def watch_all(
    transducers: Mapping[str, Transducer], signals: Mapping[str, PressureSignal], step_s: float
) -> None:
    for name, transducer in transducers.items():
        _watch_zero(transducer, signals[name], step_s)
        if Fault.OFF_SCALE in transducer.findings.found:
            watch_pinned(transducer, _healthy_ones_rest(transducers, signals), step_s)


def _healthy_ones_rest(
    transducers: Mapping[str, Transducer], signals: Mapping[str, PressureSignal]
) -> bool:
    shares = [
        transducer.reading / signals[name].span
        for name, transducer in transducers.items()
        if transducer.reading is not None and transducer.is_evidence
    ]
    return bool(shares) and max(shares) < HIGHEST_ZERO


def _watch_zero(transducer: Transducer, signal: PressureSignal, step_s: float) -> None:
    reading = transducer.reading
    if reading is None:
        return
    high = reading > max(signal.low, 0) + HIGHEST_ZERO * signal.span
    transducer.high_at_rest_s = held(transducer.high_at_rest_s, high, step_s)
    transducer.findings.probe(Fault.HIGH_AT_STANDSTILL, not high, step_s)
    if lasted(transducer.high_at_rest_s, BLED_OFF_S):
        transducer.findings.add(
            Fault.HIGH_AT_STANDSTILL,
            f"Reads {reading:.0f} bar at standstill: zero drift, a plugged port, or pressure "
            "that is really trapped. Make sure of the last before you re-zero it.",
        )
