"""Keeps what is believed of the line: the prior at today's readings, and the lessons so far."""

import math
from collections import deque
from dataclasses import replace

import numpy as np

from extruder_gateway.core.pressure.baseline import Baseline
from extruder_gateway.core.pressure.estimator.knowledge import Beliefs, Knowledge, Lesson
from extruder_gateway.core.pressure.estimator.levels import KEPT_EVERY_S, Level, Slots
from extruder_gateway.core.pressure.estimator.priors import Priors, settings_of
from extruder_gateway.core.pressure.estimator.state import EstimatorState
from extruder_gateway.core.settings import LineSettings
from extruder_models.arrays import Flags, Floats

# The prior follows the readings this often, or when the speed has changed by this share.
PRIOR_EVERY_S, PRIOR_MOVED = 120.0, 0.1
# So much production shows whether taps sit in one body of melt.
ONE_BODY_AFTER_S = 120.0
# Lessons can be taken back for about 20 minutes.
CHECKPOINTS = 8
# Products and dies that are remembered. Each takes up to 4 kB of the saved state.
MOST_JOBS = 24
# What another product's lessons are worth for a new one.
BORROWED_S = 600.0
# So much production outweighs a fault that was there when the gateway joined.
HOME_AFTER_S = 8 * 3600.0
# Under this share of its span, a reading is no scale for relative changes.
LEAST_SCALE = 0.01


class Learning:
    def __init__(
        self, settings: LineSettings, baseline: Baseline, slots: Slots, state: EstimatorState
    ) -> None:
        self._state, self._slots, self._names = state, slots, baseline.names
        self._priors = Priors(settings, baseline)
        self._trained = _trained_level(baseline, slots, self._priors.modelled)
        signals = {**settings.inputs, **settings.pressures}
        self._spans = np.array([signals[name].span for name in self._names])
        self._checkpoints: deque[tuple[float, Knowledge]] = deque(maxlen=CHECKPOINTS)
        self._latest: Beliefs | None = None
        self._prior_s, self._prior_at, self._prior_for = -math.inf, 0.0, b""

    @property
    def knowledge(self) -> Knowledge:
        state = self._state
        state.knowledge = state.knowledge or Knowledge.empty(len(self._names))
        return state.knowledge

    @property
    def usual(self) -> Level | None:
        """The line's own usual level, once that holds all that the model knows."""
        usual, trained = self.knowledge.usual, self._trained
        if trained is None or (usual is not None and usual.known[trained.known].all()):
            return usual
        return trained

    @property
    def home(self) -> Level | None:
        """The same, where one run alone is not enough to replace what the model knows."""
        return self.usual if self.knowledge.usual_s > HOME_AFTER_S else self._trained or self.usual

    def beliefs(self, now_s: float, smoothed: Floats, given: Flags) -> Beliefs:
        slots, latest, speed = self._slots, self._latest, smoothed[self._slots.settings.start]
        outdated = now_s - self._prior_s >= PRIOR_EVERY_S or self._prior_for != given.tobytes()
        if latest is not None and not outdated and abs(speed - self._prior_at) < PRIOR_MOVED:
            prior = latest.prior
        else:
            self._prior_s, self._prior_at, self._prior_for = now_s, speed, given.tobytes()
            zeros = np.array([self._state.zeros.get(name, 0.0) for name in self._names])
            levels = smoothed[slots.readings] - zeros
            if usual := self.usual:
                ratios = (usual.vector[slots.readings] - zeros) / usual.vector[slots.baselines]
                levels = np.where(usual.known, ratios * smoothed[slots.baselines], levels)
            knowledge, least = self.knowledge, LEAST_SCALE * self._spans
            learned = knowledge.seen_s[: slots.pressures].min() > ONE_BODY_AFTER_S
            change = knowledge.change if learned else None
            prior = self._priors.at(np.maximum(levels, least), zeros, least, change)
        self._latest = self.knowledge.beliefs(prior, given)
        return self._latest

    def teach(self, lesson: Lesson, beliefs: Beliefs, now_s: float, *, only_slopes: bool) -> None:
        was = self.knowledge
        if not self._checkpoints or now_s - self._checkpoints[-1][0] >= KEPT_EVERY_S:
            self._checkpoints.append((now_s, was))
        taught = was.with_slopes(lesson, beliefs)
        self._state.knowledge = taught if only_slopes else taught.with_straying(lesson, beliefs)

    def get_used_to(self, level: Level, step_s: float) -> None:
        self._state.knowledge = self.knowledge.used_to(level, step_s)

    def take_back(self, since_s: float) -> None:
        """Unlearns what a transducer taught between its fault and the verdict."""
        if self._checkpoints:
            earlier = [each for each in self._checkpoints if each[0] <= since_s]
            self._checkpoints = deque(earlier or [self._checkpoints[0]], CHECKPOINTS)
            self._state.knowledge = self._checkpoints[-1][1]

    def change_job(self, job: str) -> bool:
        """Returns whether this product and die have run before."""
        state, was = self._state, self._state.knowledge
        known = state.other_jobs.pop(job, None)
        if was is not None:
            state.other_jobs[state.job] = was
            if len(state.other_jobs) > MOST_JOBS:
                del state.other_jobs[next(iter(state.other_jobs))]
            borrowed = replace(was, seen_s=was.seen_s.clip(max=BORROWED_S), usual_s=0.0)
            state.knowledge = known or borrowed
        state.job, self._latest = job, None
        self._checkpoints.clear()
        return known is not None


def _trained_level(baseline: Baseline, slots: Slots, modelled: Flags) -> Level | None:
    if baseline.relations is None:
        return None
    baselines = list(baseline.at(baseline.middle_rpm, None).values())
    settings = settings_of(baseline.middle_rpm, 0.0)
    return Level(
        np.array([*baselines, *baselines, *settings, *[0.0] * slots.pressures]), modelled, 0
    )
