"""The anchored estimate: a pressure's own trusted level, plus the change the others imply."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from extruder_gateway.core.pressure.levels import Level, LevelKeeper
from extruder_models.conditioning import Answers, Conditioner, Question
from extruder_models.network import Floats
from extruder_models.relations import SMOOTHING_S, Relations
from extruder_models.upsets import CURRENT

# Half-width that is added, as a share of the pressure, for each factor e outside the trained
# settings: a power law's exponent is seldom off by more.
EXTRAPOLATION_SHARE = 0.2


class Estimate(NamedTuple):
    bar: float
    half_width_bar: float


@dataclass(slots=True)
class EstimatorState:
    smoothed: dict[str, float] = field(default_factory=dict)
    smoothed_for_s: dict[str, float] = field(default_factory=dict)
    levels: dict[str, LevelKeeper] = field(default_factory=dict)

    def restart_smoothing(self) -> None:
        self.smoothed.clear()
        self.smoothed_for_s.clear()


class Estimator:
    def __init__(
        self, relations: Relations, after_screen: Collection[str], state: EstimatorState
    ) -> None:
        self.names = list(relations.responses)
        self.pressures = [name for name in self.names if name != CURRENT]
        self.state = state
        self.conditioner = Conditioner(relations, after_screen)
        self.scales = [response.typical for response in relations.responses.values()]
        self._keepers = [state.levels.setdefault(name, LevelKeeper()) for name in self.pressures]
        self._questions: tuple[Question, ...] = ()
        self._asked_for: tuple[bool, ...] | None = None
        self._anchors = np.zeros(0)
        self.baselines: list[float] = []
        self.smoothed = [0.0] * len(self.names)
        self._ripples = [0.0] * len(self.names)

    def observe(self, baselines: list[float], readings: Mapping[str, float], step_s: float) -> None:
        """Takes every possible reading, so that a doubted one can be seen to agree again."""
        smoothed, smoothed_for_s = self.state.smoothed, self.state.smoothed_for_s
        self.baselines = baselines
        settled_gain = 1 - math.exp(-step_s / SMOOTHING_S)
        for index, name in enumerate(self.names):
            reading = readings.get(name)
            if reading is None:
                smoothed.pop(name, None)
                self.smoothed[index] = self._ripples[index] = 0.0
                continue
            residual = (reading - baselines[index]) / self.scales[index]
            mean = smoothed.get(name)
            if mean is None:
                mean, smoothed_for_s[name] = residual, 0.0
            elif step_s > 0:
                smoothed_for_s[name] += step_s
                gain = max(settled_gain, step_s / (smoothed_for_s[name] + step_s))
                mean += gain * (residual - mean)
            self.smoothed[index] = smoothed[name] = mean
            self._ripples[index] = residual - mean

    def estimate(
        self, now_s: float, healthy: tuple[bool, ...], extrapolation: float
    ) -> dict[str, Estimate]:
        if healthy != self._asked_for:
            levels = [keeper.trusted for keeper in self._keepers]
            self._questions, self._anchors = self._pose(now_s, range(len(levels)), levels, healthy)
            self._asked_for = healthy
        answers = self.conditioner.answer(self._questions, self.smoothed - self._anchors)
        changes, half_widths = answers.intervals()
        ripples, ripple_widths = self.conditioner.ripple(healthy, np.array(self._ripples))
        estimates = {}
        for name, baseline, scale, anchor, change, width, ripple, ripple_width in zip(
            self.pressures,
            self.baselines,
            self.scales,
            self._anchors.diagonal().tolist(),
            changes.tolist(),
            half_widths.tolist(),
            ripples.tolist(),
            ripple_widths.tolist(),
            strict=False,
        ):
            bar = max(baseline + scale * (anchor + change + ripple), 0.0)
            unknown = EXTRAPOLATION_SHARE * extrapolation * baseline
            estimates[name] = Estimate(
                bar, math.hypot(scale * width, scale * ripple_width, unknown)
            )
        return estimates

    def compare(
        self, now_s: float, targets: Sequence[int], level: Level | None, given: tuple[bool, ...]
    ) -> tuple[Answers, Floats]:
        """What the others imply for each target's change from a level, and each signal's change."""
        questions, anchors = self._pose(now_s, targets, [level] * len(targets), given)
        deviations = self.smoothed - anchors
        return self.conditioner.answer(questions, deviations), deviations[0]

    def levels_changed(self) -> None:
        self._asked_for = None

    def _pose(
        self,
        now_s: float,
        targets: Sequence[int],
        levels: Sequence[Level | None],
        healthy: tuple[bool, ...],
    ) -> tuple[tuple[Question, ...], Floats]:
        questions, anchors = [], []
        for target, level in zip(targets, levels, strict=True):
            memory = level.memory(now_s) if level else 0.0
            given = healthy
            if level and memory:
                given = tuple(a and b for a, b in zip(healthy, level.known, strict=True))
                # A level that no healthy pressure shares would hide what those pressures say.
                count = len(self.pressures)
                others = [index for index in range(count) if healthy[index] and index != target]
                if others and not any(given[index] for index in others):
                    memory, given = 0.0, healthy
            questions.append(Question(target, given, memory))
            anchors.append([memory * r for r in level.residuals] if level else [0.0] * len(healthy))
        return tuple(questions), np.array(anchors)
