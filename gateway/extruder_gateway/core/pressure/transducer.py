"""One pressure transducer: its detectors, and the health that their evidence adds up to."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from operator import attrgetter

from extruder_gateway.core.frame import Reading
from extruder_gateway.core.health import RULES, Diagnosis, Evidence, Fault
from extruder_gateway.core.loss import PRESENT, Loss, possible_value
from extruder_gateway.core.pressure.detectors.beat import Beat
from extruder_gateway.core.pressure.detectors.collapse import Collapse
from extruder_gateway.core.pressure.detectors.drift import Drift
from extruder_gateway.core.pressure.detectors.frozen import Frozen
from extruder_gateway.core.pressure.detectors.jumps import Jumps
from extruder_gateway.core.pressure.detectors.range import Range, Zone
from extruder_gateway.core.pressure.detectors.standstill import Standstill
from extruder_gateway.core.pressure.detectors.unresponsive import Unresponsive
from extruder_gateway.core.pressure.detectors.view import Detector, View
from extruder_gateway.core.signals import PressureSignal
from extruder_gateway.core.values import Health

# NAMUR NE 43: a loop under 3.6 mA signals a fault. At rest, real zeros lie that low.
FAULT_SIGNAL = -0.025
OUT_OF_SERVICE = Evidence(Fault.OUT_OF_SERVICE, "Taken out of service by an operator.")


@dataclass(slots=True)
class Detectors:
    """A new kind of fault is one more field here, and one more row in `health.RULES`."""

    range: Range = field(default_factory=Range)
    jumps: Jumps = field(default_factory=Jumps)
    collapse: Collapse = field(default_factory=Collapse)
    frozen: Frozen = field(default_factory=Frozen)
    beat: Beat = field(default_factory=Beat)
    standstill: Standstill = field(default_factory=Standstill)
    unresponsive: Unresponsive = field(default_factory=Unresponsive)
    drift: Drift = field(default_factory=Drift)

    def zeroed(self) -> None:
        """Forgets all that depends on the transducer's zero."""
        self.beat, self.standstill, self.drift = Beat(), Standstill(), Drift()


_EACH: Callable[[Detectors], tuple[Detector, ...]]
_EACH = attrgetter(*(each.name for each in fields(Detectors)))


@dataclass(slots=True)
class Transducer:
    diagnosis: Diagnosis = field(default_factory=Diagnosis)
    loss: Loss = field(default_factory=Loss)
    detectors: Detectors = field(default_factory=Detectors)
    reading: float | None = None
    """This cycle's, if it is possible."""
    last_alive: float | None = None
    """The last reading that the truth cannot have been far under."""

    def read(self, given: Reading | None, signal: PressureSignal, *, loaded: bool) -> float:
        """Returns how far the reading has moved since the last cycle."""
        previous, reading = self.reading, possible_value(given, signal)
        loaded = loaded or Fault.IMPOSSIBLE in self.diagnosis.found
        if loaded and reading is not None and reading < signal.low + FAULT_SIGNAL * signal.span:
            reading = None
        self.reading = reading
        return 0.0 if reading is None or previous is None else abs(reading - previous)

    def judge(self, view: View, given: Reading | None, *, in_service: bool) -> None:
        line = view.line
        evidence = [found for each in _EACH(self.detectors) if (found := each.step(view))]
        lost = self.loss.step(given, view.reading, view.signal, line.step_s)
        if evidence or view.faults or lost is not PRESENT or not in_service:
            evidence += filter(None, (lost, None if in_service else OUT_OF_SERVICE))
            self.diagnosis.weigh(evidence, line.now_s, line.step_s)

    def note_reading(self) -> None:
        """For a cycle with a reading, so that an estimate can carry on from it if it is lost."""
        climb, jumps, found = self.detectors.range, self.detectors.jumps, self.diagnosis.found
        if jumps.before_jump is not None and jumps.jumped_s == 0:
            return
        jumped = climb.zone is not Zone.IN_RANGE and climb.before_jump is not None
        too_high = found and any(
            found[f].working_s is None for f in found if RULES[f].may_read_high
        )
        self.last_alive = None if jumped or too_high else self.reading

    def is_known_broken(self) -> bool:
        """For a reading off the scale. One that climbed there never is."""
        climb = self.detectors.range
        marked = Fault.OUT_OF_SERVICE in self.diagnosis.found
        return climb.zone is Zone.PINNED or (marked and climb.before_jump is not None)

    def health(self, *, in_service: bool) -> Health:
        """As it will be from the next cycle, after a change of service."""
        if not in_service:
            return Health.CheckFunction
        own = self.diagnosis.found.copy()
        own.pop(Fault.OUT_OF_SERVICE, None)
        return Diagnosis(own).verdict()[0]

    def doubt_until_it_moves(self, evidence: Evidence, now_s: float) -> None:
        self.detectors.unresponsive = Unresponsive(doubted=True)
        self.diagnosis.weigh([evidence], now_s, 0.0)

    def replaced(self) -> None:
        """A climb that the old one showed is still a fact about the line."""
        climb = self.detectors.range
        self.diagnosis, self.loss, self.detectors = Diagnosis(), Loss(), Detectors()
        if climb.zone not in (Zone.IN_RANGE, Zone.PINNED):
            self.detectors.range = climb

    def zeroed(self) -> None:
        self.diagnosis.zeroed()
        self.detectors.zeroed()
