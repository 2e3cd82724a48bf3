"""The anchored estimate: a pressure's own trusted level, plus the change the others imply.

Weighing the hypotheses is the costly part. It is redone at each review, and sooner when a signal
has moved. In between, the estimates are linear in the readings.
"""

import math
from collections.abc import Mapping

import numpy as np

from extruder_gateway.core.loss import BRIDGED_S
from extruder_gateway.core.pressure.baseline import Baseline
from extruder_gateway.core.pressure.estimate import Comparison, Estimate, Moment, ScreenRise
from extruder_gateway.core.pressure.estimator.anchors import Anchors
from extruder_gateway.core.pressure.estimator.learning import Learning
from extruder_gateway.core.pressure.estimator.levels import Level, Slots, with_reading
from extruder_gateway.core.pressure.estimator.linear import Linear
from extruder_gateway.core.pressure.estimator.outlook import Case, Outlook, outlook_of
from extruder_gateway.core.pressure.estimator.review import Review
from extruder_gateway.core.pressure.estimator.settling import Settling
from extruder_gateway.core.pressure.estimator.state import EstimatorState
from extruder_gateway.core.settings import LineSettings
from extruder_models.arrays import Flags, Floats
from extruder_models.relations import SMOOTHING_S
from extruder_models.upsets import IS_CLOG, IS_PRODUCTION

# Between reviews on a calm line; and while it moves, or has no level yet. A little under whole
# seconds, since the schedule jitters.
REVIEW_S, SOONEST_REVIEW_S = 19.9, 4.9
# A last reading this far above its estimate, as a share and in deviations of noise, was a climb.
CLIMBED, CLIMBED_NOISE = 0.02, 4.0
# A lost pressure gets a new level from one of the others' over this long. With no limit to stay
# under, its interval must be within this share.
GUESS_AFTER_S, GUESS_WITHIN = 60.0, 0.4


