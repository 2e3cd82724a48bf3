"""The slow part of the diagnosis, and the learning of levels. Runs every few seconds."""

from collections.abc import Mapping

from extruder_gateway.core.drive import Drive
from extruder_gateway.core.faults import Fault, Findings
from extruder_gateway.core.pressure.agreement import (
    REFERENCE_S,
    Disagreement,
    describe,
    find_disagreements,
)
from extruder_gateway.core.pressure.ceilings import ceilings_bar
from extruder_gateway.core.pressure.estimator import Estimator
from extruder_gateway.core.pressure.mandrel import judge_entry
from extruder_gateway.core.pressure.screen import CLOGGING
from extruder_gateway.core.pressure.state import PressureState
from extruder_gateway.core.signals import MOTOR_CURRENT, PressureSignal, Signal
from extruder_models.relations import Relations

REVIEW_S = 10.0
# Longer than an upset takes to travel the barrel. A new material reaches the current first, and
# has washed through to the die after about 125 revolutions.
DOUBT_AFTER_S, BLAME_CURRENT_AFTER_REVOLUTIONS = 40.0, 130.0
# A level is guessed only while the screen has added less than this to head pressure.
CLEAN = 0.03


class Review:
    def __init__(
        self,
        relations: Relations,
        estimator: Estimator,
        signals: Mapping[str, Signal],
        state: PressureState,
        drive: Drive,
    ) -> None:
        self._relations, self._estimator, self._signals = relations, estimator, signals
        self._state, self._drive = state, drive
        sides = [signals.get(name) for name in estimator.names]
        self._after_screen = [
            index
            for index, signal in enumerate(sides)
            if isinstance(signal, PressureSignal) and signal.after_screen
        ]

    def run(
        self, now_s: float, step_s: float, healthy: tuple[bool, ...], extrapolation: float
    ) -> dict[str, float]:
        """Returns how high each pressure may be, where there is cause to wonder."""
        state, estimator, level = self._state, self._estimator, self._state.reference.level
        estimator.levels_changed()
        usual = [0.0] * len(healthy)
        if level is not None:
            usual = [level.memory(now_s) * residual for residual in level.residuals]
        if judge_entry(self._drive, self._relations, estimator, usual, healthy, step_s):
            return {}
        candidates = self._judge_agreement(now_s, step_s, healthy, extrapolation)
        signals = zip(estimator.names, healthy, strict=True)
        healthy = tuple(use and name not in state.at_odds_s for name, use in signals)
        self._learn(now_s, step_s, healthy)
        self._watch_screen(now_s, step_s, healthy)
        risen = any(
            now - was > CLOGGING for now, was in zip(estimator.smoothed, usual, strict=True)
        )
        if not (risen or state.screen.clogging or state.at_odds_s):
            if state.screen.rise < CLEAN:
                self._guess_lapsed_levels(now_s, healthy)
            return {}
        # A die transducer that has not fallen in a clog may be plugged, before a blocked die.
        unproven = () if state.screen.die_fell else self._after_screen
        return ceilings_bar(estimator, state.reference.level, now_s, candidates, unproven)

    def _findings(self, name: str) -> Findings:
        sensor = self._state.transducers.get(name) or self._drive.inputs[name]
        return sensor.findings

    def _judge_agreement(
        self, now_s: float, step_s: float, healthy: tuple[bool, ...], extrapolation: float
    ) -> tuple[bool, ...]:
        """Returns the signals that were compared: the healthy ones, and those that disagreed."""
        state, names = self._state, self._estimator.names
        smoothed = state.estimator.smoothed
        doubted = tuple(n in smoothed and self._findings(n).only_disagrees for n in names)
        candidates = tuple(a or b for a, b in zip(healthy, doubted, strict=True))
        found = find_disagreements(
            self._estimator,
            state.reference.level,
            now_s,
            candidates=candidates,
            doubted=doubted,
            signals=self._signals,
            extrapolation=extrapolation,
        )
        compared = sum(candidates[: len(self._estimator.pressures)]) > 1
        for name, candidate in zip(names, candidates, strict=True):
            disagreement = found.get(name)
            if name == MOTOR_CURRENT and disagreement and disagreement.rivals:
                disagreement = None
            if disagreement is not None:
                self._doubt(name, disagreement, step_s)
            elif candidate:
                state.at_odds_s.pop(name, None)
                self._findings(name).probe(Fault.AT_ODDS, compared, step_s)
            elif state.at_odds_s.pop(name, None) is not None and name in state.estimator.levels:
                # It drifted before it died.
                state.estimator.levels[name].drop()
        return candidates

    def _doubt(self, name: str, disagreement: Disagreement, step_s: float) -> None:
        state = self._state
        so_far_s = state.at_odds_s[name] = state.at_odds_s.get(name, -step_s) + step_s
        findings = self._findings(name)
        if name == MOTOR_CURRENT:
            revolutions = so_far_s * (self._drive.speed_rpm or 0.0) / 60
            if revolutions >= BLAME_CURRENT_AFTER_REVOLUTIONS or findings.found:
                reason = f"Is {disagreement.share:+.0%} off, while the pressures and speed agree."
                findings.add(Fault.AT_ODDS, f"{reason} Check the drive's current output.")
        elif so_far_s >= DOUBT_AFTER_S or Fault.AT_ODDS in findings.found:
            findings.add(Fault.AT_ODDS, describe(disagreement))
            state.estimator.levels[name].drop()

    def _learn(self, now_s: float, step_s: float, healthy: tuple[bool, ...]) -> None:
        state, estimator = self._state, self._estimator
        for name, use in zip(estimator.pressures, healthy, strict=False):
            keeper = state.estimator.levels[name]
            if use:
                alive = state.transducers[name].stillness.still_s < step_s
                keeper.learn(now_s, step_s, estimator.smoothed, healthy, alive=alive)
            else:
                keeper.interrupt()
        reference = state.reference
        if reference.learned_s < REFERENCE_S and not state.at_odds_s:
            reference.learned_s += step_s
            reference.keeper.learn(now_s, step_s, estimator.smoothed, healthy, alive=True)
        else:
            self._complete_reference(now_s, healthy)

    def _guess_lapsed_levels(self, now_s: float, healthy: tuple[bool, ...]) -> None:
        for index, name in enumerate(self._estimator.pressures):
            keeper = self._state.estimator.levels[name]
            if not healthy[index] and keeper.has_lapsed(now_s):
                keeper.trusted = self._estimator.guess_level(now_s, index, healthy)

    def _complete_reference(self, now_s: float, healthy: tuple[bool, ...]) -> None:
        """A signal that the reference lacks joins it at the place that the others imply."""
        estimator, level = self._estimator, self._state.reference.level
        if level is None or not (memory := level.memory(now_s)):
            return
        for index, use in enumerate(healthy):
            if use and not level.known[index]:
                answers, _ = estimator.compare(now_s, [index], level, healthy)
                change = float(answers.estimates()[0])
                level.residuals[index] = (estimator.smoothed[index] - change) / memory
                level.known[index] = True

    def _watch_screen(self, now_s: float, step_s: float, healthy: tuple[bool, ...]) -> None:
        level, screen = self._state.reference.level, len(healthy)
        answers, changes = self._estimator.compare(now_s, [screen], level, healthy)
        die = [float(changes[index]) for index in self._after_screen if healthy[index]]
        self._state.screen.update(float(answers.estimates()[0]), max(die, default=None), step_s)
