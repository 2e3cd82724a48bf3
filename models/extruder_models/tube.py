"""A tube's weight and bore, from the continuity of mass between the die and the laser."""

import math


def mass_flow_kg_h(flow_cm3_min: float, melt_density_g_cm3: float) -> float:
    return flow_cm3_min * melt_density_g_cm3 * 0.06


def volume_flow_cm3_min(flow_kg_h: float, melt_density_g_cm3: float) -> float:
    return flow_kg_h / 0.06 / melt_density_g_cm3


def weight_g_m(flow_kg_h: float, line_speed_m_min: float) -> float:
    return flow_kg_h / 0.06 / line_speed_m_min


def line_speed_for_m_min(flow_kg_h: float, weight_g_m: float) -> float:
    return flow_kg_h / 0.06 / weight_g_m


def inner_diameter_mm(
    outer_diameter_mm: float, weight_g_m: float, solid_density_g_cm3: float
) -> float | None:
    """None where even a solid rod of that diameter would weigh less."""
    # g/m over g/cm³ is mm².
    square = outer_diameter_mm**2 - 4 / math.pi * weight_g_m / solid_density_g_cm3
    return math.sqrt(square) if square > 0 else None


def tube_weight_g_m(
    outer_diameter_mm: float, inner_diameter_mm: float, solid_density_g_cm3: float
) -> float:
    return math.pi / 4 * (outer_diameter_mm**2 - inner_diameter_mm**2) * solid_density_g_cm3


def bore_and_wall_errors_mm(
    outer_diameter_mm: float, inner_diameter_mm: float, area_error: float, outer_error_mm: float
) -> tuple[float, float]:
    """First-order effect of independent errors in wall area (a share of it) and outer diameter."""
    # First order fails as the bore closes. There, the error is the bore that this area could open.
    inner_diameter_mm = max(inner_diameter_mm, outer_diameter_mm * math.sqrt(area_error) / 2)
    from_area = area_error * (outer_diameter_mm**2 - inner_diameter_mm**2) / (2 * inner_diameter_mm)
    from_outer = outer_error_mm * outer_diameter_mm / inner_diameter_mm
    return math.hypot(from_area, from_outer), math.hypot(from_area, from_outer - outer_error_mm) / 2