class Estimator:
    def __init__(self, settings: LineSettings, baseline: Baseline, state: EstimatorState) -> None:
        self._state, self._names, self._signals = state, baseline.names, settings.pressures
        self._slots = slots = Slots(len(self._names), len(settings.pressures))
        self._learning = learning = Learning(settings, baseline, slots, state)
        self._anchors = Anchors(self._names, self._signals, state, learning)
        self._review = Review(self._names, slots, state, learning)
        self._vector = np.zeros(slots.size)
        self._linear: Linear | None = None
        self._settling: dict[int, Settling] = {}
        self._weighed_for: tuple[list[bool], bool] = ([], False)
        self.estimates: dict[str, Estimate] = {}
        self.unwatched: set[str] = set()
        """Lost pressures that could reach their limit without the others showing it."""

    @property
    def comparisons(self) -> Mapping[str, Comparison]:
        return self._review.comparisons

    @property
    def screen_rise(self) -> ScreenRise | None:
        """Only in the cycle of a review."""
        return self._review.screen_rise

    def step(self, moment: Moment) -> None:
        state, review, linear = self._state, self._review, self._linear
        smoothed = self._smooth(moment)
        ripple = self._vector - smoothed
        review.ripples.append(ripple)
        review.screen_rise = None
        signals = [name in moment.trusted for name in self._names], bool(moment.networks)
        since_s = moment.now_s - state.reviewed_s
        period_s = REVIEW_S if state.levels.latest_over_s > REVIEW_S else SOONEST_REVIEW_S
        if linear and since_s < period_s and signals == self._weighed_for:
            estimates = linear.estimates(ripple, smoothed)
            if estimates is not None:
                self.estimates = estimates
                return
        self._weighed_for, given = signals, np.array(signals[0])
        self._linear = self._weigh(moment, smoothed, given, reviewing=since_s >= SOONEST_REVIEW_S)
        self.estimates = self._linear.estimates(ripple, smoothed) or {}

    def rest(self, now_s: float, *, stopped: bool) -> None:
        """For a cycle in which the line is not known to run."""
        state, review = self._state, self._review
        self.estimates, self._linear, state.smoothed = {}, None, None
        review.ripples, review.comparisons, review.screen_rise = [], {}, None
        if stopped:
            self._settling.clear()
            state.stopped_s = state.changed_s = state.running_since_s = now_s
            state.levels.start_afresh()

    def line_changed(self, now_s: float, *, another_run: bool = False) -> None:
        """A record of a change is no evidence that pressure fell, so it only widens the doubt."""
        state, self._linear = self._state, None
        state.changed_s, state.reference_due = now_s, True
        state.faded_s = now_s if another_run else state.stopped_s
        state.levels.start_afresh()

    def change_job(self, job: str) -> bool:
        """Returns whether this product and die have run before."""
        return self._learning.change_job(job)

    def recalibrated(self, name: str) -> None:
        state, index, self._linear = self._state, self._names.index(name), None
        state.levels.forget_signal(name, index, -math.inf, in_reference=True)
        state.read_s.pop(name, None)

    def carry_on_from(self, name: str, last_bar: float, now_s: float) -> None:
        """For a reading that has just been lost. If it was climbing, its level is out of date."""
        estimate, index, linear = self.estimates.get(name), self._names.index(name), self._linear
        if estimate is None:
            return
        noise_bar = linear.noise_bar[index] if linear else 0.0
        if last_bar > (1 + CLIMBED) * estimate.bar + CLIMBED_NOISE * noise_bar:
            level = Level(self._vector, np.array(self._weighed_for[0]), now_s)
            self._state.levels.trusted[name] = with_reading(level, index, last_bar)
            # The smoothed signals lag behind a climb, and would pull the estimate back down.
            self._linear, self._state.smoothed = None, self._vector.copy()
            highest_bar = estimate.highest_bar + last_bar - estimate.bar
            self.estimates[name] = estimate._replace(bar=last_bar, highest_bar=highest_bar)

    def _smooth(self, moment: Moment) -> Floats:
        state, now_s, step_s = self._state, moment.now_s, moment.step_s
        smoothed = state.smoothed
        if smoothed is None:
            state.read_s.clear()
            state.smoothed_for_s, state.reviewed_s = 0.0, now_s
            smoothed = np.zeros(self._slots.size)
        # A first few readings are too little to bridge a gap with.
        bridged_s = BRIDGED_S if state.smoothed_for_s > 2 * BRIDGED_S else step_s / 2
        readings, read_s, trusted = [], state.read_s, moment.trusted
        for index, name in enumerate(self._names):
            reading = trusted[name] if name in trusted else moment.doubted.get(name)
            if reading is None:
                reading = smoothed[index]
            else:
                if now_s - read_s.get(name, -math.inf) > bridged_s + step_s:
                    smoothed[index] = reading
                read_s[name] = now_s
            readings.append(reading)
        networks = [moment.networks.get(name, 0.0) for name in self._signals]
        self._vector = np.array(
            [*readings, *moment.baselines.values(), *moment.settings, *networks]
        )
        # A plain mean at first, so that it settles at once.
        state.smoothed_for_s += step_s or 1.0
        gain = max(1 - math.exp(-step_s / SMOOTHING_S), (step_s or 1.0) / state.smoothed_for_s)
        state.smoothed = smoothed + gain * (self._vector - smoothed)
        return state.smoothed

    def _weigh(self, moment: Moment, smoothed: Floats, given: Flags, *, reviewing: bool) -> Linear:
        self._anchors.follow_faults(moment)
        if reviewing:
            self._anchors.renew(moment)
        cases, rows = self._anchors.cases(moment.now_s, given)
        every_case = cases + (self._review.begin(moment, given) if reviewing else [])
        linear, outlook, self.unwatched = Linear(self._slots, smoothed), None, set()
        if every_case:
            beliefs = self._learning.beliefs(moment.now_s, smoothed, given)
            outlook = outlook_of(every_case, smoothed, self._slots, beliefs, moment.untrained_by)
        on_the_move = False
        if outlook and rows:
            signals, scores = list(self._signals.values()), self._state.scores
            linear.fit(
                outlook,
                cases,
                rows,
                signals,
                given,
                self._vector - smoothed,
                scores,
                has_network=bool(moment.networks),
            )
            for index, row in rows.items():
                if given[index]:
                    self._settling.pop(index, None)
                    on_the_move |= cases[row].age_s < math.inf and outlook.has_left(row, index)
                else:
                    now = Level(smoothed, given, moment.now_s)
                    self._mind_lost(index, outlook, row, cases[row], linear, now)
        if reviewing:
            self._review.finish(moment, outlook, smoothed, on_the_move=on_the_move)
        return linear

    def _mind_lost(
        self, index: int, outlook: Outlook, row: int, case: Case, linear: Linear, now: Level
    ) -> None:
        name, levels = self._names[index], self._state.levels
        limit, bar = self._signals[name].alarm_high, linear.at(index, now.vector)
        if limit and bar < limit and not outlook.would_show(row, index, limit):
            self.unwatched.add(name)
        if limit and name not in self.unwatched and bar + linear.intervals[name].above_bar < limit:
            watched = with_reading(now, index, bar, case.level.guessed_within_bar)
            self._settling[index] = Settling(index, self._slots, watched)
        elif limit and bar < limit and index in self._settling:
            past_the_screen = outlook.beliefs.prior.upsets.clogged_screen < 0
            level = self._settling[index].new_level(now, bar, past_the_screen)
            if (
                level
                and not past_the_screen[index]
                and outlook.answers.weights[row] @ IS_CLOG < 0.5
            ):
                levels.trusted[name] = level
                del self._settling[index]
        # With a level from this run, a later clog is not taken for the difference between runs.
        another_run = case.after_a_stop or case.age_s == math.inf
        if another_run and levels.latest and levels.latest_over_s >= GUESS_AFTER_S:
            bar, above = linear.at(index, levels.latest.vector), linear.intervals[name].above_bar
            ordinary = outlook.answers.weights[row, IS_PRODUCTION].sum() > 0.5
            if ordinary and bar + above < (limit or (1 + GUESS_WITHIN) * bar):
                levels.trusted[name] = with_reading(levels.latest, index, bar, above)
