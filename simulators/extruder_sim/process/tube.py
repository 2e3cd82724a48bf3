"""The tube on its way from the die to the laser."""

import math
from collections import deque
from dataclasses import replace
from typing import NamedTuple

from extruder_sim.dynamics import STEP_S
from extruder_sim.profiles import Slit, TubeLine

# Drawn down to less than this share of the die gap, the tube tears.
_MIN_AREA_PER_GAP = 0.1
# A colder melt swells more on leaving the die.
_SWELL_PER_K = 0.0004
# Slower than this the haul-off counts as stopped, which also bounds the pieces in transit.
_MIN_SPEED_M_MIN = 0.01


class Piece(NamedTuple):
    outer_mm: float
    inner_mm: float
    weight_g_m: float


class Tube:
    def __init__(self, line: TubeLine, die_mm: float, *, threaded: bool) -> None:
        self._line = line
        self._threaded = threaded
        self._die_mm = die_mm
        self.die = Slit(
            (die_mm - line.pin_mm) / 2, math.pi * (die_mm + line.pin_mm) / 2, line.land_mm
        )
        self._hauled_m = 0.0
        # Each piece, with the length hauled when its tail left the die. None is a gap.
        self._in_transit: deque[tuple[float, Piece | None]] = deque()
        if not threaded:
            self._in_transit.append((0.0, None))

    def seen_at(self, distance_m: float | None) -> "Tube":
        """The same tube before its first step, for a gauge at the laser or elsewhere."""
        line = replace(self._line, die_to_laser_m=distance_m or self._line.die_to_laser_m)
        return Tube(line, self._die_mm, threaded=self._threaded)

    def step(
        self, mass_flow_kg_h: float, speed_m_min: float, solid_density_g_cm3: float, chill_k: float
    ) -> dict[str, float | None]:
        """Draw one second of tube, and describe what is now at the laser."""
        moving = speed_m_min >= _MIN_SPEED_M_MIN
        piece = None
        if moving:
            piece = self._draw(mass_flow_kg_h / 0.06 / speed_m_min, solid_density_g_cm3, chill_k)
        if not self._in_transit:
            self._in_transit.append((0.0, piece))
        if moving:
            self._hauled_m += speed_m_min / 60 * STEP_S
            self._in_transit.append((self._hauled_m, piece))
        while self._in_transit[0][0] < self._hauled_m - self._line.die_to_laser_m:
            self._in_transit.popleft()

        seen = self._in_transit[0][1]
        return {
            "outer_diameter": seen.outer_mm if seen else 0.0,
            "weight_per_metre": seen.weight_g_m if seen and moving else None,
            "inner_diameter": seen.inner_mm if seen else None,
            "wall_thickness": (seen.outer_mm - seen.inner_mm) / 2 if seen else None,
        }

    def _draw(self, weight_g_m: float, density_g_cm3: float, chill_k: float) -> Piece | None:
        area_mm2 = weight_g_m / density_g_cm3
        area_per_gap = area_mm2 / (self.die.gap_mm * self.die.width_mm)
        if area_per_gap < _MIN_AREA_PER_GAP:
            return None
        outer_mm = self._die_mm * self._line.undrawn_diameter_per_die * (1 + _SWELL_PER_K * chill_k)
        outer_mm *= math.pow(area_per_gap, self._line.diameter_exponent)
        rod_mm = math.sqrt(4 * area_mm2 / math.pi)
        outer_mm = max(outer_mm, rod_mm)
        return Piece(outer_mm, math.sqrt(outer_mm**2 - rod_mm**2), weight_g_m)
