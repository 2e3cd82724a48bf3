"""Whether a label tells apart several series in one file, or only names a state of one."""

import numpy as np
import pandas as pd

from extruder_gateway.logs.column import Codes
from extruder_models.arrays import Floats

_MOST, _FEWEST_TURNS = 0.85, 10


class TimedRows:
    """The rows that have a time, by tag and then by time."""

    def __init__(self, time_s: Floats, values: Floats, tags: Codes | None) -> None:
        self._time_s, self._values = time_s, values
        self._tags = np.zeros(len(time_s), np.int8) if tags is None else tags
        order = np.lexsort((time_s, self._tags))
        self._order = order[~np.isnan(time_s)[order]]

    def run_side_by_side(self, labels: Codes) -> bool:
        """Series take turns: at the same times, or each on its own clock and at its own level."""
        is_labelled = (labels >= 0)[self._order]
        if not is_labelled.any() or is_labelled.mean() <= _MOST:
            return False
        rows = self._order if is_labelled.all() else self._order[is_labelled]
        labels, tags = labels[rows], self._tags[rows]
        counts = np.bincount(labels)
        others = len(rows) - counts.max()
        # Each of these is about the step from one row to the next.
        same_tag = tags[1:] == tags[:-1]
        is_turn = same_tag & (labels[1:] != labels[:-1])
        turns = int(is_turn.sum())
        if not 2 <= others <= 2 * turns or len(counts) > max(2, len(rows) / 2):
            return False

        steps_s = np.diff(self._time_s[rows])
        is_shared = same_tag & (steps_s == 0)
        tied = np.append(is_shared, False) | np.append(False, is_shared)
        keys = {"tag": tags[tied], "time": self._time_s[rows[tied]], "label": labels[tied]}
        shared, still = is_shared.sum(), pd.DataFrame(keys).duplicated().sum()
        if 2 * shared >= others and still <= (1 - _MOST) * shared:
            return True
        # A state that flickers does so on the log's one clock, and not in every row.
        usual_s = np.median(steps_s[same_tag], overwrite_input=True)
        on_time = np.isclose(steps_s[is_turn], usual_s, rtol=0.25).mean() > _MOST
        if others < _FEWEST_TURNS or (on_time and turns < _MOST * len(rows)):
            return False
        values = self._values[rows]
        own_steps = pd.Series(values).groupby([tags, labels]).diff().abs()
        return bool(pd.Series(np.diff(values)[is_turn]).abs().mean() > 4 * own_steps.mean())
