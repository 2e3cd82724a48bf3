"""One tag's samples, and what it read at times in between."""

from dataclasses import dataclass

import numpy as np

from extruder_gateway.logs.spool import SpooledArray
from extruder_models.arrays import Floats

# A tag on a schedule has this share of its intervals within a quarter of the usual one.
_REGULAR_SHARE = 0.8
_FEWEST_REGULAR_INTERVALS = 4
# One lost sample is bridged; after that the tag is missing.
_OVERDUE_PERIODS = 2.5


@dataclass(frozen=True)
class LoggedTag:
    time_s: Floats
    """Never steps back."""
    valid: SpooledArray
    """NaN where missing or invalid."""
    unit: str | None = None
    """As the file states it."""
    doubted: SpooledArray | None = None
    """The values, with those that the file only doubts. Infinite where it says "over range"."""

    @property
    def values(self) -> Floats:
        return self.valid[:]

    def at(self, time_s: Floats, hold: bool) -> Floats:
        """The latest sample at each time, unless the next is overdue. Never a later sample."""
        latest = np.searchsorted(self.time_s, time_s, side="right") - 1
        values = np.append(self.values, np.nan)[latest]
        if not hold and (period_s := self._schedule_s()):
            values[time_s - self.time_s[latest] > _OVERDUE_PERIODS * period_s] = np.nan
        return values

    def _schedule_s(self) -> float | None:
        """None for a tag that is logged on change."""
        intervals = np.diff(np.unique(self.time_s))
        if len(intervals) < _FEWEST_REGULAR_INTERVALS:
            return None
        usual = float(np.median(intervals))
        return usual if np.mean(np.abs(intervals - usual) <= usual / 4) >= _REGULAR_SHARE else None
