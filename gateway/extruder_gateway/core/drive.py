"""The operating point: the line's state, and the speed and mandrel that the estimate goes by."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from extruder_gateway.core.feed import FeedWatch
from extruder_gateway.core.frame import Reading
from extruder_gateway.core.health import Evidence, Fault
from extruder_gateway.core.inputs import FAILED, Input
from extruder_gateway.core.line_state import PRODUCING, TURNING, LineStateTracker
from extruder_gateway.core.pressure.load import PRESSURE_HOLDS, Load
from extruder_gateway.core.signals import MOTOR_CURRENT, SCREW_SPEED, Signal
from extruder_gateway.core.timing import held, lasted
from extruder_gateway.core.values import LineState, Status, Value

# Pressure has long bled off by then, if the screw has really stopped.
SPEED_CONTRADICTED_S = 30.0
# Shares of the current's span, and of a usual pressure, that mean that the screw turns.
TURNING_CURRENT, TURNING_PRESSURE = 0.02, 0.25
NOT_CONNECTED = (Status.BadNoCommunication, Status.BadWaitingForInitialData)
NO_SPEED = Evidence(
    Fault.CONTRADICTED,
    "Reads zero while the current and the pressures show load. Check the encoder.",
)
NO_CURRENT = Evidence(
    Fault.CONTRADICTED, "Reads no current while the screw turns. Check the drive's current output."
)


@dataclass(slots=True)
class Drive:
    line: LineStateTracker = field(default_factory=LineStateTracker)
    inputs: dict[str, Input] = field(default_factory=dict)
    feed: FeedWatch = field(default_factory=FeedWatch)
    speed_rpm: float | None = None
    """The last believed speed in production."""
    loaded_at_rest_s: float | None = None
    mandrel_is_wired: bool = False

    def fit_to(self, signals: Mapping[str, Signal]) -> None:
        self.inputs = {name: self.inputs.get(name) or Input() for name in signals}

    def step(
        self,
        readings: Mapping[str, Reading],
        signals: Mapping[str, Signal],
        now_s: float,
        step_s: float,
        load: Load,
        objections: Mapping[str, Evidence],
    ) -> dict[str, Value]:
        """`load` and `objections` are what the pressures said in the last cycle."""
        running = self.line.state is LineState.Running
        values: dict[str, Value] = {}

        # Its annotations are quoted, or each cycle would evaluate them.
        def judge(name: str, from_others: "Evidence | None") -> None:
            values[name] = self.inputs[name].judge(
                readings.get(name),
                signals[name],
                now_s,
                step_s,
                running=running,
                from_others=from_others,
            )

        judge(SCREW_SPEED, self._false_standstill(readings, signals[SCREW_SPEED], load, step_s))
        speed_rpm = values[SCREW_SPEED].value
        producing = isinstance(speed_rpm, float) and (
            speed_rpm > PRODUCING * signals[SCREW_SPEED].high
        )
        for name, signal in signals.items():
            if name == MOTOR_CURRENT and running and producing and _no_current(readings, signal):
                judge(name, NO_CURRENT)
            elif name != SCREW_SPEED:
                judge(name, objections.get(name))

        if values[SCREW_SPEED].status in NOT_CONNECTED:
            self.line.forget()
        elif not isinstance(speed_rpm, float):
            self._follow_load(now_s, values, signals, load)
        elif self.line.update(now_s, speed_rpm, signals[SCREW_SPEED]) is LineState.Running:
            self.speed_rpm = speed_rpm
        return values

    def _false_standstill(
        self, readings: Mapping[str, Reading], speed: Signal, load: Load, step_s: float
    ) -> Evidence | None:
        reading = readings.get(SCREW_SPEED)
        loaded = (
            isinstance(reading, float | int)
            and reading <= TURNING * speed.high
            and load.current_holds is not False
            # One pressure alone may be a plugged port.
            and len(load.shares) + (load.current_holds is True) >= 2
            and min(load.shares.values()) > PRESSURE_HOLDS
            and (self.speed_rpm is None or self.speed_rpm > 3 * PRODUCING * speed.high)
        )
        self.loaded_at_rest_s = held(self.loaded_at_rest_s, loaded, step_s)
        return NO_SPEED if lasted(self.loaded_at_rest_s, SPEED_CONTRADICTED_S) else None

    def _follow_load(
        self, now_s: float, values: Mapping[str, Value], signals: Mapping[str, Signal], load: Load
    ) -> None:
        """With no speed to believe, the current and the pressures say whether the screw turns."""
        signs, speed = [], signals[SCREW_SPEED]
        current = values.get(MOTOR_CURRENT, FAILED).value
        if isinstance(current, float):
            signs.append(current > TURNING_CURRENT * signals[MOTOR_CURRENT].high)
        if load.shares:
            signs.append(max(load.shares.values()) > TURNING_PRESSURE)
        turning = all(signs) if signs else self.line.state is not LineState.Stopped
        self.line.update(now_s, speed.high if turning else 0.0, speed)


def _no_current(readings: Mapping[str, Reading], current: Signal) -> bool:
    reading = readings.get(MOTOR_CURRENT)
    least = TURNING_CURRENT / 2 * current.high
    return (
        isinstance(reading, float | int) and (abs(reading) if current.low < 0 else reading) < least
    )
