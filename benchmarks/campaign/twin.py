"""Could a missed overpressure have been seen? Compares its readings with a safe shift's."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.campaign.cache import simulated
from benchmarks.campaign.shifts import Shift

_RAISE_PRESSURE = ("screen_clog", "blocked_die", "cold_start", "material_change")
_LEVEL_WINDOW_S = 10
_SCATTER_WINDOW_S = 120
# Readings count as the same within one standard deviation of their noise, and this much scatter.
_SAME_LEVEL = 1.0
_SAME_SCATTER = 1.5
# The noise of a signal that has none, as a share of its span.
_LEAST_NOISE = 1e-5
# The standard deviation of rounding to whole numbers.
_ROUNDING_NOISE = 12**-0.5


@dataclass(frozen=True)
class Twin:
    """The same shift, lot and noise, without the upsets and the faults of the missed pressure."""

    safe: bool
    levels: dict[str, float]
    """The largest difference of ten-second means, in standard deviations of the twin's noise."""
    scatters: dict[str, float]
    """The scatter from second to second over the twin's, in the last two minutes."""

    @property
    def invisible(self) -> bool:
        return (
            self.safe
            and max(self.levels.values()) < _SAME_LEVEL
            and all(1 / _SAME_SCATTER < ratio < _SAME_SCATTER for ratio in self.scatters.values())
        )

    def __str__(self) -> str:
        if not self.safe:
            return "no safe twin"
        levels = sorted(self.levels.items(), key=lambda item: -item[1])[:3]
        name, ratio = max(self.scatters.items(), key=lambda item: abs(np.log(item[1])))
        return (
            f"{'INVISIBLE' if self.invisible else 'differs from its twin'}: "
            f"{', '.join(f'{signal} {level:.1f}σ' for signal, level in levels)}, "
            f"{name} scatter ×{ratio:.2f}"
        )


def safe_twin(shift: Shift, pressure: str, due_s: int, folder: Path) -> Twin:
    """Compares all that was read until the alarm was due."""
    plant, scenario = shift.plant, shift.scenario
    without = {
        "events": [event for event in scenario.events if event.kind not in _RAISE_PRESSURE],
        "faults": [fault for fault in scenario.faults if fault.signal != pressure],
    }
    real, twin = simulated(scenario, folder), simulated(scenario.model_copy(update=without), folder)
    levels, scatters = {}, {}
    for name in plant.signals:
        ours, theirs = real.readings[name][:due_s], twin.readings[name][:due_s]
        if (np.isnan(ours) != np.isnan(theirs)).any():
            levels[name] = np.inf
            continue
        rounded = name in scenario.tags and scenario.tags[name].whole_numbers
        least = _ROUNDING_NOISE if rounded else _LEAST_NOISE * plant.spans[name]
        ours, theirs = np.nan_to_num(ours), np.nan_to_num(theirs)
        error = (twin.readings[name] - twin.true[name])[:due_s][-_SCATTER_WINDOW_S:]
        noise = max(least, np.std(error[np.isfinite(error)]) if np.isfinite(error).any() else 0)
        means = np.convolve(ours - theirs, np.ones(_LEVEL_WINDOW_S) / _LEVEL_WINDOW_S, "valid")
        levels[name] = float(np.abs(means).max() / noise)
        scatters[name] = max(_scatter(ours), least) / max(_scatter(theirs), least)
    safe = all(twin.true[name][:due_s].max() < bar for name, bar in plant.limits_bar.items())
    return Twin(safe, levels, scatters)


def _scatter(readings: np.ndarray) -> float:
    return float(np.std(np.diff(readings[-_SCATTER_WINDOW_S:])))
