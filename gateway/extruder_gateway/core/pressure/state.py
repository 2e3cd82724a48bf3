"""All that is remembered of a line's pressures, and what people's actions make it forget."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from extruder_gateway.core.faults import Fault, Finding, Findings
from extruder_gateway.core.pressure.agreement import Reference
from extruder_gateway.core.pressure.estimator import EstimatorState
from extruder_gateway.core.pressure.load import Usual
from extruder_gateway.core.pressure.overpressure import HighPressure
from extruder_gateway.core.pressure.screen import Screen
from extruder_gateway.core.pressure.transducer import Transducer
from extruder_gateway.core.settings import LineSettings

# What a technician who sets a transducer's zero has also seen to.
CURED_BY_ZEROING = (Fault.AT_ODDS, Fault.LOST_BEAT, Fault.HIGH_AT_STANDSTILL, Fault.SHUNT)


@dataclass(slots=True)
class PressureState:
    model_id: str = ""
    """Levels and usual readings mean something only against the model they were taken with."""
    transducers: dict[str, Transducer] = field(default_factory=dict)
    high_pressure: dict[str, HighPressure] = field(default_factory=dict)
    usual: dict[str, Usual] = field(default_factory=dict)
    estimator: EstimatorState = field(default_factory=EstimatorState)
    reference: Reference = field(default_factory=Reference)
    screen: Screen = field(default_factory=Screen)
    at_odds_s: dict[str, float] = field(default_factory=dict)
    unseen_bar: dict[str, float] = field(default_factory=dict)
    """How far each pressure may lie above its estimate, going by the reference."""
    since_review_s: float = 0.0

    def fit_to(self, settings: LineSettings) -> None:
        """Keep what still applies after a restart with another config or model."""
        model, names = settings.pressure_model, settings.pressures
        new = names.keys() - self.transducers.keys()
        self.transducers = {n: self.transducers.get(n) or Transducer() for n in names}
        self.high_pressure = {
            name: self.high_pressure.get(name) or HighPressure()
            for name, signal in names.items()
            if signal.alarm_high is not None
        }
        responses = model.relations.responses if model else {}
        model_id = " ".join(f"{name}={r.typical:.6g}" for name, r in responses.items())
        if model_id != self.model_id:
            new = set(names)
            self.model_id, self.estimator = model_id, EstimatorState()
            self.usual = {name: Usual(1.0) for name in responses}
            self.forget_process()
        for name in new & (model.set_aside.keys() if model else set()):
            reason = "Was dead in the training logs, and has not been seen to move since."
            self.transducers[name].findings.add(Fault.NEVER_MOVED, reason)

    def rename(self, names: Mapping[str, str]) -> None:
        self.transducers = {names[n]: t for n, t in self.transducers.items() if n in names}
        self.high_pressure = {names[n]: h for n, h in self.high_pressure.items() if n in names}
        self.forget_process()

    def only_marks(self) -> "PressureState":
        marked = PressureState(transducers=dict(self.transducers))
        for name in self.transducers:
            marked.replace_transducer(name)
        return marked

    def forget_process(self) -> None:
        """After a long stop, or a change of screen, die or material."""
        for keeper in self.estimator.levels.values():
            keeper.drop()
        for usual in self.usual.values():
            usual.watched_s = 0.0
        for transducer in self.transducers.values():
            transducer.unload()
        self.reference, self.screen = Reference(), Screen()
        self.at_odds_s.clear()
        self.unseen_bar.clear()

    def replace_transducer(self, name: str) -> None:
        found = self.transducers[name].findings.found
        kept: dict[Fault, Finding] = {
            fault: found[fault] for fault in found if fault is Fault.OUT_OF_SERVICE
        }
        self.transducers[name] = Transducer(Findings(kept))
        self._forget_zero(name)

    def rezero_transducer(self, name: str) -> None:
        for fault in CURED_BY_ZEROING:
            self.transducers[name].findings.remove(fault)
        self.transducers[name].high_at_rest_s = None
        self.transducers[name].beat.samples = 0
        self._forget_zero(name)

    def _forget_zero(self, name: str) -> None:
        """Every level holds this transducer's old offset."""
        self.at_odds_s.pop(name, None)
        if name in self.usual:
            self.usual[name].watched_s = 0.0
        levels = self.estimator.levels
        if name in levels:
            index = list(levels).index(name)
            for keeper in (*levels.values(), self.reference.keeper):
                keeper.interrupt()
                if keeper.trusted is not None:
                    keeper.trusted.known[index] = False
            levels[name].drop()
