"""The anchored estimate: a pressure's own trusted level, plus the change the others imply."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from extruder_gateway.core.pressure.levels import Level, LevelKeeper
from extruder_gateway.core.signals import PressureSignal, after_screen
from extruder_models.conditioning import Answers, Conditioner, Question
from extruder_models.network import Floats
from extruder_models.relations import SMOOTHING_S, Relations
from extruder_models.upsets import CURRENT

# Half-width that is added, as a share of the pressure, for each factor e outside the trained
# settings: a power law's exponent is seldom off by more.
EXTRAPOLATION_SHARE = 0.2
# How far a real transducer's zero moves between runs, as a share of its span. Only a trusted
# level takes that out.
ZERO_SHIFT = 0.015
# A smaller change in a smoothed residual leaves the hypotheses' weights much as they were.
MOVED = 0.015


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
    """Weighing the hypotheses is the costly part, so it is redone only when a signal has moved."""

    def __init__(
        self, relations: Relations, signals: Mapping[str, PressureSignal], state: EstimatorState
    ) -> None:
        self.names = list(relations.responses)
        self.pressures = [name for name in self.names if name != CURRENT]
        self.scales = [response.typical for response in relations.responses.values()]
        self.baselines: list[float] = []
        self.smoothed = [0.0] * len(self.names)
        self._ripples = [0.0] * len(self.names)
        self._state = state
        self._conditioner = Conditioner(relations, after_screen(signals))
        self._keepers = [state.levels.setdefault(name, LevelKeeper()) for name in self.pressures]
        self._zero_shifts = [ZERO_SHIFT * signals[name].span for name in self.pressures]
        spreads = (math.sqrt(row[i]) for i, row in enumerate(relations.ripple))
        self._tolerances = [max(spread, MOVED) for spread in spreads]
        self._weighed_for: tuple[bool, ...] | None = None
        self._weighed_at = list(self.smoothed)
        self._gains = np.zeros(0)
        self._half_widths: list[float] = []

    def observe(self, baselines: list[float], readings: Mapping[str, float], step_s: float) -> None:
        """Takes doubted readings too, so that they can be seen to agree again."""
        smoothed, smoothed_for_s = self._state.smoothed, self._state.smoothed_for_s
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
            elif smoothed_for_s[name] >= SMOOTHING_S:
                mean += settled_gain * (residual - mean)
            elif step_s > 0:
                smoothed_for_s[name] += step_s
                mean += max(settled_gain, step_s / (smoothed_for_s[name] + step_s)) * (
                    residual - mean
                )
            self.smoothed[index] = smoothed[name] = mean
            self._ripples[index] = residual - mean
            if abs(mean - self._weighed_at[index]) > self._tolerances[index]:
                self._weighed_for = None

    def estimate(
        self, now_s: float, healthy: tuple[bool, ...], extrapolation: float
    ) -> dict[str, Estimate]:
        if healthy != self._weighed_for:
            self._weigh(now_s, healthy)
        changes = self._gains.dot([*self.smoothed, *self._ripples, 1.0]).tolist()
        unknown = EXTRAPOLATION_SHARE * extrapolation
        return {
            name: Estimate(max(baseline + change, 0.0), half_width + unknown * baseline)
            for name, baseline, change, half_width in zip(
                self.pressures, self.baselines, changes, self._half_widths, strict=False
            )
        }

    def _weigh(self, now_s: float, healthy: tuple[bool, ...]) -> None:
        count = len(self.pressures)
        levels = [keeper.trusted for keeper in self._keepers]
        questions, anchors = self._pose(now_s, range(count), levels, healthy)
        gains, widths = self._conditioner.answer(questions, self.smoothed - anchors).linearised()
        ripple_gains, ripple_widths = self._conditioner.ripple_gains(healthy)
        offsets = anchors.diagonal() - (gains * anchors).sum(1)
        scales = np.array(self.scales[:count])
        self._gains = scales[:, None] * np.column_stack([gains, ripple_gains[:count], offsets])
        self._half_widths = []
        for index, (level, question) in enumerate(zip(levels, questions, strict=True)):
            guess = level.guessed_within if level and question.memory else None
            forgotten = math.sqrt(1 - question.memory**2) if guess is None else 1.0
            width = math.hypot(widths[index], ripple_widths[index], guess or 0.0)
            zero_shift = forgotten * self._zero_shifts[index]
            self._half_widths.append(math.hypot(self.scales[index] * width, zero_shift))
        self._weighed_for, self._weighed_at = healthy, list(self.smoothed)

    def compare(
        self, now_s: float, targets: Sequence[int], level: Level | None, given: tuple[bool, ...]
    ) -> tuple[Answers, Floats]:
        """What the others imply for each target's change from a level, and each signal's change."""
        questions, anchors = self._pose(now_s, targets, [level] * len(targets), given)
        deviations = self.smoothed - anchors
        return self._conditioner.answer(questions, deviations), deviations[0]

    def guess_level(self, now_s: float, target: int, healthy: tuple[bool, ...]) -> Level:
        """From the plain relation. A later change is then not mistaken for another lot."""
        answers, _ = self.compare(now_s, [target], None, healthy)
        residuals = list(self.smoothed)
        residuals[target] = float(answers.estimates()[0])
        return Level(residuals, list(healthy), now_s, float(answers.linearised()[1][0]))

    def levels_changed(self) -> None:
        self._weighed_for = None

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
            if level and memory and not all(level.known):
                given = tuple(a and b for a, b in zip(healthy, level.known, strict=True))
                # A level that no healthy pressure shares would hide what those pressures say.
                count = len(self.pressures)
                own = target < count and healthy[target]
                if sum(given[:count]) <= own < sum(healthy[:count]):
                    memory, given = 0.0, healthy
            questions.append(Question(target, given, memory))
            anchors.append([memory * r for r in level.residuals] if level else [0.0] * len(healthy))
        return tuple(questions), np.array(anchors)
