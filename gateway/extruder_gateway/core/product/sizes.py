"""A piece's weight, bore and wall with their intervals, as estimated or as gauged."""

import math
from dataclasses import dataclass, replace

from extruder_gateway.core.product.instruments import WALL_GAUGE
from extruder_gateway.core.values import Status, Value
from extruder_models.tube import bore_and_wall_errors_mm, inner_diameter_mm, tube_weight_g_m

# 95% half-widths: a laser gauge on wet tube, a data sheet's density, and one reading of an
# ultrasonic gauge.
LASER_UNCERTAINTY_MM = 0.02
DENSITY_UNCERTAINTY = 0.005
GAUGE_UNCERTAINTY_MM = 0.02

TOO_HEAVY = "impossible geometry: the estimated weight does not fit in the outer diameter"
NO_GAUGE = "the wall gauge gives no reading, so an estimate stands in"

WithInterval = tuple[Value, Value]
"""A value, and the half-width of its interval."""


@dataclass(slots=True)
class Sizes:
    weight: WithInterval
    inner: WithInterval
    wall: WithInterval
    reason: str


def no_sizes(status: Status, reason: str) -> Sizes:
    missing = (Value(None, status),) * 2
    return Sizes(missing, missing, missing, reason)


def sizes_by_weight(
    g_m: float, error_share: float, status: Status, reason: str, outer: Value, solid_g_cm3: float
) -> Sizes:
    weight = Value(g_m, status), Value(g_m * error_share, status)
    if outer.value is None:
        return Sizes(weight, (outer, outer), (outer, outer), reason)
    outer_mm, area_error = float(outer.value), math.hypot(error_share, DENSITY_UNCERTAINTY)
    # A weight that fills the diameter, within its interval, is a rod's or a filament's.
    excess_g_m = g_m - tube_weight_g_m(outer_mm + LASER_UNCERTAINTY_MM, 0.0, solid_g_cm3)
    if excess_g_m > g_m * area_error:
        weight = _both(g_m, math.hypot(g_m * error_share, excess_g_m), Status.Uncertain)
        return replace(no_sizes(Status.BadOutOfRange, TOO_HEAVY), weight=weight)
    inner_mm = inner_diameter_mm(outer_mm, g_m, solid_g_cm3) or 0.0
    inner_error_mm, wall_error_mm = bore_and_wall_errors_mm(
        outer_mm, inner_mm, area_error, LASER_UNCERTAINTY_MM
    )
    if outer.status > status:
        status = outer.status
    inner = _both(inner_mm, min(inner_error_mm, outer_mm), status)
    wall = _both((outer_mm - inner_mm) / 2, min(wall_error_mm, outer_mm / 2), status)
    return Sizes(weight, inner, wall, reason)


def sizes_by_gauge(
    estimated: Sizes,
    outer: Value,
    wall_mm: float | None,
    pair: tuple[float, float] | None,
    *,
    doubted: bool,
) -> Sizes:
    """A reading is shown even where it is doubted, since a thin wall may be real.

    `pair` is the outer diameter and the wall of one and the same piece.
    """
    if wall_mm is None:
        inner, wall = _substitute(estimated.inner), _substitute(estimated.wall)
        return Sizes(estimated.weight, inner, wall, estimated.reason or NO_GAUGE)
    status = Status.UncertainSensorNotAccurate if doubted else Status.Good
    error_mm = math.hypot(GAUGE_UNCERTAINTY_MM, WALL_GAUGE.accuracy * wall_mm)
    inner = outer, outer
    if isinstance(outer.value, float):
        outer_mm, paired_mm = pair or (outer.value, wall_mm)
        inner = _both(
            max(outer_mm - 2 * paired_mm, 0.0),
            math.hypot(LASER_UNCERTAINTY_MM, 2 * error_mm),
            max(status, outer.status if pair else Status.Uncertain),
        )
    return Sizes(estimated.weight, inner, _both(wall_mm, error_mm, status), estimated.reason)


def _both(value: float, half_width: float, status: Status) -> WithInterval:
    return Value(value, status), Value(half_width, status)


def _substitute(size: WithInterval) -> WithInterval:
    value, half_width = size
    status = max(value.status, Status.UncertainSubstituteValue)
    return Value(value.value, status), Value(half_width.value, status)
