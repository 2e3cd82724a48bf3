"""The operating point: the line's state, and the speed and mandrel that the estimate goes by."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from extruder_gateway.core.faults import Fault
from extruder_gateway.core.frame import Reading
from extruder_gateway.core.inputs import FAILED, Input
from extruder_gateway.core.line_state import PRODUCING, TURNING, LineStateTracker
from extruder_gateway.core.pressure.load import PRESSURE_HOLDS, Load
from extruder_gateway.core.signals import MANDREL_TURNS, MOTOR_CURRENT, SCREW_SPEED, Signal
from extruder_gateway.core.timing import held, lasted
from extruder_gateway.core.values import LineState, Status, Value

# Pressure has long bled off by then, if the screw has really stopped.
SPEED_CONTRADICTED_S = 30.0
# Without a speed: shares of the current's span, and of a usual pressure, that mean it turns.
TURNING_CURRENT, TURNING_PRESSURE = 0.02, 0.25
NOT_CONNECTED = (Status.BadNoCommunication, Status.BadWaitingForInitialData)


@dataclass(slots=True)
class Drive:
    line: LineStateTracker = field(default_factory=LineStateTracker)
    inputs: dict[str, Input] = field(default_factory=dict)
    speed_rpm: float | None = None
    """The last believed speed in production."""
    loaded_at_rest_s: float | None = None
    mandrel_is_wired: bool = False
    entered_turns: float | None = None
    agreed_turns: float | None = None
    """The last mandrel setting that the pressures bore out."""
    new_turns_s: float | None = None

    def fit_to(self, signals: Mapping[str, Signal]) -> None:
        self.inputs = {name: self.inputs.get(name) or Input() for name in signals}

    def judge(
        self, readings: Mapping[str, Reading], signals: Mapping[str, Signal], step_s: float
    ) -> dict[str, Value]:
        running = self.line.state is LineState.Running
        self.mandrel_is_wired = MANDREL_TURNS in readings
        values = {}
        for name, signal in signals.items():
            reading = readings.get(name, self.entered_turns if name == MANDREL_TURNS else None)
            values[name] = self.inputs[name].judge(reading, signal, step_s, running)
        return values

    def doubt_standstill(self, load: Load, speed: Signal, step_s: float) -> None:
        """For a speed that reads zero."""
        # One pressure alone may be a plugged port.
        witnesses = len(load.witnesses) + (load.current_holds is True)
        loaded = (
            load.current_holds is not False
            and witnesses >= 2
            and min(load.witnesses.values()) > PRESSURE_HOLDS[0]
            and (self.speed_rpm is None or self.speed_rpm > 3 * PRODUCING * speed.high)
        )
        self.loaded_at_rest_s = held(self.loaded_at_rest_s, loaded, step_s)
        if lasted(self.loaded_at_rest_s, SPEED_CONTRADICTED_S):
            reason = "Reads zero while the current and the pressures show load. Check the encoder."
            self.inputs[SCREW_SPEED].findings.add(Fault.CONTRADICTED, reason)

    def believe_speed(self) -> None:
        self.loaded_at_rest_s = None
        self.inputs[SCREW_SPEED].findings.remove(Fault.CONTRADICTED)

    def reads_standstill(self, speed: Signal) -> bool:
        reading = self.inputs[SCREW_SPEED].reading
        return reading is not None and reading <= TURNING * speed.high

    def follow_speed(self, now_s: float, speed_rpm: float, speed: Signal) -> None:
        if self.line.update(now_s, speed_rpm, speed) is LineState.Running:
            self.speed_rpm = speed_rpm

    def follow_load(
        self,
        now_s: float,
        values: Mapping[str, Value],
        signals: Mapping[str, Signal],
        load: Load,
        usual_rpm: float,
    ) -> None:
        """With no speed to believe, the current and the pressures say whether the screw turns."""
        signs = []
        current = values.get(MOTOR_CURRENT, FAILED).value
        if isinstance(current, float):
            signs.append(current > TURNING_CURRENT * signals[MOTOR_CURRENT].high)
        if load.witnesses:
            signs.append(max(load.witnesses.values()) > TURNING_PRESSURE)
        turning = all(signs) if signs else self.line.state is not LineState.Stopped
        self.line.update(now_s, usual_rpm if turning else 0.0, signals[SCREW_SPEED])

    def mandrel_turns(self, values: Mapping[str, Value]) -> float | None:
        """It is set by hand and seldom moves, so a failed entry's last value still holds."""
        turns = values.get(MANDREL_TURNS, FAILED).value
        return turns if isinstance(turns, float) else self.agreed_turns
