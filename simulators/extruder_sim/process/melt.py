"""The melt's properties, as one material washes out another."""

import math
from typing import NamedTuple

from extruder_models.materials import consistency, density_g_cm3
from extruder_sim.dynamics import progress
from extruder_sim.resins import RESINS

REVOLUTIONS_TO_SCREW = 15
REVOLUTIONS_TO_DIE = 55
_WASH_IN_REVOLUTIONS = 55
# Below this a real melt stops thickening, where the power law would not.
_MIN_SHEAR_RATE_PER_S = 0.5
# A factor on the flow index leaves the viscosity as it is at this rate, which is usual in a screw.
_PIVOT_SHEAR_RATE_PER_S = 60


class Melt(NamedTuple):
    log_consistency: float
    """Blends mix on this scale."""
    n: float
    filler_percent: float
    density_g_cm3: float
    solid_density_g_cm3: float
    heat_capacity_j_kg_k: float

    def viscosity_pa_s(self, shear_rate_per_s: float) -> float:
        rate = max(shear_rate_per_s, _MIN_SHEAR_RATE_PER_S)
        return math.exp(self.log_consistency + (self.n - 1) * math.log(rate))


class MaterialStream:
    def __init__(self, material: str, lot_consistency: float, flow_index_factor: float) -> None:
        self._flow_index_factor = flow_index_factor
        self._lot_consistency = lot_consistency
        self._revolutions = 0.0
        # Each material still in the machine, with the revolution at which it entered.
        self._fed = [(material, -math.inf)]

    def feed(self, material: str, revolutions: float) -> None:
        if material != self._fed[-1][0]:
            self._fed.append((material, self._revolutions))
        self._revolutions += revolutions
        if len(self._fed) > 1 and self._share(self._fed[1][1], REVOLUTIONS_TO_DIE) == 1:
            del self._fed[0]

    def melt(self, revolutions_from_hopper: float, temperature_c: float) -> Melt:
        blend = self._pure(self._fed[0][0], temperature_c)
        for material, entered in self._fed[1:]:
            share = self._share(entered, revolutions_from_hopper)
            pairs = zip(blend, self._pure(material, temperature_c), strict=True)
            blend = Melt(*(old + share * (new - old) for old, new in pairs))
        return blend

    def _share(self, entered: float, revolutions_from_hopper: float) -> float:
        return progress(self._revolutions - entered - revolutions_from_hopper, _WASH_IN_REVOLUTIONS)

    def _pure(self, material: str, temperature_c: float) -> Melt:
        resin = RESINS[material]
        n = resin.viscosity.n * self._flow_index_factor
        pivot = math.pow(_PIVOT_SHEAR_RATE_PER_S, resin.viscosity.n - n)
        return Melt(
            math.log(self._lot_consistency * consistency(resin.viscosity, temperature_c) * pivot),
            n,
            resin.filler_percent,
            density_g_cm3(resin.tait, temperature_c),
            resin.solid_density_g_cm3,
            resin.heat_capacity_j_kg_k,
        )
