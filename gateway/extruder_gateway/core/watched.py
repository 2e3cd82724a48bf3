"""Tags that are recorded and published, and on which nothing else depends."""

from dataclasses import dataclass

from extruder_gateway.core.alarms import AlarmKind, AlarmList
from extruder_gateway.core.frame import Reading
from extruder_gateway.core.loss import possible_value, status_without_value, why_no_value
from extruder_gateway.core.signals import Signal
from extruder_gateway.core.values import Kind, LineState, Origin, Output, Status, Value

UNBOUNDED = (-1e12, 1e12)
# One wild sample raises nothing, and a value that hovers at its limit raises one alarm.
ON_DELAY_S, OFF_DELAY_S = 5.0, 30.0


@dataclass(frozen=True, slots=True)
class WatchedSignal(Signal):
    """In the tag's own unit, since 5 K or 3 mm/s may not be what they are elsewhere."""

    decimals: int = 2
    alarm_low: float | None = None
    alarm_high: float | None = None

    @property
    def output(self) -> Output:
        ends = self.low, self.high
        return Output(
            f"{self.name}.Measured",
            Kind.NUMBER,
            "The reading of a watched tag",
            self.unit,
            None if ends == UNBOUNDED else ends,
            self.decimals,
            origin=Origin.MEASURED,
        )

    @property
    def alarms(self) -> tuple[AlarmKind, ...]:
        has_limit = self.alarm_low is not None or self.alarm_high is not None
        return (AlarmKind.OutOfLimits, AlarmKind.InputFailed) if has_limit else ()


def watch(
    signal: WatchedSignal, given: Reading | None, state: LineState, now_s: float, alarms: AlarmList
) -> Value:
    number, name = possible_value(given, signal), signal.name
    value = Value(None, status_without_value(given)) if number is None else Value(number)
    if not signal.alarms:
        return value

    def report(kind: AlarmKind, message: str) -> None:
        alarms.report(now_s, kind, name, message, on_delay_s=ON_DELAY_S, off_delay_s=OFF_DELAY_S)

    if number is None:
        if value.status is Status.BadSensorFailure:
            report(AlarmKind.InputFailed, f"{name}: {why_no_value(given, signal)}")
        # A lost reading is no evidence that the value is back inside.
        if given is not None and alarms.is_active(AlarmKind.OutOfLimits, name):
            report(AlarmKind.OutOfLimits, f"{name} was outside its limits, and has no reading now.")
    elif (high := signal.alarm_high) is not None and number > high:
        report(AlarmKind.OutOfLimits, _beyond(signal, "above", high))
    elif (low := signal.alarm_low) is not None and number < low and state is not LineState.Stopped:
        report(AlarmKind.OutOfLimits, _beyond(signal, "below", low))
    return value


def _beyond(signal: WatchedSignal, side: str, limit: float) -> str:
    return f"{signal.name} is {side} its limit of {limit:g} {signal.unit}".rstrip() + "."
