"""The simulated materials. PP has handbook values; the others are illustrative."""

from dataclasses import dataclass

from extruder_models.materials import Tait, TaitDomain, Viscosity


@dataclass(frozen=True)
class Resin:
    viscosity: Viscosity
    tait: Tait
    filler_percent: float
    solid_density_g_cm3: float
    heat_capacity_j_kg_k: float


def _pp(m0: float, n: float) -> Resin:
    tait = Tait(
        melt=TaitDomain(1.285, 0.00090, 85, 0.0048),
        solid=TaitDomain(1.172, 0.00052, 160, 0.0045),
        b5=150,
        b6=0.15,
    )
    return Resin(Viscosity(m0, n, 220, 3.6, 300), tait, 0, 0.906, 2600)


def _pvc(m0: float, n: float, filler_percent: float, density_g_cm3: float) -> Resin:
    b1 = 1.014 / density_g_cm3
    tait = Tait(
        melt=TaitDomain(b1, 0.00062 * b1, 170, 0.0045),
        solid=TaitDomain(b1, 0.00040 * b1, 220, 0.0030),
        b5=60,
        b6=0.15,
    )
    return Resin(Viscosity(m0, n, 160, 7, 230), tait, filler_percent, density_g_cm3, 1600)


RESINS = {
    "PP": _pp(5500, 0.38),
    "PP-stiff": _pp(7400, 0.36),
    "PVC-A": _pvc(22000, 0.32, 8, 1.28),
    "PVC-B": _pvc(13000, 0.37, 18, 1.34),
    "PVC-C": _pvc(12000, 0.38, 32, 1.46),
    "PVC-D": _pvc(27000, 0.31, 15, 1.33),
}
