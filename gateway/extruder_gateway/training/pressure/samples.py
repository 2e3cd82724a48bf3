"""Cleaning one signal by itself: impossible samples, spikes and short gaps."""

from enum import Enum

import numpy as np
from scipy.ndimage import binary_dilation, median_filter

from extruder_gateway.core.signals import PressureSignal, Signal
from extruder_gateway.training.pressure.recordings import Mask
from extruder_models.network import Floats

# Pressure follows a change of speed within seconds, so a longer gap may hide one.
SHORT_GAP_S = 30.0
# A tag logged less often than that is bridged from sample to sample, up to here.
SLOWEST_PERIOD_S = 120.0
# Half of what a 16-bit register holds: a small negative that wrapped, or its mean with a zero.
WRAPPED = 32_000
# A loose wire jumps by 10% of the span or more. Noise stays well under both limits.
SPIKE_SHARE = 0.05
SPIKE_TO_NOISE = 12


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


def flawed_samples(values: Floats, signal: Signal) -> dict[Flaw, Mask]:
    lowest, highest = signal.possible
    impossible = (values < lowest) | (values > highest)
    wrapped = impossible & (values > WRAPPED)
    flaws = {Flaw.MISSING: np.isnan(values), Flaw.WRAPPED: wrapped, Flaw.OUT_OF_RANGE: impossible}
    if isinstance(signal, PressureSignal):
        # Next to a wrapped value the truth is near zero, so more than that is a mean of both.
        high = values > signal.low + SPIKE_SHARE * signal.span
        flaws[Flaw.WRAPPED] = wrapped | (binary_dilation(wrapped) & high)
        flaws[Flaw.OUT_OF_RANGE] = impossible | (values > signal.high)
        sound = ~np.any(list(flaws.values()), axis=0)
        flaws[Flaw.SPIKE] = _spikes(values, sound, signal.span)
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


def _spikes(values: Floats, sound: Mask, span: float) -> Mask:
    spikes = np.zeros(len(values), bool)
    if sound.any():
        jumps = np.abs(values[sound] - median_filter(values[sound], 5, mode="mirror"))
        noise = np.quantile(jumps, 0.75)
        spikes[sound] = jumps > max(SPIKE_SHARE * span, SPIKE_TO_NOISE * noise)
    return spikes
