"""What was read from a log, tag by tag."""

from dataclasses import dataclass

import numpy as np

from extruder_gateway.logs.log import Log
from extruder_gateway.logs.logged_tag import LoggedTag


@dataclass(frozen=True)
class Summary:
    """Of the valid samples only."""

    samples: int
    first: str
    last: str
    period_s: float | None
    """The median interval; None for a single sample."""
    min: float
    mean: float
    max: float


def summarise(log: Log) -> dict[str, Summary]:
    summaries = ((name, _summary(log, tag)) for name, tag in log.tags.items())
    return {name: summary for name, summary in summaries if summary}


def _summary(log: Log, tag: LoggedTag) -> Summary | None:
    values = tag.values
    is_valid = ~np.isnan(values)
    if not is_valid.any():
        return None
    time_s, values = tag.time_s[is_valid], values[is_valid]
    intervals = np.diff(np.unique(time_s))
    period_s = round(float(np.median(intervals)), 3) if len(intervals) else None
    first, last = log.iso(time_s[[0, -1]])
    # Summing shares cannot overflow, and twelve digits hide the noise of doing so.
    mean = float(f"{np.sum(values / len(values)):.12g}")
    return Summary(
        len(values), first, last, period_s, float(values.min()), mean, float(values.max())
    )
