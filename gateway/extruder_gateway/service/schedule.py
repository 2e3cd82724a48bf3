"""When the next cycle is due."""

import math

PERIOD_S = 1.0


def next_due(due_s: float, started_s: float, finished_s: float) -> tuple[float, int]:
    """The next slot on the grid, and how many were skipped. Missed ones are never made up for."""
    earliest_s = max(started_s + PERIOD_S / 2, finished_s - PERIOD_S / 2)
    periods = max(math.ceil((earliest_s - due_s) / PERIOD_S), 1)
    return due_s + periods * PERIOD_S, periods - 1
