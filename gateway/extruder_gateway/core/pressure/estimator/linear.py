"""The estimates between two weighings of the hypotheses, when they are linear in the readings."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from extruder_gateway.core.pressure.estimate import Estimate
from extruder_gateway.core.pressure.estimator.levels import Slots
from extruder_gateway.core.pressure.estimator.outlook import LEARNED_AGE_S, Case, Outlook, faded
from extruder_gateway.core.pressure.estimator.rehearsal import Score
from extruder_gateway.core.signals import PressureSignal
from extruder_models.arrays import Flags, Floats
from extruder_models.conditioning import Z_95, regress
from extruder_models.upsets import IS_CALM

# A smaller move of a smoothed signal, or of the settings, leaves the weights much as they were.
MOVED, SETTINGS_MOVED = 0.015, 0.1
# A ripple of this many deviations is a change that the smoothing has not caught up with.
RUSH = 6.0
# How far a real transducer's zero moves between runs, as a share of its span.
ZERO_SHIFT = 0.015
# Larger misses in rehearsals come from upsets, which the interval's top covers by itself.
LARGEST_UNFORESEEN = 0.1
# With no other pressure to go by, a real melt has moved this far unseen in half an hour. The
# interval allows for that until rehearsals have shown how this line behaves.
UNREHEARSED = 0.3
# Another die can double the pressure, and the current hardly shows it.
UNWATCHED_STOP = 1.0


class Interval(NamedTuple):
    row: int
    half_width_bar: float
    above_bar: float
    guessed: bool


class Linear:
    """The gains act on the ripple, then on the smoothed vector's move since the weighing.

    After a row for each pressure come rows that pass 1 when it is time to weigh again.
    """

    def __init__(self, slots: Slots, smoothed: Floats) -> None:
        self._slots, self._weighed_at = slots, smoothed.copy()
        self._gains = np.zeros((slots.pressures + slots.readings.stop + 2, 2, slots.size))
        self._gains[-2:, 1, slots.settings] = np.eye(2) / SETTINGS_MOVED
        self._flat = self._gains.reshape(len(self._gains), -1)
        self._offsets = np.zeros(len(self._gains))
        self.intervals: dict[str, Interval] = {}
        self.noise_bar: list[float] = []

    def estimates(self, ripple: Floats, smoothed: Floats) -> dict[str, Estimate] | None:
        """None once the signals have moved too far."""
        moves = np.concatenate((ripple, smoothed - self._weighed_at))
        values = (self._flat.dot(moves) + self._offsets).tolist()
        strays = values[self._slots.pressures :]
        if max(strays) >= 1 or min(strays) <= -1:
            return None
        return {
            name: Estimate(bar := max(values[index], 0.0), width, bar + above, guessed)
            for name, (index, width, above, guessed) in self.intervals.items()
        }

    def at(self, index: int, smoothed: Floats) -> float:
        return float(self._offsets[index] + self._gains[index, 1] @ (smoothed - self._weighed_at))

    def fit(
        self,
        outlook: Outlook,
        cases: Sequence[Case],
        rows: Mapping[int, int],
        signals: Sequence[PressureSignal],
        given: Flags,
        now: Floats,
        scores: Mapping[str, Score],
        *,
        has_network: bool,
    ) -> None:
        """`rows` gives the case that each pressure is estimated from, and `now` the ripple."""
        slots, answers, ripple = self._slots, outlook.answers, outlook.beliefs.ripple
        ripple_gains, ripple_variances = regress(ripple, given)
        self.noise_bar = np.sqrt(ripple_variances).tolist()
        noise = np.sqrt(ripple.diagonal())
        for row in set(rows.values()):
            residuals, scales = outlook.residual_map(row, slots), outlook.scales[row]
            changes = answers.gains[row, :-1, :-1] * scales[:, None] / scales
            rushing = (np.abs(residuals @ now) * given > RUSH * noise).any()
            gains = (
                np.array([changes if rushing else ripple_gains, changes])
                * outlook.given[row]
                @ residuals
            )
            gains += np.eye(*residuals.shape) - residuals
            bars = outlook.expected[row] + scales * answers.estimates[row, :-1]
            for index in (index for index in rows if rows[index] == row):
                self._gains[index], self._offsets[index] = gains[:, index], bars[index]
                signal, case = signals[index], cases[row]
                score = scores.get(signal.name)
                if score and score.network_is_better and case.level.has_network and has_network:
                    calm = answers.weights_without[row, IS_CALM, index].sum()
                    self._lean_on_network(index, case, calm)
                self.intervals[signal.name] = self._interval(
                    outlook, row, index, case, signal, score
                )
            tolerances = np.maximum(MOVED * scales, noise)
            self._gains[slots.pressures : -2, 1] = residuals * (given / tolerances)[:, None]

    def _lean_on_network(self, index: int, case: Case, share: float) -> None:
        """The network knows no upsets, so it serves only as far as the line is calm."""
        place, then = self._slots.networks.start + index, case.level.vector
        self._gains[index] *= 1 - share
        self._gains[index, 1, place] += share
        bar = then[index] + self._weighed_at[place] - then[place]
        self._offsets[index] += share * (bar - self._offsets[index])

    def _interval(
        self,
        outlook: Outlook,
        row: int,
        index: int,
        case: Case,
        signal: PressureSignal,
        score: Score | None,
    ) -> Interval:
        answers, bar = outlook.answers, float(self._offsets[index])
        scale, guess_bar = float(outlook.scales[row, index]), case.level.guessed_within_bar
        zero_bar = ZERO_SHIFT * signal.span * math.sqrt(faded(case.age_s))
        rest = (Z_95 * self.noise_bar[index]) ** 2 + guess_bar**2 + zero_bar**2
        square = (scale * float(answers.half_widths[row, index])) ** 2 + rest
        above = float(outlook.expected[row, index] + scale * answers.highest[row, index]) - bar
        if score is not None:
            unforeseen = Z_95**2 * score.unforeseen
            square = max(square + unforeseen, min(square, score.least_width_bar**2))
            rest += min(max(unforeseen, 0.0), (LARGEST_UNFORESEEN * bar) ** 2)
        if outlook.given[row, : self._slots.pressures].sum() == outlook.given[row, index]:
            unrehearsed = 1 - min(score.over_s / LEARNED_AGE_S, 1.0) if score else 1.0
            square += unrehearsed * min(case.age_s / LEARNED_AGE_S, 1.0) * (UNREHEARSED * bar) ** 2
            square += case.after_a_stop * (UNWATCHED_STOP * bar) ** 2
            above = max(above, case.after_a_stop * UNWATCHED_STOP * bar)
        guessed = case.age_s == math.inf or guess_bar > 0
        return Interval(index, math.sqrt(square), math.sqrt(max(above, 0.0) ** 2 + rest), guessed)
