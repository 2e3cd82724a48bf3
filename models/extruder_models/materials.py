"""Material laws: power-law viscosity with WLF temperature dependence, and two-domain Tait."""

import math
from dataclasses import dataclass

# Universal for polymers in Tait's equation.
TAIT_C = 0.0894
ROOM_TEMPERATURE_C = 23.0


@dataclass(frozen=True)
class Viscosity:
    m0: float
    """Consistency at `t0`, Pa·sⁿ."""
    n: float
    t0: float
    """°C"""
    a1: float
    a2: float
    """K"""


@dataclass(frozen=True)
class TaitDomain:
    b1: float
    """cm³/g"""
    b2: float
    """cm³/(g·K)"""
    b3: float
    """MPa"""
    b4: float
    """1/K"""


@dataclass(frozen=True)
class Tait:
    melt: TaitDomain
    solid: TaitDomain
    b5: float
    """Transition temperature at no pressure, °C."""
    b6: float
    """K/MPa"""


def consistency(law: Viscosity, temperature_c: float) -> float:
    """m(T) in Pa·sⁿ, by Williams, Landel and Ferry. The minus sign makes a hotter melt thinner."""
    above_k = temperature_c - law.t0
    return law.m0 * math.exp(-law.a1 * above_k / (law.a2 + above_k))


def viscosity_pa_s(law: Viscosity, temperature_c: float, shear_rate_per_s: float) -> float:
    """The power law of Ostwald and de Waele."""
    return consistency(law, temperature_c) * math.pow(shear_rate_per_s, law.n - 1)


def density_g_cm3(law: Tait, temperature_c: float, pressure_bar: float = 0.0) -> float:
    """The two-domain Tait equation."""
    pressure_mpa = pressure_bar / 10
    above_k = temperature_c - law.b5
    domain = law.melt if above_k > law.b6 * pressure_mpa else law.solid
    bulk_mpa = domain.b3 * math.exp(-domain.b4 * above_k)
    compression = 1 - TAIT_C * math.log1p(pressure_mpa / bulk_mpa)
    return 1 / ((domain.b1 + domain.b2 * above_k) * compression)


@dataclass(frozen=True)
class Densities:
    """g/cm³, for a material with no pvT data."""

    melt: float
    solid: float


@dataclass(frozen=True)
class Material:
    density: Densities | Tait
    viscosity: Viscosity | None = None
    filler_percent: float = 0.0

    def melt_density_g_cm3(self, temperature_c: float) -> float:
        """As the melt leaves the die, at no pressure."""
        if isinstance(self.density, Densities):
            return self.density.melt
        return density_g_cm3(self.density, temperature_c)

    @property
    def solid_density_g_cm3(self) -> float:
        if isinstance(self.density, Densities):
            return self.density.solid
        return density_g_cm3(self.density, ROOM_TEMPERATURE_C)
