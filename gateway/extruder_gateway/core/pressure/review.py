"""The slow part of the diagnosis, and the learning of levels. Runs every few seconds."""

import math
from collections.abc import Mapping

from extruder_gateway.core.drive import Drive
from extruder_gateway.core.faults import Fault, Findings
from extruder_gateway.core.pressure.agreement import (
    REFERENCE_S,
    Disagreement,
    describe,
    find_disagreements,
)
from extruder_gateway.core.pressure.estimator import Estimator
from extruder_gateway.core.pressure.state import PressureState
from extruder_gateway.core.signals import MANDREL_TURNS, MOTOR_CURRENT, Signal
from extruder_gateway.core.timing import held, lasted
from extruder_models.relations import Relations

REVIEW_S = 10.0
# Longer than an upset takes to travel the barrel. A new material reaches the current first.
DOUBT_AFTER_S, BLAME_CURRENT_AFTER_S = 40.0, 60.0
# An entry is wrong where the pressures fit the one before it this many times better, and the
# difference is more than this share of them.
MANDREL_FIT_RATIO, MANDREL_EFFECT = 3.0, 0.03
BLAME_MANDREL_AFTER_S = 20.0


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

    def run(
        self,
        now_s: float,
        step_s: float,
        healthy: tuple[bool, ...],
        speed_rpm: float,
        extrapolation: float,
    ) -> None:
        entry_in_doubt = self._judge_mandrel(now_s, step_s, healthy, speed_rpm)
        if not entry_in_doubt:
            self._judge_agreement(now_s, step_s, healthy, extrapolation)
            names, at_odds_s = self._estimator.names, self._state.at_odds_s
            healthy = tuple(u and n not in at_odds_s for n, u in zip(names, healthy, strict=True))
            self._learn(now_s, step_s, healthy)
            self._watch_screen(now_s, step_s, healthy)
        self._estimator.levels_changed()

    def _findings(self, name: str) -> Findings:
        sensor = self._state.transducers.get(name) or self._drive.inputs[name]
        return sensor.findings

    def _judge_agreement(
        self, now_s: float, step_s: float, healthy: tuple[bool, ...], extrapolation: float
    ) -> None:
        state, names = self._state, self._estimator.names
        smoothed = state.estimator.smoothed
        doubted = tuple(n in smoothed and self._findings(n).may_agree_again for n in names)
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
        for name, candidate in zip(names, candidates, strict=True):
            disagreement = found.get(name)
            if name == MOTOR_CURRENT and disagreement and disagreement.rivals:
                disagreement = None
            if disagreement is not None:
                self._doubt(name, disagreement, step_s)
            elif candidate:
                state.at_odds_s.pop(name, None)
                self._findings(name).probe(Fault.AT_ODDS, sum(candidates) > 1, step_s)
            elif state.at_odds_s.pop(name, None) is not None and name in state.estimator.levels:
                # It drifted before it died.
                state.estimator.levels[name].drop()

    def _doubt(self, name: str, disagreement: Disagreement, step_s: float) -> None:
        state = self._state
        so_far_s = state.at_odds_s[name] = state.at_odds_s.get(name, -step_s) + step_s
        findings = self._findings(name)
        if name == MOTOR_CURRENT:
            if so_far_s >= BLAME_CURRENT_AFTER_S or findings.found:
                reason = f"Is {disagreement.share:+.0%} off, while the pressures and speed agree."
                findings.add(Fault.AT_ODDS, f"{reason} Check the drive's current output.")
        elif so_far_s >= DOUBT_AFTER_S or Fault.AT_ODDS in findings.found:
            findings.add(Fault.AT_ODDS, describe(disagreement))
            state.estimator.levels[name].drop()

    def _judge_mandrel(
        self, now_s: float, step_s: float, healthy: tuple[bool, ...], speed_rpm: float
    ) -> bool:
        """Whether a new entry is still waiting for the pressures to answer it."""
        drive, mandrel = self._drive, self._drive.inputs.get(MANDREL_TURNS)
        if mandrel is None or mandrel.reading is None:
            return False
        ignored = False
        if drive.agreed_turns is not None and drive.agreed_turns != mandrel.reading:
            new, old = (
                self._misfit(now_s, healthy, speed_rpm, turns)
                for turns in (mandrel.reading, drive.agreed_turns)
            )
            ignored = new > max(MANDREL_FIT_RATIO * old, MANDREL_EFFECT)
        drive.ignored_turns_s = held(drive.ignored_turns_s, ignored, step_s)
        if not ignored:
            drive.agreed_turns = mandrel.reading
            mandrel.findings.remove(Fault.CONTRADICTED)
        elif lasted(drive.ignored_turns_s, BLAME_MANDREL_AFTER_S):
            mandrel.findings.add(
                Fault.CONTRADICTED,
                f"Went from {drive.agreed_turns:g} to {mandrel.reading:g} turns, and no pressure "
                "followed. Check the entry.",
            )
        return ignored and not mandrel.findings.found

    def _misfit(
        self, now_s: float, healthy: tuple[bool, ...], speed_rpm: float, turns: float
    ) -> float:
        estimator, level = self._estimator, self._state.reference.level
        baselines, gaps = self._relations.baselines(speed_rpm, turns), []
        for index in range(len(estimator.pressures)):
            if healthy[index]:
                usual = level.memory(now_s) * level.residuals[index] if level else 0.0
                shift = (estimator.baselines[index] - baselines[index]) / estimator.scales[index]
                gaps.append(estimator.smoothed[index] + shift - usual)
        return math.hypot(*gaps) / math.sqrt(len(gaps) or 1)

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

    def _complete_reference(self, now_s: float, healthy: tuple[bool, ...]) -> None:
        """A signal that the reference lacks joins it at the place that the others imply."""
        estimator, level = self._estimator, self._state.reference.level
        if level is None or not (memory := level.memory(now_s)):
            return
        for index, use in enumerate(healthy):
            if use and not level.known[index]:
                answers, _ = estimator.compare(now_s, [index], level, healthy)
                change = float(answers.intervals()[0][0])
                level.residuals[index] = (estimator.smoothed[index] - change) / memory
                level.known[index] = True

    def _watch_screen(self, now_s: float, step_s: float, healthy: tuple[bool, ...]) -> None:
        level, screen = self._state.reference.level, len(healthy)
        answers, _ = self._estimator.compare(now_s, [screen], level, healthy)
        rise, _ = answers.intervals()
        self._state.screen.update(float(rise[0]), step_s)
