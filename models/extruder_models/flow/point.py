"""An operating point, as the flow laws take it."""

from typing import Generic, NamedTuple, TypeVar

from extruder_models.arrays import Floats
from extruder_models.materials import Viscosity, consistency

# The laws use operators only, so that one formula serves a cycle's floats and a fitter's arrays.
Number = TypeVar("Number", float, Floats)

# π·D/(60·H) for a metering channel about a twelfth of the diameter deep.
SHEAR_RATE_PER_RPM = 0.6


class OperatingPoint(NamedTuple, Generic[Number]):
    """The first five are the inputs of the tube paper's regressions, in its order."""

    speed_rpm: Number
    pressure_bar: Number
    consistency: Number
    """m(T), Pa·sⁿ"""
    n: Number
    filler_percent: Number
    temperature_c: Number
    has_viscosity: Number
    """0 where a typical melt's viscosity stands in for the material's own, else 1."""


def melt_consistency(law: Viscosity, temperature_c: float) -> float:
    """m(T), held short of the pole that the WLF law has far below melt temperatures."""
    return consistency(law, max(temperature_c, law.t0 - 0.7 * law.a2))


def shear_stress_pa(point: OperatingPoint[Number]) -> Number:
    """In the screw's channel."""
    thinned: Number = (SHEAR_RATE_PER_RPM * point.speed_rpm) ** point.n
    return point.consistency * thinned
