"""Learns the baselines and covariances behind the estimate for a failed transducer."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.signal import lfilter

from extruder_models.arrays import Floats
from extruder_models.fitting.runs import Run
from extruder_models.relations import (
    BASELINE_TERMS,
    LEVEL_S,
    LOWEST_BASELINE,
    SMOOTHING_S,
    Extent,
    Relations,
    Response,
    baseline_terms,
)
from extruder_models.upsets import CURRENT

SPEED, MANDREL = "screw_speed", "mandrel_turns"
# A mandrel is set in steps of 1/24 turn.
MANDREL_MOVED_TURNS = 0.02
# Rows this far apart are taken as independent when weighing data against priors.
INDEPENDENT_S = 120.0
# How well each baseline term is known beforehand: level, speed, its bend, mandrel, its bend, both.
TERM_PRIOR_MEANS = np.array([1.0, 1.0, 0.0, 0.0, 0.0, 0.0])
TERM_PRIOR_SPREADS = np.array([100.0, 1.0, 0.15, 0.5, 0.05, 0.1])
# Between lots, as a share of the typical value.
LOT_SPREAD = 0.05
# Changes are measured on the runs that the baselines were fitted to. This factor on
# their variance makes the intervals hold on real runs that were left out.
UNSEEN_RUN = 2.2
LEVEL_AGES_S = (60.0, 300.0, 600.0, 900.0, 1200.0, 1500.0, 1800.0)
# A few runs understate how signals stray on their own, and how lots move them all.
RIPPLE_FLOOR, CHANGE_FLOOR, PLAIN_FLOOR, PLAIN_COMMON = 0.001, 0.002, 0.02, 0.03
ENOUGH_ROWS = 300


@dataclass(frozen=True)
class _Stretch:
    """Unbroken production."""

    run: int
    period_s: float
    speed_rpm: Floats
    mandrel_turns: Floats
    readings: Floats


def fit_relations(runs: Sequence[Run], pressures: Sequence[str]) -> Relations:
    names = [n for n in (*pressures, CURRENT) if _was_logged(runs, n)]
    stretches = list(_stretches(runs, names))
    speed = _speed_extent(np.concatenate([s.speed_rpm for s in stretches]))
    mandrel = _mandrel_extent(np.concatenate([s.mandrel_turns for s in stretches]))
    terms = [_terms(stretch, speed, mandrel) for stretch in stretches]
    readings = np.vstack([stretch.readings for stretch in stretches])
    typical = np.maximum(np.nanmean(np.abs(readings), axis=0), 1e-6)
    coefficients = _fit_baselines(stretches, np.vstack(terms), readings / typical)

    ripples, changes, plains = [], [], []
    for stretch, its_terms in zip(stretches, terms, strict=True):
        baselines = np.maximum(its_terms @ coefficients, LOWEST_BASELINE)
        residuals = stretch.readings / typical - baselines
        smoothed = _smooth(residuals, stretch.period_s, SMOOTHING_S)
        ripples.append(residuals - smoothed)
        plains.append(smoothed)
        changes += _changes(smoothed, stretch.period_s)

    steps = np.vstack([np.diff(stretch.readings, axis=0) for stretch in stretches])
    moving_shares = (np.abs(steps) > 0).sum(0) / np.maximum(np.isfinite(steps).sum(0), 1)
    most_repeats = [np.diff(np.flatnonzero(np.r_[1, column, 1])).max() - 1 for column in steps.T]
    plain = _covariance(plains, PLAIN_FLOOR) + PLAIN_COMMON**2
    return Relations(
        speed_rpm=speed,
        mandrel_turns=mandrel,
        responses={
            name: Response(
                typical=typical[i],
                coefficients=coefficients[:, i].tolist(),
                most_repeats=int(most_repeats[i]),
                moving_share=moving_shares[i],
            )
            for i, name in enumerate(names)
        },
        ripple=_covariance(ripples, RIPPLE_FLOOR).tolist(),
        change=(UNSEEN_RUN * _covariance(changes, CHANGE_FLOOR) if changes else plain).tolist(),
        plain=plain.tolist(),
    )


def _was_logged(runs: Sequence[Run], name: str) -> bool:
    return any(np.isfinite(r.signals[name][r.producing]).any() for r in runs if name in r.signals)


def _stretches(runs: Sequence[Run], names: list[str]) -> Iterator[_Stretch]:
    for index, run in enumerate(runs):
        absent = np.full(len(run.time_s), np.nan)
        rows = np.flatnonzero(run.producing & (run.signals[SPEED] > 0))
        if len(rows) < 2:
            continue
        steps_s = np.diff(run.time_s[rows])
        period_s = float(np.median(steps_s))
        readings = np.column_stack([run.signals.get(name, absent) for name in names])
        mandrel = run.signals.get(MANDREL, absent)
        for part in np.split(rows, np.flatnonzero(steps_s > max(10 * period_s, 30)) + 1):
            yield _Stretch(index, period_s, run.signals[SPEED][part], mandrel[part], readings[part])


def _speed_extent(speeds_rpm: Floats) -> Extent:
    """Without the few rows of ramps and pulses."""
    low, high = np.quantile(speeds_rpm, [0.01, 0.995])
    return Extent(low=0.98 * low, high=1.02 * high)


def _mandrel_extent(turns: Floats) -> Extent | None:
    turns = turns[np.isfinite(turns)]
    if not len(turns):
        return None
    low, high = np.quantile(turns, [0.002, 0.998])
    return Extent(low=low, high=high) if high - low > MANDREL_MOVED_TURNS else None


def _terms(stretch: _Stretch, speed: Extent, mandrel: Extent | None) -> Floats:
    settings = zip(stretch.speed_rpm.tolist(), stretch.mandrel_turns.tolist(), strict=True)
    rows = (baseline_terms(speed, mandrel, n, None if math.isnan(m) else m) for n, m in settings)
    return np.fromiter(rows, np.dtype((float, BASELINE_TERMS)), len(stretch.speed_rpm))


def _fit_baselines(stretches: list[_Stretch], terms: Floats, shares: Floats) -> Floats:
    """Each run gets an offset of its own, so that a lot is not mistaken for a setting's effect."""
    lengths = [len(stretch.readings) for stretch in stretches]
    run_of_row = np.repeat([stretch.run for stretch in stretches], lengths)
    worth = np.repeat([min(s.period_s / INDEPENDENT_S, 1.0) for s in stretches], lengths)
    runs = np.unique(run_of_row)
    stride = max(len(terms) // 20_000, 1)
    design = np.hstack([terms[::stride], run_of_row[::stride, None] == runs])
    prior_means = np.append(TERM_PRIOR_MEANS, np.zeros(len(runs)))
    prior_spreads = np.append(TERM_PRIOR_SPREADS, np.full(len(runs), LOT_SPREAD))
    # Every signal takes the same weights, so that their errors stay alike and cancel.
    known, shares = np.isfinite(shares[::stride]), np.nan_to_num(shares[::stride])
    robust, scatter = np.ones(len(design)), LOT_SPREAD
    for _ in range(5):
        prior_weights, columns = (scatter / prior_spreads) ** 2, []
        for values, use in zip(shares.T, known.T, strict=True):
            weighted = design.T * (stride * worth[::stride] * robust * use)
            normal = weighted @ design + np.diag(prior_weights)
            columns.append(np.linalg.solve(normal, weighted @ values + prior_weights * prior_means))
        solution = np.column_stack(columns)
        misses = (np.abs(shares - design @ solution) * known).sum(1) / np.maximum(known.sum(1), 1)
        scatter = max(1.5 * float(np.median(misses)), 0.005)
        # Huber's weights: a loss of feed or a spike is not the baseline.
        robust = 1 / np.maximum(misses / (2 * scatter), 1)
    return solution[: terms.shape[1]]


def _smooth(values: Floats, period_s: float, time_constant_s: float) -> Floats:
    """An exponential mean of the samples that exist."""
    known = np.isfinite(values)
    decay = [1.0, -np.exp(-period_s / time_constant_s)]
    total = lfilter([1.0], decay, np.nan_to_num(values), axis=0)
    weight = lfilter([1.0], decay, known.astype(float), axis=0)
    return np.where(known, total / np.maximum(weight, 1e-300), np.nan)


def _changes(smoothed: Floats, period_s: float) -> list[Floats]:
    levels = _smooth(smoothed, period_s, LEVEL_S)
    settled = round(LEVEL_S / 2 / period_s)
    lags = [max(round(age_s / period_s), 1) for age_s in LEVEL_AGES_S]
    stride = max(round(SMOOTHING_S / period_s), 1)
    return [
        (smoothed[settled + lag :] - levels[settled:-lag])[::stride]
        for lag in lags
        if len(smoothed) > settled + lag
    ]


def _covariance(parts: list[Floats], floor: float) -> Floats:
    """About zero. From rows that have every signal, unless those are too few."""
    samples = np.vstack(parts)
    complete = np.isfinite(samples).all(1)
    if complete.sum() >= ENOUGH_ROWS:
        samples = samples[complete]
    known = np.isfinite(samples).astype(float)
    samples = np.nan_to_num(samples)
    squares = (samples**2).T @ known + 1e-12
    correlation = samples.T @ samples / np.sqrt(squares * squares.T)
    spread = np.sqrt(squares.diagonal() / np.maximum(known.sum(0), 1))
    # Pairs taken from different rows need not fit together.
    values, vectors = np.linalg.eigh(correlation)
    correlation = (vectors * np.maximum(values, max(-values.min(), 0.0))) @ vectors.T
    covariance: Floats = correlation * np.outer(spread, spread) + floor**2 * np.eye(len(spread))
    return covariance
