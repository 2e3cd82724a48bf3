"""The slow part of the diagnosis, and the learning of levels. Runs every few seconds."""

from collections.abc import Mapping

import numpy as np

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
from extruder_gateway.core.signals import MANDREL_TURNS, MOTOR_CURRENT, PressureSignal, Signal
from extruder_gateway.core.timing import held, lasted
from extruder_models.network import Floats
from extruder_models.relations import Relations

REVIEW_S = 10.0
# Longer than an upset takes to travel the barrel. A new material reaches the current first, and
# has washed through to the die after about 125 revolutions.
DOUBT_AFTER_S, BLAME_CURRENT_AFTER_REVOLUTIONS = 40.0, 130.0
# A new entry that should move the pressures by this share is wrong if they go less than this
# part of the way.
MANDREL_EFFECT, MANDREL_FOLLOWED = 0.03, 0.3
MANDREL_ANSWERED_S = 20.0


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
        self,
        now_s: float,
        step_s: float,
        healthy: tuple[bool, ...],
        speed_rpm: float,
        extrapolation: float,
    ) -> dict[str, float]:
        """Returns how high each pressure may be, where there is cause to wonder."""
        self._estimator.levels_changed()
        if self._judge_mandrel(now_s, step_s, healthy, speed_rpm):
            return {}
        candidates = self._judge_agreement(now_s, step_s, healthy, extrapolation)
        names, at_odds_s = self._estimator.names, self._state.at_odds_s
        healthy = tuple(u and n not in at_odds_s for n, u in zip(names, healthy, strict=True))
        self._learn(now_s, step_s, healthy)
        self._watch_screen(now_s, step_s, healthy)
        return self._ceilings(now_s, candidates)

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

    def _judge_mandrel(
        self, now_s: float, step_s: float, healthy: tuple[bool, ...], speed_rpm: float
    ) -> bool:
        """Whether a new entry is still waiting for the pressures to answer it."""
        drive, mandrel = self._drive, self._drive.inputs.get(MANDREL_TURNS)
        if mandrel is None or mandrel.reading is None:
            return False
        entries = (
            mandrel.reading,
            mandrel.reading if drive.agreed_turns is None else drive.agreed_turns,
        )
        new, old = (self._gaps(now_s, healthy, speed_rpm, turns) for turns in entries)
        effect = old - new
        matters = bool(effect @ effect > MANDREL_EFFECT**2 * len(effect))
        drive.new_turns_s = held(drive.new_turns_s, matters, step_s)
        if matters and not lasted(drive.new_turns_s, MANDREL_ANSWERED_S):
            return True
        if matters and old @ effect < MANDREL_FOLLOWED * (effect @ effect):
            mandrel.findings.add(
                Fault.CONTRADICTED,
                f"Went from {drive.agreed_turns:g} to {mandrel.reading:g} turns, and no pressure "
                "followed. Check the entry.",
            )
        else:
            drive.agreed_turns, drive.new_turns_s = mandrel.reading, None
            mandrel.findings.remove(Fault.CONTRADICTED)
        return False

    def _gaps(
        self, now_s: float, healthy: tuple[bool, ...], speed_rpm: float, turns: float
    ) -> Floats:
        """Each healthy pressure's distance from its reference, were the mandrel at `turns`."""
        estimator, level = self._estimator, self._state.reference.level
        baselines, gaps = self._relations.baselines(speed_rpm, turns), []
        for index in range(len(estimator.pressures)):
            if healthy[index]:
                usual = level.memory(now_s) * level.residuals[index] if level else 0.0
                shift = (estimator.baselines[index] - baselines[index]) / estimator.scales[index]
                gaps.append(estimator.smoothed[index] + shift - usual)
        return np.array(gaps)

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
                change = float(answers.estimates()[0])
                level.residuals[index] = (estimator.smoothed[index] - change) / memory
                level.known[index] = True

    def _watch_screen(self, now_s: float, step_s: float, healthy: tuple[bool, ...]) -> None:
        level, screen = self._state.reference.level, len(healthy)
        answers, changes = self._estimator.compare(now_s, [screen], level, healthy)
        die = [float(changes[index]) for index in self._after_screen if healthy[index]]
        self._state.screen.update(float(answers.estimates()[0]), max(die, default=None), step_s)

    def _ceilings(self, now_s: float, candidates: tuple[bool, ...]) -> dict[str, float]:
        """A plugged port reads low before it is doubted, and a doubt may fall on the wrong one.

        So while pressure rises or signals disagree, each is held against all that the others say.
        """
        state, estimator = self._state, self._estimator
        targets = [index for index in range(len(estimator.pressures)) if candidates[index]]
        if len(targets) < 2 or not (state.screen.clogging or state.at_odds_s):
            return {}
        ceilings = {}
        answers, changes = estimator.compare(now_s, targets, state.reference.level, candidates)
        _, half_widths = answers.linearised()
        for index, implied, width in zip(targets, answers.estimates(), half_widths, strict=True):
            unproven = index in self._after_screen and not state.screen.die_fell
            residual = estimator.smoothed[index] + implied - changes[index] + unproven * width
            ceiling = estimator.baselines[index] + float(residual) * estimator.scales[index]
            ceilings[estimator.names[index]] = ceiling
        return ceilings
