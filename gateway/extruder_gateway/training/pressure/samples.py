"""Cleaning one signal by itself: impossible samples and short gaps."""

from enum import Enum

import numpy as np
from scipy.ndimage import binary_dilation

from extruder_gateway.core.signals import PressureSignal, Signal
from extruder_models.arrays import Flags, Floats

# Pressure follows a change of speed within seconds, so a longer gap may hide one.
SHORT_GAP_S = 30.0
# A tag logged less often than that is bridged from sample to sample, up to here.
SLOWEST_PERIOD_S = 120.0
# Half of what a 16-bit register holds: a small negative that wrapped, or its mean with a zero.
WRAPPED = 32_000
# Beside a wrapped value the truth is near zero, so over this share of the span is a mean of both.
NEAR_ZERO = 0.05


class Flaw(Enum):
    """Why a sample was not used as it stood."""

    MISSING = "missing"
    WRAPPED = "wrapped round"
    OUT_OF_RANGE = "out of range"
    SPIKE = "a lone spike"
    SUSPECT = "marked as estimated or suspect"
    PINNED = "pinned near the top of its range"
    FROZEN = "frozen"
    COLLAPSED = "dead (near zero under load)"
    UNRESPONSIVE = "dead (the same reading at every speed)"
    HIGH_AT_STANDSTILL = "high at standstill"
    DISTRUSTED = "found faulty"


def flawed_samples(values: Floats, signal: Signal) -> dict[Flaw, Flags]:
    lowest, highest = signal.possible
    impossible = (values < lowest) | (values > highest)
    wrapped = impossible & (values > WRAPPED)
    flaws = {Flaw.MISSING: np.isnan(values), Flaw.WRAPPED: wrapped, Flaw.OUT_OF_RANGE: impossible}
    if isinstance(signal, PressureSignal):
        high = values > signal.low + NEAR_ZERO * signal.span
        flaws[Flaw.WRAPPED] = wrapped | (binary_dilation(wrapped) & high)
        flaws[Flaw.OUT_OF_RANGE] = impossible | (values > signal.high)
    return flaws


def mean_period_s(time_s: Floats) -> float:
    """The time that a row stands for. Rows may come in bursts, and gaps do not count."""
    steps_s = np.diff(time_s)
    if not steps_s.size:
        return 0.0
    return float(steps_s[steps_s <= max(SHORT_GAP_S, 3 * np.quantile(steps_s, 0.9))].mean())


def bridge(time_s: Floats, values: Floats) -> Floats:
    """Interpolates across short gaps, and leaves long ones."""
    known = np.flatnonzero(np.isfinite(values))
    if len(known) < 2:
        return values.copy()
    gaps_s = np.diff(time_s[known])
    period_s = np.median(gaps_s)
    longest_s = max(SHORT_GAP_S, 1.5 * period_s if period_s <= SLOWEST_PERIOD_S else 0)
    short = np.zeros(len(values), bool)
    short[known[0] : known[-1]] = np.repeat(gaps_s <= longest_s, np.diff(known))
    between = np.interp(time_s, time_s[known], values[known])
    return np.where(short & np.isnan(values), between, values)


def held(time_s: Floats, values: Floats) -> Floats:
    """Keeps the last sample until the next is due, as the service sees a slow tag."""
    known = np.flatnonzero(np.isfinite(values))
    if len(known) < 2:
        return values
    latest = known[np.maximum(np.searchsorted(known, np.arange(len(values)), side="right") - 1, 0)]
    period_s = min(np.median(np.diff(time_s[known])), SLOWEST_PERIOD_S)
    age_s = time_s - time_s[latest]
    return np.where((age_s >= 0) & (age_s < period_s), values[latest], np.nan)
