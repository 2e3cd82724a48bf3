"""What the HMI is shown for a pressure with no healthy reading. The first case that fits wins."""

from extruder_gateway.core.faults import HEALTH, Fault
from extruder_gateway.core.pressure.estimator import Estimate
from extruder_gateway.core.pressure.transducer import Transducer
from extruder_gateway.core.signals import PressureSignal
from extruder_gateway.core.values import Health, Source, Status, Value


def measured(transducer: Transducer, signal: PressureSignal, absent: Status) -> Value:
    reading, found = transducer.reading, transducer.findings.found
    if reading is None:
        return Value(None, absent)
    if reading >= signal.high:
        return Value(reading, Status.UncertainEngineeringUnitsExceeded)
    # Several HMIs hide Uncertain values, and an overpressure must show.
    if _over_limit(reading, signal) and not found.keys() & {Fault.FROZEN, Fault.OUT_OF_SERVICE}:
        return Value(reading)
    return Value(reading, Status.UncertainSensorNotAccurate)


def best(
    transducer: Transducer, signal: PressureSignal, own: Value, estimate: Estimate | None
) -> tuple[Value, Source]:
    reading, fault = transducer.reading, transducer.findings.worst()
    if fault is Fault.OUT_OF_SERVICE:
        return _substitute(estimate, Status.BadOutOfService)
    if reading is not None and _over_limit(reading, signal):
        return own, Source.Measured
    if fault is Fault.OFF_SCALE and transducer.peak is not None:
        if reading is None:
            return Value(transducer.peak, Status.UncertainLastUsableValue), Source.Estimated
        # An earlier reading is no longer a measurement.
        source = Source.Measured if reading == transducer.peak else Source.Estimated
        return Value(transducer.peak, Status.UncertainEngineeringUnitsExceeded), source
    if reading is None:
        return _substitute(estimate, own.status)
    if fault is not None and HEALTH[fault] is Health.Failure:
        return _substitute(estimate, Status.BadSensorFailure)
    return own, Source.Measured


def _over_limit(reading: float, signal: PressureSignal) -> bool:
    return signal.alarm_high is not None and signal.alarm_high < reading < signal.high


def _substitute(estimate: Estimate | None, otherwise: Status) -> tuple[Value, Source]:
    if estimate is None:
        return Value(None, otherwise), Source.Unavailable
    return Value(estimate.bar, Status.UncertainSubstituteValue), Source.Estimated
