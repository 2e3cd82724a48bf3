"""What the detectors, the guard and the estimator remember. All of it can be learned again."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from extruder_gateway.core.health import Evidence, Fault
from extruder_gateway.core.pressure.diagnosis import DiagnosisState
from extruder_gateway.core.pressure.estimator.state import EstimatorState
from extruder_gateway.core.pressure.guard.guard import GuardState
from extruder_gateway.core.pressure.hidden_pressure import HiddenPressure
from extruder_gateway.core.pressure.load import UsualReadings
from extruder_gateway.core.pressure.mandrel import Mandrel
from extruder_gateway.core.pressure.screen import Screen
from extruder_gateway.core.pressure.staleness import Staleness
from extruder_gateway.core.pressure.transducer import Transducer
from extruder_gateway.core.settings import LineSettings
from extruder_gateway.core.signals import MOTOR_CURRENT

DEAD_IN_TRAINING = Evidence(
    Fault.UNRESPONSIVE, "Was dead in the training logs, and has not been seen to move since."
)


@dataclass(slots=True)
class PressureState:
    signals: list[str] = field(default_factory=list)
    model_id: str = ""
    """Levels and usual readings mean something only for those signals and that model."""
    diagnosis: DiagnosisState = field(default_factory=DiagnosisState)
    guard: GuardState = field(default_factory=GuardState)
    estimator: EstimatorState = field(default_factory=EstimatorState)
    hidden: dict[str, HiddenPressure] = field(default_factory=dict)
    screen: Screen = field(default_factory=Screen)
    mandrel: Mandrel = field(default_factory=Mandrel)
    staleness: Staleness = field(default_factory=Staleness)
    current_at_odds_s: float | None = None

    def fit_to(self, settings: LineSettings, now_s: float) -> None:
        """Keep what still applies after a restart with another config or model."""
        model, diagnosis = settings.pressure_model, self.diagnosis
        new = settings.pressures.keys() - diagnosis.transducers.keys()
        diagnosis.transducers = {
            name: diagnosis.transducers.get(name) or Transducer() for name in settings.pressures
        }
        limited = (
            name for name, signal in settings.pressures.items() if signal.alarm_high is not None
        )
        self.hidden = {name: self.hidden.get(name) or HiddenPressure() for name in limited}
        responses = model.relations.responses if model else {}
        model_id = " ".join(f"{response.typical:.6g}" for response in responses.values())
        signals = [*settings.pressures, *{MOTOR_CURRENT} & settings.inputs.keys()]
        if model_id != self.model_id:
            new = set(settings.pressures)
        if (signals, model_id) != (self.signals, self.model_id):
            self.signals, self.model_id = signals, model_id
            self.estimator, self.screen = EstimatorState(running_since_s=now_s), Screen()
            self.staleness = Staleness()
            diagnosis.usual = UsualReadings(dict.fromkeys(responses, 1.0))
        for name in new & (model.set_aside.keys() if model else set()):
            diagnosis.transducers[name].doubt_until_it_moves(DEAD_IN_TRAINING, now_s)

    def rename(self, names: Mapping[str, str]) -> None:
        transducers = self.diagnosis.transducers
        self.diagnosis.transducers = {names[n]: t for n, t in transducers.items() if n in names}
        self.hidden = {names[n]: each for n, each in self.hidden.items() if n in names}
        self.guard.rename(names)
