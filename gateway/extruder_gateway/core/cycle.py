"""One line's cycle: a frame of readings in, every output out."""

from dataclasses import dataclass, field

from extruder_gateway.core import events
from extruder_gateway.core.alarms import Alarm, AlarmKind, AlarmList
from extruder_gateway.core.frame import Absence, Frame, NoReading, Reading
from extruder_gateway.core.line_state import LineStateTracker
from extruder_gateway.core.outputs import outputs_of
from extruder_gateway.core.product.sensor import ProductSensor, ProductState, product_alarms
from extruder_gateway.core.settings import LineSettings
from extruder_gateway.core.signals import SCREW_SPEED, Signal
from extruder_gateway.core.values import Health, LineState, Source, Status, Value


@dataclass(frozen=True, slots=True)
class Result:
    values: list[Value]
    alarms: tuple[Alarm, ...]
    time_s: float


@dataclass(slots=True)
class CycleState:
    clock_s: float = 0.0
    heartbeat: int = 0
    line: LineStateTracker = field(default_factory=LineStateTracker)
    alarms: AlarmList = field(default_factory=AlarmList)
    product: ProductState = field(default_factory=ProductState)


class Cycle:
    def __init__(
        self, settings: LineSettings, saved: CycleState | None = None, downtime_s: float = 0.0
    ) -> None:
        self.settings = settings
        self.state = saved or CycleState()
        self.state.clock_s += downtime_s
        self.outputs = outputs_of(settings)
        self.product = settings.product and ProductSensor(settings.product, self.state.product)
        kinds = (AlarmKind.HighPressure, AlarmKind.TransducerFailed)
        line_kinds = (
            AlarmKind.PlcDisconnected,
            AlarmKind.StorageFailed,
            AlarmKind.CertificateExpiring,
        )
        self.possible_alarms = (
            *((kind, name) for name in settings.pressures for kind in kinds),
            *((kind, "") for kind in line_kinds),
            *(product_alarms(settings.product) if settings.product else ()),
        )
        self._offset_s: float | None = None
        self._service_alarms: dict[AlarmKind, str | None] = {}

    def set_service_alarm(self, kind: AlarmKind, message: str | None) -> None:
        self._service_alarms[kind] = message

    def apply(self, event: events.Event) -> events.Outcome:
        if isinstance(event, events.AlarmAcknowledged):
            if event.alarm not in self.state.alarms.active:
                raise events.RefusedError(f"{event.alarm} is not active.")
            self.state.alarms.acknowledge(event.alarm)
        elif isinstance(event, events.AlarmShelved):
            self.state.alarms.shelve(event.alarm, self.state.clock_s + event.duration_s)
        elif self.product and isinstance(event, events.ProductEvent):
            return self.product.apply(event, self.state.clock_s)
        return events.Outcome("Recorded.")

    def step(self, frame: Frame) -> Result:
        state, settings, alarms = self.state, self.settings, self.state.alarms
        if self._offset_s is None:
            self._offset_s = state.clock_s - frame.time_s
        now_s = state.clock_s = frame.time_s + self._offset_s
        state.heartbeat += 1
        inputs = {n: _checked(frame.readings.get(n), s) for n, s in settings.inputs.items()}
        speed = inputs[SCREW_SPEED].value
        if isinstance(speed, float):
            state.line.update(now_s, speed, settings.inputs[SCREW_SPEED])
        else:
            state.line.forget()
            alarms.report(now_s, AlarmKind.PlcDisconnected, "", "No connection to the PLC.")
        values: list[Value] = []
        none = Value(None, Status.BadConfigurationError)
        best = {}
        for name, signal in settings.pressures.items():
            value = best[name] = _checked(frame.readings.get(name), signal)
            failed = value.status is Status.BadSensorFailure
            if failed:
                alarms.report(now_s, AlarmKind.TransducerFailed, name, "Impossible reading.")
            if (
                signal.alarm_high
                and isinstance(value.value, float)
                and value.value > signal.alarm_high
            ):
                alarms.report(
                    now_s, AlarmKind.HighPressure, name, "Over the limit.", off_delay_s=60
                )
            source = Source.Unavailable if value.value is None else Source.Measured
            health = Health.Failure if failed else Health.Normal
            values += [
                value,
                none,
                none,
                none,
                value,
                Value(source.value),
                Value(health.value),
                Value(""),
            ]
        if self.product and settings.product:
            head = best[settings.product.pressure]
            values += self.product.step(
                now_s, state.line.state, inputs, head, 0.0, frame.product, alarms
            )
        for kind, message in self._service_alarms.items():
            if message:
                alarms.report(now_s, kind, "", message)
        active = alarms.settle(now_s)
        running = state.line.state is LineState.Running
        names = " ".join(alarm.name for alarm in active)
        values += [
            Value(state.line.state.value),
            Value(running),
            Value(state.heartbeat),
            Value(names),
        ]
        return Result(values, active, now_s)


def _checked(reading: Reading | None, signal: Signal) -> Value:
    if reading is None:
        return Value(None, Status.BadNotConnected)
    if isinstance(reading, NoReading):
        bad = reading.absence is Absence.BAD
        return Value(None, Status.BadSensorFailure if bad else Status.BadNoCommunication)
    low, high = signal.possible
    return Value(reading) if low <= reading <= high else Value(None, Status.BadSensorFailure)
