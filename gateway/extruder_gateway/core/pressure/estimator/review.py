"""The slow part of the estimator: it compares the signals, rehearses, and learns the levels."""

import math

import numpy as np

from extruder_gateway.core.loss import BRIDGED_S
from extruder_gateway.core.pressure.estimate import Comparison, Moment, ScreenRise
from extruder_gateway.core.pressure.estimator.agreement import compare
from extruder_gateway.core.pressure.estimator.falls import falls
from extruder_gateway.core.pressure.estimator.knowledge import Lesson
from extruder_gateway.core.pressure.estimator.learning import Learning
from extruder_gateway.core.pressure.estimator.levels import LEVEL_S, SHORTEST_LEVEL_S, Level, Slots
from extruder_gateway.core.pressure.estimator.outlook import Case, Outlook
from extruder_gateway.core.pressure.estimator.rehearsal import Score
from extruder_gateway.core.pressure.estimator.state import EstimatorState
from extruder_models.arrays import Flags, Floats
from extruder_models.conditioning import Z_95, regress
from extruder_models.relations import SPEED_EXPONENT
from extruder_models.upsets import IS_PRODUCTION

# The reference is a mean over this long. It is taken anew after this long, on a calm line.
REFERENCE_S, REFERENCE_FOR_S = 120.0, 12 * 3600.0
# A change may be recorded while it is being made, and a screen changer's dip is no level.
CHANGING_S = 35.0
# No melt or clog raises the current by this share. The reference was taken with too little feed.
STARVED = 0.4
# As a share of a pressure: a close agreement, or a clean screen.
CLOSE = 0.025
# Rehearsals from levels this soon after a start count only until there are others.
WARM_UP_S, PROVISIONAL = 480.0, 1e-6
YOUNGEST_REHEARSAL_S = 60.0
# While a pressure is lost, only so young a level teaches, and only what the settings do.
SLOPES_WITHIN_S = 450.0
LONGEST_STEP_S = 60.0


