"""The screw against the screen and die. Lengths are in mm, flows in mm³/s, pressures in Pa."""

import math

from scipy.optimize import brentq

from extruder_sim.process.melt import Melt
from extruder_sim.profiles import Extruder, Slit

_HELIX = math.radians(17.7)
_METERING_DIAMETERS = 12
_NEW_CLEARANCE_PER_DIAMETER = 1 / 450
_FLIGHT_WIDTH_PER_DIAMETER = 0.1
# Far above what any screw here can build against a closed die.
_MAX_PRESSURE_PA = 1e9


def resistance(slit: Slit, melt: Melt) -> float:
    """R in Δp = R·Qⁿ."""
    shear_rate_per_flow = (4 + 2 / melt.n) / (slit.width_mm * slit.gap_mm**2)
    stress = math.exp(melt.log_consistency) * math.pow(shear_rate_per_flow, melt.n)
    return 2 * slit.length_mm / slit.gap_mm * stress


def mandrel_slit(turns: float) -> Slit:
    """Closing from 4.46 to 4.08 turns raises the die pressure by about 70%."""
    return Slit(2, 100, 175 * math.exp(1.8 * (4.27 - turns)))


def wall_stress_pa(extruder: Extruder, melt: Melt, rpm: float) -> float:
    shear_rate = math.pi * extruder.diameter_mm * rpm / 60 / extruder.channel_depth_mm
    return melt.viscosity_pa_s(shear_rate) * shear_rate


def slip(stress_pa: float, filler_percent: float) -> float:
    """The share of drag flow lost to slip at the wall."""
    odds = (0.015 + 0.004 * filler_percent + 0.00018 * filler_percent**2) * (stress_pa / 25e3) ** 2
    return odds / (1 + odds)


def operating_point(
    extruder: Extruder,
    melt: Melt,
    rpm: float,
    *,
    fill: float,
    packing: float,
    clearance_factor: float,
    outlet_resistance: float,
    outlet_n: float,
) -> tuple[float, float]:
    """The head pressure at which the screw delivers what the outlet passes, and that flow."""
    diameter, width = extruder.diameter_mm, extruder.channel_width_mm
    depth = extruder.channel_depth_mm
    clearance = diameter * _NEW_CLEARANCE_PER_DIAMETER * clearance_factor
    speed = math.pi * diameter * rpm / 60
    stress = wall_stress_pa(extruder, melt, rpm)
    drag = width * (depth - clearance) * speed * math.cos(_HELIX) / 2
    drag *= 1 - slip(stress, melt.filler_percent)
    if drag * fill < 1e-3:
        return 0.0, 0.0

    length = _METERING_DIAMETERS * diameter / math.sin(_HELIX)
    back_per_pa = width * depth**3 / (12 * melt.viscosity_pa_s(speed / depth) * length)
    leak_per_pa = (math.pi * clearance**3) / (
        12 * melt.viscosity_pa_s(speed / clearance) * _FLIGHT_WIDTH_PER_DIAMETER
    )
    leak_per_pa /= _METERING_DIAMETERS
    feed_pa = extruder.feed_pressure_per_stress * stress * packing
    thinning = (1 - melt.n) / (2 * melt.n)

    def surplus(head_pa: float) -> float:
        rise = head_pa - feed_pa
        # The stress of the back flow adds to that of the drag, and thins the melt further.
        thinner = math.pow(1 + (rise * depth / (length * stress)) ** 2, thinning / 2)
        delivered = fill * (drag - rise * (back_per_pa * thinner + leak_per_pa))
        return delivered - math.pow(head_pa / outlet_resistance, 1 / outlet_n)

    head_pa: float = brentq(surplus, 0.0, _MAX_PRESSURE_PA, xtol=1.0)
    return head_pa, math.pow(head_pa / outlet_resistance, 1 / outlet_n)
