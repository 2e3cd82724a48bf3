"""Pairs the wall gauge's reading with the laser's, and with the melt, of the same piece."""

from collections import deque

from extruder_gateway.core.product.settings import ProductSettings
from extruder_gateway.core.product.transit import PIECES, Transit
from extruder_gateway.core.signals import WALL_THICKNESS
from extruder_gateway.core.values import Value

# Of its span. A gauge that has lost its echo reads zero.
NO_ECHO_SHARE = 0.005


class WallGauge:
    def __init__(self, settings: ProductSettings, laser_m: float) -> None:
        gauge_m = settings.die_to_wall_gauge_m or laser_m
        self.transit = Transit(max(gauge_m, laser_m))
        """To whichever of the two is further from the die."""
        self._apart_m, self._is_first = abs(gauge_m - laser_m), gauge_m < laser_m
        self._thinnest_mm = NO_ECHO_SHARE * settings.inputs[WALL_THICKNESS].span
        self._travelled_m = 0.0
        self._between: deque[tuple[float, float | None]] = deque()
        """What the first of the two read, and the length travelled by then."""

    def forget(self) -> None:
        self.transit.forget()
        self._between.clear()

    def wall_mm(self, reading: Value) -> float | None:
        mm = reading.value
        return mm if isinstance(mm, float) and mm > self._thinnest_mm else None

    def pair(
        self, length_m: float, outer_mm: float | None, wall_mm: float | None
    ) -> tuple[float, float] | None:
        """Outer diameter and wall of the latest piece that has passed both."""
        if self._apart_m:
            if self._is_first:
                wall_mm = self._delayed(length_m, wall_mm)
            else:
                outer_mm = self._delayed(length_m, outer_mm)
        if outer_mm is None or wall_mm is None or 2 * wall_mm > outer_mm:
            return None
        return outer_mm, wall_mm

    def _delayed(self, length_m: float, reading: float | None) -> float | None:
        """Until the first reading arrives, it stands in for those before it."""
        between = self._between
        self._travelled_m += length_m
        if not between and reading is None:
            return None
        if not between or self._travelled_m - between[-1][0] >= self._apart_m / PIECES:
            between.append((self._travelled_m, reading))
        passed_m = self._travelled_m - self._apart_m
        while len(between) > 1 and between[1][0] <= passed_m:
            between.popleft()
        return between[0][1]
