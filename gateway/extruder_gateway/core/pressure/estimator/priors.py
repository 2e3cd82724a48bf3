"""What is expected of a line before any of it is learned: physics, or a trained model."""

import math
from typing import NamedTuple

import numpy as np

from extruder_gateway.core.pressure.baseline import Baseline
from extruder_gateway.core.settings import LineSettings
from extruder_gateway.core.signals import MOTOR_CURRENT, after_screen
from extruder_models.arrays import Flags, Floats
from extruder_models.upsets import Upsets, upsets_of

# Relative spreads, from extrusion physics and the real lines that we have seen. Each triple is
# for what all pressures share, for each one alone, and for the current alone.
CHANGE = (0.025, 0.007, 0.009)
"""Over half an hour. A stiffer melt raises torque and pressure nearly in proportion."""
PLAIN = (0.06, 0.025, 0.03)
"""Between runs."""
RIPPLE = (0.004, 0.012, 0.015)
EXPONENT = (0.12, 0.02, 0.15)
"""Of the speed's exponent. Pressure barely answers a starve-fed screw, nor an idling drive."""
CURRENT_FOLLOWS = 0.8
# A tap far up the barrel strays this many times further.
UPSTREAM = 3.0
# Head pressure for one more turn of the mandrel, which opens it: the logarithm and its spread.
PER_TURN, PER_TURN_SPREAD = -0.6, 0.5
# The share of those spreads that is left within what a model was trained on.
TRAINED = 0.15
WIDE_SPEED_RANGE = 1.5
# What each start is worth, in seconds of the line's own production.
PHYSICS_WORTH_S, MODEL_WORTH_S = 600.0, 1200.0
# With one pressure, a warm-up or a loop that trims the speed teaches a wrong gain for the current.
ALONE_WORTH_S = 6 * 3600.0


class Prior(NamedTuple):
    """Covariances in the signals' own units; slopes and their covariances are relative."""

    change: Floats
    plain: Floats
    ripple: Floats
    slopes: Floats
    slope_covariances: Floats
    """Those two for the speed, then the mandrel."""
    untrained_exponent: Floats
    upsets: Upsets
    worth_s: float
    modelled: Flags
    zeros: Floats
    least: Floats
    """A smaller reading is no scale for relative changes."""


class Priors:
    def __init__(self, settings: LineSettings, baseline: Baseline) -> None:
        self._names, self._relations = baseline.names, baseline.relations
        self._after_screen = after_screen(settings.pressures)
        self._limited = [n for n, each in settings.pressures.items() if each.alarm_high is not None]
        self._is_current = np.array([name == MOTOR_CURRENT for name in self._names])
        responses = self._relations.responses if self._relations else {}
        self.modelled = np.array([name in responses for name in self._names])
        self._worth_s = MODEL_WORTH_S if responses else PHYSICS_WORTH_S
        if not responses and len(settings.pressures) == 1:
            self._worth_s = ALONE_WORTH_S
        self._places = np.ix_(*[[self._names.index(name) for name in responses]] * 2)
        self._typical = np.array([response.typical for response in responses.values()])
        effects = [responses[n].per_mandrel if n in responses else 0.0 for n in self._names]
        self._effects = np.array(effects)

    def at(self, levels: Floats, zeros: Floats, least: Floats, learned: Floats | None) -> Prior:
        """`levels` are the usual readings at the present settings, above their zeros."""
        relations = self._relations
        if relations is not None:
            learned = self._trained(np.diag(levels**2), relations.change)
        upsets = upsets_of(
            self._names, self._after_screen, self._limited, levels, self._effects, learned
        )
        change, plain, ripple = (
            self._physical(spreads, upsets) * np.outer(levels, levels)
            for spreads in (CHANGE, PLAIN, RIPPLE)
        )
        die = np.where(self._is_current, 0.0, upsets.blocked_die)
        per_turn = PER_TURN_SPREAD**2 * (np.outer(die, die) + np.diag((0.15 * die + 0.02) ** 2))
        untrained = np.array([self._physical(EXPONENT, upsets), per_turn])
        slopes = np.array([np.zeros(len(levels)), PER_TURN * die])
        known = np.zeros(slopes.shape, bool)
        if relations is not None:
            change = self._trained(change, relations.change)
            plain = self._trained(plain, relations.plain)
            ripple = self._trained(ripple, relations.ripple)
            speeds = relations.speed_rpm
            known[0] = self.modelled & (speeds.high > WIDE_SPEED_RANGE * speeds.low)
            known[1] = self.modelled & (relations.mandrel_turns is not None)
        left = np.where(known, TRAINED, 1.0)
        covariances = untrained * left[:, :, None] * left[:, None]
        slopes = np.where(known, 0.0, slopes)
        return Prior(
            change,
            plain,
            ripple,
            slopes,
            covariances,
            untrained[0],
            upsets,
            self._worth_s,
            self.modelled,
            zeros,
            least,
        )

    def _physical(self, spreads: tuple[float, float, float], upsets: Upsets) -> Floats:
        shared, alone, current = spreads
        together = shared * np.where(self._is_current, CURRENT_FOLLOWS, 1.0)
        own = np.where(self._is_current, current, alone * (1 + UPSTREAM * upsets.upstream))
        covariance: Floats = np.outer(together, together) + np.diag(own**2)
        return covariance

    def _trained(self, otherwise: Floats, matrix: list[list[float]]) -> Floats:
        covariance: Floats = otherwise * np.outer(~self.modelled, ~self.modelled)
        covariance[self._places] = np.array(matrix) * np.outer(self._typical, self._typical)
        return covariance


def settings_of(speed_rpm: float, turns: float) -> tuple[float, float]:
    return math.log(speed_rpm), turns
