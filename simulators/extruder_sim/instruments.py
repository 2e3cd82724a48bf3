"""Healthy instruments: what each would read, given the true value."""

import math
from dataclasses import dataclass, replace
from random import Random
from typing import NamedTuple

from extruder_sim.dynamics import STEP_S, approach
from extruder_sim.scenario import PlantFactors, TagTreatment
from extruder_sim.signals import PRESSURES

# An analogue input reads no higher than this share of its span.
SATURATION = 1.1
_ZERO_ERROR_PER_SPAN = 0.0006
# The PLC's scan is not locked to the screw, so the beat never aliases to a clean wave.
_BEAT_JITTER_RAD = 0.6


@dataclass(frozen=True)
class _Character:
    floor: float = 0.0
    """Electronic noise, in the signal's unit."""
    scatter: float = 0.0
    """Noise as a share of the value."""
    beat: float = 0.0
    """Amplitude of the passing flight's pulse, as a share of the value."""
    gain: float = 1.0
    lag_s: float = 0.0
    quiet_at_zero: bool = False


_CHARACTERS = {
    "screw_speed": _Character(floor=0.05, quiet_at_zero=True),
    "motor_current": _Character(scatter=0.013),
    "mandrel_turns": _Character(),
    "melt_temperature": _Character(floor=0.15, lag_s=8),
    "outer_diameter": _Character(floor=0.006, quiet_at_zero=True),
    "line_speed": _Character(scatter=0.002, gain=0.99),
    "p1": _Character(floor=1.5, scatter=0.042, beat=0.05),
    "p2": _Character(floor=1.2, scatter=0.015, beat=0.04),
    "p3": _Character(floor=0.9, beat=0.02),
    "head": _Character(floor=0.5, scatter=0.0045, beat=0.004),
    "p4": _Character(floor=0.3, scatter=0.0045, beat=0.001),
}


class Sample(NamedTuple):
    """A healthy reading in its parts, since a fault may spare some."""

    level: float
    ripple: float
    """From the process: the screw's beat and local scatter."""
    noise: float
    """From the electronics."""
    zero_error: float

    @property
    def value(self) -> float:
        return self.level + self.ripple + self.noise + self.zero_error


class Instrument:
    def __init__(self, signal: str, span: float, factors: PlantFactors, random: Random) -> None:
        usual = _CHARACTERS[signal]
        self._character = replace(
            usual,
            floor=usual.floor * factors.noise,
            scatter=usual.scatter * factors.noise,
            beat=usual.beat * factors.beat,
        )
        self._random = random
        self._zero_error = (
            random.gauss(0, _ZERO_ERROR_PER_SPAN * span) if signal in PRESSURES else 0
        )
        self._phase = random.uniform(0, math.tau)
        self._level: float | None = None

    def sample(self, true: float, rpm: float) -> Sample:
        character, gauss = self._character, self._random.gauss
        level = true * character.gain
        if character.lag_s and self._level is not None:
            level = approach(self._level, level, STEP_S / character.lag_s)
        self._level = level

        ripple = gauss(0, character.scatter) if character.scatter else 0.0
        if character.beat:
            self._phase += math.tau * rpm / 60 * STEP_S + gauss(0, _BEAT_JITTER_RAD)
            ripple = ripple + character.beat * math.sin(self._phase) if rpm else 0.0
        noise = gauss(0, character.floor) if character.floor else 0.0
        if character.quiet_at_zero and level == 0:
            noise = 0.0
        return Sample(level, level * ripple, noise, self._zero_error)


class PlcTag:
    """The PLC's filter and rounding. They come after the sensor, so they also smooth its faults."""

    def __init__(self, treatment: TagTreatment) -> None:
        self._treatment = treatment
        self._filtered: float | None = None

    def serve(self, value: float, *, frozen: bool) -> float:
        filter_s = self._treatment.filter_s
        if filter_s and self._filtered is not None:
            value = self._filtered if frozen else approach(self._filtered, value, STEP_S / filter_s)
        self._filtered = value
        return float(round(value)) if self._treatment.whole_numbers else value
