"""A recorded log as tags."""

import math
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager

import numpy as np
from numpy.typing import NDArray

from extruder_sim.serving.server import TagServer, Values

# A logger that is merely late, or drops one row, has not left a gap.
_OVERDUE_PERIODS = 3


class Recording:
    """Rows in order of time, with NaN for a missing reading, played from `start_s`."""

    def __init__(
        self,
        time_s: NDArray[np.float64],
        columns: Mapping[str, NDArray[np.float64]],
        start_s: float,
    ) -> None:
        self.columns = columns
        self._time_s = time_s - start_s
        steps_s = np.diff(np.unique(time_s))
        period_s = float(np.median(steps_s)) if steps_s.size else 1.0
        self._overdue_s = _OVERDUE_PERIODS * period_s
        self.end_s = float(self._time_s[-1]) + period_s
        self._nothing: Values = dict.fromkeys(columns)
        self._row = -1
        self._values = self._nothing

    def values_at(self, plant_s: float) -> Values:
        row = int(np.searchsorted(self._time_s, plant_s, side="right")) - 1
        if row < 0 or plant_s >= self.end_s or plant_s - self._time_s[row] > self._overdue_s:
            return self._nothing
        if row != self._row:
            cells = {name: float(column[row]) for name, column in self.columns.items()}
            self._values = {name: x if math.isfinite(x) else None for name, x in cells.items()}
            self._row = row
        return self._values


@asynccontextmanager
async def serve_recording(recording: Recording, port: int) -> AsyncIterator[TagServer]:
    """Listen, with the first row's values. `follow(recording.values_at, …)` sets it going."""
    tags = TagServer(port)
    await tags.init()
    folder = await tags.add_folder("Log")
    for name in recording.columns:
        await tags.add_tag(folder, name, "Played from a recorded log")
    await tags.publish(recording.values_at(0))
    async with tags.listening():
        yield tags