class Review:
    def __init__(
        self, names: list[str], slots: Slots, state: EstimatorState, learning: Learning
    ) -> None:
        self._names, self._slots, self._state, self._learning = names, slots, state, learning
        self._step_s = 0.0
        self._reference: Case | None = None
        self._rehearsed: Case | None = None
        self.ripples: list[Floats] = []
        """Each cycle's vector less the smoothed one, since the last review."""
        self.comparisons: dict[str, Comparison] = {}
        self.screen_rise: ScreenRise | None = None

    def begin(self, moment: Moment, given: Flags) -> list[Case]:
        """Returns the cases that it wants weighed. They come last in the outlook."""
        state, now_s = self._state, moment.now_s
        self._step_s, state.reviewed_s = min(now_s - state.reviewed_s, LONGEST_STEP_S), now_s
        self._reference = self._rehearsed = None
        if level := state.levels.reference:
            compared = given | [name in moment.doubted for name in self._names]
            self._reference = Case(level, compared, now_s - level.taken_s, by_prior=True)
        if moment.producing and (level := self._next_to_rehearse(now_s)):
            self._rehearsed = Case(level, given, now_s - level.taken_s)
        return [case for case in (self._reference, self._rehearsed) if case]

    def finish(
        self, moment: Moment, outlook: Outlook | None, smoothed: Floats, *, on_the_move: bool
    ) -> None:
        agree = True
        if outlook and self._reference:
            row = -2 if self._rehearsed else -1
            agree = self._compare(moment, outlook, row, self._reference.level, smoothed)
        if outlook and self._rehearsed and outlook.given[-1].any():
            self._rehearse(moment, outlook, self._rehearsed, smoothed)
        self.ripples.clear()
        self._learn_levels(moment, smoothed, agree=agree, on_the_move=on_the_move)

    def _next_to_rehearse(self, now_s: float) -> Level | None:
        state, latest = self._state, self._state.levels.latest
        levels = [
            level
            for level in state.levels.past
            if level.taken_s > state.changed_s and now_s - level.taken_s >= YOUNGEST_REHEARSAL_S
        ]
        if not levels or latest is None:
            return None
        # Those that hold every healthy signal teach the most.
        known = latest.known.tobytes()
        levels = [level for level in levels if level.known.tobytes() == known] or levels
        state.rehearsals += 1
        return levels[state.rehearsals % len(levels)]

    def _compare(
        self, moment: Moment, outlook: Outlook, row: int, reference: Level, smoothed: Floats
    ) -> bool:
        """Returns whether the signals agree."""
        state, now_s, names, answers = self._state, moment.now_s, self._names, outlook.answers
        current = slice(self._slots.pressures, None)
        if (outlook.given[row, current] & (outlook.deviations[row, current] > STARVED)).any():
            state.levels.reference, state.reference_due, self.comparisons = None, True, {}
            return True
        agreed_s_ago = [now_s - max(state.agreed_s.get(n, 0.0), reference.taken_s) for n in names]
        after_screen = np.flatnonzero(outlook.beliefs.prior.upsets.clogged_screen < 0).tolist()
        fallen = falls(
            outlook,
            row,
            smoothed,
            self._slots,
            after_screen,
            self._learning.home,
            moment.untrained_by,
        )
        self.comparisons = compare(
            outlook, row, names, after_screen, moment.doubted, agreed_s_ago, fallen
        )
        for name, comparison in self.comparisons.items():
            if abs(comparison.share) < CLOSE / 2:
                state.agreed_s[name] = now_s

        rise, half_width = float(answers.estimates[row, -1]), float(answers.half_widths[row, -1])
        if not outlook.beliefs.prior.modelled.any():
            # A real melt at another speed can lie far from any power law.
            half_width += SPEED_EXPONENT * abs(float(outlook.settings[row, 0]))
        die = [float(outlook.deviations[row, i]) for i in after_screen if outlook.given[row, i]]
        self.screen_rise = ScreenRise(rise, half_width, max(die, default=None), self._step_s)
        if abs(rise) < CLOSE:
            lacking = (self._reference.given & ~reference.known).any() if self._reference else False
            state.reference_due |= bool(lacking) or now_s - reference.taken_s > REFERENCE_FOR_S
        return not (moment.doubted or any(each.at_odds for each in self.comparisons.values()))

    def _rehearse(self, moment: Moment, outlook: Outlook, case: Case, smoothed: Floats) -> None:
        state, slots, answers, level = self._state, self._slots, outlook.answers, case.level
        given, scales = outlook.given[-1], outlook.scales[-1]
        ripples = np.array(self.ripples) @ outlook.residual_map(-1, slots).T * given
        left = ripples - ripples @ regress(outlook.beliefs.ripple, given)[0].T
        ripple, noise = ripples.T @ ripples / len(ripples), (left * left).mean(0)
        anchored = (scales * (outlook.deviations[-1] - answers.estimates[-1, :-1])) ** 2 + noise
        foreseen = (scales * answers.half_widths[-1, :-1] / Z_95) ** 2 + noise
        network = anchored
        if level.has_network and moment.networks:
            moved, own = smoothed - level.vector, slice(slots.pressures)
            network = (moved[own] - moved[slots.networks]) ** 2 + ripple.diagonal()[own]
        warm = level.taken_s - state.running_since_s >= WARM_UP_S
        worth_s = max(self._step_s * (1.0 if warm else PROVISIONAL), PROVISIONAL)
        squares = zip(anchored.tolist(), network.tolist(), foreseen.tolist(), strict=False)
        for name, known, each in zip(self._names[: slots.pressures], given, squares, strict=False):
            if known:
                state.scores.setdefault(name, Score()).add(*each, worth_s)

        ordinary = float(answers.weights[-1, IS_PRODUCTION].sum())
        usual, pressures = self._learning.usual, np.arange(len(given)) < slots.pressures
        # With a pressure missing, a slow clog could be learned as the line's own way.
        whole = usual is None or given[usual.known & pressures].all()
        if not warm:
            # While a barrel warms up, only the pressures keep their relation to each other.
            given = given & pressures
        sure = ordinary > 0.1 if whole else ordinary > 0.95 and case.age_s < SLOPES_WITHIN_S
        if sure and (warm or given.sum() > 1) and self._step_s > 0:
            deviation = outlook.deviations[-1] * scales
            lesson = Lesson(
                deviation, outlook.settings[-1], scales, ripple, given, ordinary * self._step_s
            )
            self._learning.teach(lesson, outlook.beliefs, moment.now_s, only_slopes=not whole)

    def _learn_levels(
        self, moment: Moment, smoothed: Floats, *, agree: bool, on_the_move: bool
    ) -> None:
        state, levels, now_s = self._state, self._state.levels, moment.now_s
        # Neither a stop nor the product that is selected from the first cycle makes a dip.
        changing = state.running_since_s < state.changed_s > now_s - CHANGING_S
        if changing:
            levels.start_afresh()
        bridged_s = BRIDGED_S if levels.latest else 0.0
        known = [
            name not in moment.doubted and now_s - state.read_s.get(name, -math.inf) <= bridged_s
            for name in self._names
        ]
        warming = self._slots.pressures == 1 and now_s - state.running_since_s < WARM_UP_S
        longest_s = SHORTEST_LEVEL_S if on_the_move else REFERENCE_S if warming else LEVEL_S
        step_s = max(self._step_s, 1.0)
        now = Level(smoothed.copy(), np.array(known), now_s, bool(moment.networks))
        latest = levels.learn(now, step_s, longest_s)
        if changing or not (agree and moment.producing):
            return
        if state.reference_due:
            # An upset that begins meanwhile ends the mean, and stays out of it.
            begun = levels.reference is not None and levels.reference.taken_s > state.changed_s
            if not (on_the_move and begun):
                levels.reference = latest
            state.reference_due = levels.latest_over_s < REFERENCE_S and not (on_the_move and begun)
        if self.screen_rise is None or self.screen_rise.share < 2 * CLOSE:
            self._learning.get_used_to(latest, step_s)
