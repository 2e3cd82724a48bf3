"""Stretches of a log in which a sensor had failed, though its readings look possible."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import median_filter

from extruder_gateway.core.signals import SCREW_SPEED, Signal
from extruder_gateway.training.pressure.recordings import Mask
from extruder_gateway.training.pressure.samples import mean_period_s
from extruder_models.fitting.rows import evenly
from extruder_models.fitting.runs import Run
from extruder_models.network import Floats

SHORTEST_S = 60.0
# A healthy transducer that logs whole numbers moves when the speed changes by this factor.
SPEED_CHANGE = 1.5
# A tag that changes in most rows does not repeat itself this often by chance.
FROZEN_ROWS = 60
# A shunt left on adds 80% of the span, in one step that no melt can make.
PINNED_SHARE = 0.75
JUMP_SHARE = 0.4
# A ruptured diaphragm reads about 5% of the truth. A starved feed zone still holds 30%.
COLLAPSED_SHARE = 0.15
COLLAPSED_SPAN = 0.03
HOLDING_SHARE = 0.6
# A real loss of feed is mended, or the line is stopped, sooner than this.
LONGEST_LOSS_OF_FEED_S = 600.0
# A real dead transducer wandered by 4% of its reading as the barrel warmed.
DEAD_WANDER = 0.06
DEAD_WANDER_SPAN = 0.001
# Long enough to pass over noise and speed pulses.
SMOOTHING_ROWS = 15


def stretches(mask: Mask) -> Iterator[slice]:
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    return (slice(first, end) for first, end in edges.reshape(-1, 2).tolist())


def unresponsive(values: Floats, speed: Floats, signal: Signal) -> bool:
    """Whether it reads the same at one speed and at twice that, standstill included."""
    known = np.isfinite(values + speed)
    if known.sum() < 4 * SMOOTHING_ROWS:
        return False
    slow, fast = _extremes(speed[known])
    low, high = _extremes(values[known])
    wander = max(DEAD_WANDER * abs(high), DEAD_WANDER_SPAN * signal.span)
    return fast > 2 * slow and high - low <= wander


def pinned(run: Run, signal: Signal) -> Mask:
    """High after or before a jump, or high although the screw stands."""
    known = np.flatnonzero(np.isfinite(run.signals[signal.name]))
    values, speed = run.signals[signal.name][known], run.signals[SCREW_SPEED][known]
    found = np.zeros(len(run.time_s), bool)
    for rows in _lasting(values > signal.low + PINNED_SHARE * signal.span, run.time_s[known]):
        steps = np.diff(values[max(rows.start - 1, 0) : rows.stop + 1])
        standing = (speed[rows] <= 0).sum() * mean_period_s(run.time_s[known[rows]])
        if np.abs(steps).max() > JUMP_SHARE * signal.span or standing > LONGEST_LOSS_OF_FEED_S:
            found[known[rows]] = True
    return found


def frozen(run: Run, name: str) -> Mask:
    """One value through a change of speed, or for far longer than this tag's noise allows."""
    known = np.flatnonzero(run.producing & np.isfinite(run.signals[name]))
    values, speed = run.signals[name][known], run.signals[SCREW_SPEED][known]
    repeats = np.diff(values, prepend=np.nan) == 0
    long = list(_lasting(repeats, run.time_s[known]))
    elsewhere = np.ones(len(known), bool)
    for rows in long:
        elsewhere[rows] = False
    noisy = repeats[elsewhere].sum() < 0.3 * (elsewhere.sum() - len(long) - FROZEN_ROWS)
    found = np.zeros(len(run.time_s), bool)
    for rows in long:
        slow, fast = np.quantile(speed[rows], [0.1, 0.9])
        if fast > SPEED_CHANGE * slow or (noisy and rows.stop - rows.start >= FROZEN_ROWS):
            found[known[rows]] = True
    return found


@dataclass(frozen=True)
class UsualLevel:
    """What a signal reads in production, over all the logs."""

    speed: Floats
    values: Floats

    @classmethod
    def of(cls, runs: list[Run], name: str) -> "UsualLevel":
        pairs = np.concatenate(
            [
                np.column_stack([run.signals[SCREW_SPEED], run.signals[name]])[run.producing]
                for run in runs
                if name in run.signals
            ]
        )
        return cls(*pairs[evenly(np.flatnonzero(np.isfinite(pairs[:, 1])), 5000)].T)

    def at(self, speed: float) -> float:
        """Pressure rises with speed, so what it reached at slower speeds counts too."""
        slower = self.values[self.speed <= 1.15 * speed]
        return float(np.quantile(slower, 0.9)) if slower.size else 0.0


def collapsed(run: Run, signal: Signal, usual: Mapping[str, UsualLevel]) -> Mask:
    """Near zero while another pressure holds, or for longer than a loss of feed lasts."""
    level = usual[signal.name]
    ceiling = min(COLLAPSED_SHARE * level.at(np.inf), COLLAPSED_SPAN * signal.span)
    known = np.flatnonzero(run.producing & np.isfinite(run.signals[signal.name]))
    values = run.signals[signal.name][known]
    found = np.zeros(len(run.time_s), bool)
    for part in _lasting(values < ceiling, run.time_s[known]):
        rows = known[part]
        speed = run.signals[SCREW_SPEED][rows]
        expected = level.at(speed.max())
        witnessed = any(
            np.mean(run.signals[name][rows] > HOLDING_SHARE * other.at(np.median(speed))) > 0.8
            for name, other in usual.items()
            if name in run.signals and name != signal.name
        )
        endless = len(rows) * mean_period_s(run.time_s[rows]) > LONGEST_LOSS_OF_FEED_S
        low = expected > ceiling and np.median(values[part]) < COLLAPSED_SHARE * expected
        found[rows] = low and (witnessed or endless)
    return found


def _lasting(mask: Mask, time_s: Floats) -> Iterator[slice]:
    return (s for s in stretches(mask) if time_s[s.stop - 1] - time_s[s.start] >= SHORTEST_S)


def _extremes(values: Floats) -> tuple[float, float]:
    smooth = median_filter(values, SMOOTHING_ROWS, mode="mirror")
    return float(smooth.min()), float(smooth.max())
