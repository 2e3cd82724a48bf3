"""What the HMI is shown for a pressure with no healthy reading. The first case that fits wins."""

from extruder_gateway.core.health import RULES, Fault
from extruder_gateway.core.pressure.estimate import Estimate
from extruder_gateway.core.pressure.transducer import Transducer
from extruder_gateway.core.signals import PressureSignal
from extruder_gateway.core.values import Health, Source, Status, Value

# A reading this share above its estimate is a climb, however wide the interval.
CLIMB = 0.04


def measured(transducer: Transducer, signal: PressureSignal, absent: Status) -> Value:
    reading, diagnosis = transducer.reading, transducer.diagnosis
    if reading is None:
        return Value(None, absent)
    if reading >= signal.high:
        return Value(reading, Status.UncertainEngineeringUnitsExceeded)
    # Several HMIs hide Uncertain values, and an overpressure must show.
    over = _over_limit(reading, signal) and not any(RULES[f].says_nothing for f in diagnosis.found)
    if over or diagnosis.verdict()[0] is Health.Normal:
        return Value(reading)
    return Value(reading, Status.UncertainSensorNotAccurate)


def best(
    transducer: Transducer, signal: PressureSignal, own: Value, estimate: Estimate | None
) -> tuple[Value, Source]:
    reading, found = transducer.reading, transducer.diagnosis.found
    peak = transducer.detectors.range.held_peak
    if reading is not None and _over_limit(reading, signal):
        return own, Source.Measured
    if peak is not None and reading is not None:
        # An earlier reading is no longer a measurement.
        source = Source.Measured if reading == peak else Source.Estimated
        return Value(peak, Status.UncertainEngineeringUnitsExceeded), source
    if peak is not None and (estimate is None or estimate.bar < peak):
        return Value(peak, Status.UncertainLastUsableValue), Source.Estimated
    if Fault.OUT_OF_SERVICE in found:
        return _substitute(estimate, Status.BadOutOfService)
    if reading is None:
        return _substitute(estimate, own.status)
    if not any(RULES[fault].health is Health.Failure for fault in found):
        return own, Source.Measured
    # On probation it is not believed yet, but a climb is never replaced by a lower estimate.
    alive = all(found[fault].working_s is not None for fault in found if RULES[fault].stuck)
    if (
        alive
        and estimate is not None
        and reading > estimate.bar + min(estimate.half_width_bar, CLIMB * reading)
    ):
        return own, Source.Measured
    return _substitute(estimate, Status.BadSensorFailure)


def _over_limit(reading: float, signal: PressureSignal) -> bool:
    return signal.alarm_high is not None and signal.alarm_high < reading < signal.high


def _substitute(estimate: Estimate | None, otherwise: Status) -> tuple[Value, Source]:
    if estimate is None:
        return Value(None, otherwise), Source.Unavailable
    return Value(estimate.bar, Status.UncertainSubstituteValue), Source.Estimated
