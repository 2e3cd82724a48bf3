"""Scores the fallback as it really runs: blank a transducer, and compare `Best` with the log."""

import math
from dataclasses import astuple, dataclass

import numpy as np
from numpy.typing import NDArray

from extruder_gateway.core.cycle import Cycle
from extruder_gateway.core.settings import LineSettings
from extruder_gateway.training.replay import frames
from extruder_models.fitting.runs import Run

# Of each period of production, the transducer works for the first part.
PERIOD_S, SIGHTED_S = 36 * 60.0, 6 * 60.0
# Idle rows are skipped, but for those that show the line starting or stopping, and
# the standstill before a warm-up.
MARGIN_BEFORE_S, MARGIN_AFTER_S = 1800.0, 300.0


@dataclass(frozen=True)
class BlindErrors:
    rows: int = 0
    estimated_rows: int = 0
    covered_rows: int = 0
    squared_error: float = 0.0
    held_rows: int = 0
    held_squared_error: float = 0.0
    rehearsed_rows: int = 0
    rehearsed_squares: float = 0.0

    def __add__(self, other: "BlindErrors") -> "BlindErrors":
        return BlindErrors(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))

    @property
    def rmse_bar(self) -> float:
        return math.sqrt(_ratio(self.squared_error, self.estimated_rows))

    @property
    def held_rmse_bar(self) -> float:
        """Of holding the last reading instead, where `Best` had a value."""
        return math.sqrt(_ratio(self.held_squared_error, self.held_rows))

    @property
    def rehearsed_bar(self) -> float:
        """What `RehearsedError` had led one to expect of the same rows."""
        return math.sqrt(_ratio(self.rehearsed_squares, self.rehearsed_rows))

    @property
    def availability(self) -> float:
        """The share of the blind time in which `Best` had a value."""
        return _ratio(self.estimated_rows, self.rows)

    @property
    def coverage(self) -> float:
        """The share of those values whose 95% interval held the truth."""
        return _ratio(self.covered_rows, self.estimated_rows)


def blind_rows(run: Run) -> NDArray[np.bool_]:
    period_s = float(np.median(np.diff(run.time_s)))
    produced_s = (np.cumsum(run.producing) - 1) * period_s
    return run.producing & (produced_s % PERIOD_S >= SIGHTED_S)


def blind_test(settings: LineSettings, run: Run) -> dict[str, BlindErrors]:
    """Each pressure that the run has, blanked in turn, with or without a model of it."""
    if run.producing.sum() < 2:
        return {}
    blind = blind_rows(run)
    return {
        name: blanked_errors(settings, run, name, blind)
        for name in settings.pressures
        if name in run.signals
        if np.isfinite(run.signals[name][blind]).any()
    }


def blanked_errors(
    settings: LineSettings, run: Run, pressure: str, blind: NDArray[np.bool_]
) -> BlindErrors:
    kept = _near_production(run)
    signals = {name: values[kept] for name, values in run.signals.items()}
    truth, blind = signals[pressure], blind[kept]
    signals[pressure] = np.where(blind, np.nan, truth)
    cycle = Cycle(settings)
    results = (cycle.step(frame).pressures[pressure] for frame in frames(run.time_s[kept], signals))
    shown = np.array(
        [(each.best.value, each.uncertainty.value, each.rehearsed_error.value) for each in results],
        dtype=float,
    )

    scored = blind & run.producing[kept] & np.isfinite(truth)
    errors = np.abs(shown[scored, 0] - truth[scored])
    sighted = np.isfinite(signals[pressure])
    held = signals[pressure][np.maximum.accumulate(np.arange(len(truth)) * sighted)]
    held_errors = (held - truth)[scored][np.isfinite(errors)]
    return BlindErrors(
        rows=len(errors),
        estimated_rows=int(np.isfinite(errors).sum()),
        covered_rows=int((errors <= shown[scored, 1]).sum()),
        squared_error=float(np.nansum(errors**2)),
        held_rows=int(np.isfinite(held_errors).sum()),
        held_squared_error=float(np.nansum(held_errors**2)),
        rehearsed_rows=int(np.isfinite(shown[scored, 2]).sum()),
        rehearsed_squares=float(np.nansum(shown[scored, 2] ** 2)),
    )


def _near_production(run: Run) -> NDArray[np.bool_]:
    producing_s = run.time_s[run.producing]
    first = np.searchsorted(producing_s, run.time_s - MARGIN_AFTER_S)
    return first < np.searchsorted(producing_s, run.time_s + MARGIN_BEFORE_S, side="right")


def _ratio(part: float, whole: float) -> float:
    return part / whole if whole else math.nan
