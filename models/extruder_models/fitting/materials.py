"""Fits the material laws to rheometer and pvT readings."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import least_squares

from extruder_models.arrays import Floats
from extruder_models.fitting.flow.runs import ORDINARY_MELT
from extruder_models.materials import Tait, TaitDomain, Viscosity, density_g_cm3, viscosity_pa_s

# Over a rheometer's few temperatures, WLF's two constants trade off almost freely. This weak pull
# towards an ordinary melt, per e-fold, settles what the readings leave open.
VISCOSITY_PULL = 1e-3
TAIT_PULL = 1e-5
USUAL_DOMAIN = TaitDomain(b1=1.0, b2=6e-4, b3=150.0, b4=4e-3)
# Readings that miss by more, as those in the melting range do, count for less.
TAIT_SCATTER = 0.002
FEWEST_PER_DOMAIN = 3
MOST_TRANSITIONS_TRIED = 60
TRANSITION_SLOPES_K_MPA = np.linspace(0.0, 0.5, 21)
# Lines that meet this near the transition mark a glass, which has no jump in volume.
GLASS_REACH_K = 15.0


def fit_viscosity(
    temperature_c: Floats, shear_rate_per_s: Floats, measured_pa_s: Floats
) -> Viscosity:
    t0 = float(round(np.median(temperature_c)))
    # Keeps WLF's pole below every reading.
    least_a2 = 1.5 * (t0 - temperature_c.min()) + 1
    usual = np.log([ORDINARY_MELT.a1 / ORDINARY_MELT.a2, ORDINARY_MELT.a2])

    def law(x: Floats) -> Viscosity:
        a2 = least_a2 + math.exp(x[3])
        return Viscosity(math.exp(x[0]), float(x[1]), t0, math.exp(x[2]) * a2, float(a2))

    def misses(x: Floats) -> Floats:
        fitted = viscosities(law(x), temperature_c, shear_rate_per_s)
        return np.concatenate([np.log(fitted / measured_pa_s), VISCOSITY_PULL * (x[2:] - usual)])

    slope, level = np.polyfit(np.log(shear_rate_per_s), np.log(measured_pa_s), 1)
    bounds = ([-np.inf, -np.inf, -12, 0], [np.inf, np.inf, math.log(0.2), math.log(500)])
    return law(least_squares(misses, [level, slope + 1, *usual], bounds=bounds).x)


def viscosities(law: Viscosity, temperature_c: Floats, shear_rate_per_s: Floats) -> Floats:
    rows = zip(temperature_c.tolist(), shear_rate_per_s.tolist(), strict=True)
    return np.array([viscosity_pa_s(law, *row) for row in rows])


def specific_volumes(law: Tait, temperature_c: Floats, pressure_bar: Floats) -> Floats:
    rows = zip(temperature_c.tolist(), pressure_bar.tolist(), strict=True)
    return np.array([1 / density_g_cm3(law, *row) for row in rows])


def fit_tait(temperature_c: Floats, pressure_bar: Floats, volume_cm3_g: Floats) -> Tait:
    """Needs readings at six temperatures or more."""
    b5, b6 = _transition(temperature_c, pressure_bar / 10, volume_cm3_g)
    molten = temperature_c > b5 + b6 * pressure_bar / 10
    melt, solid = (
        _fit_domain(b5, temperature_c[rows], pressure_bar[rows], volume_cm3_g[rows])
        for rows in (molten, ~molten)
    )
    if abs(solid.b1 - melt.b1) < GLASS_REACH_K * (melt.b2 - solid.b2):
        shift_k = (solid.b1 - melt.b1) / (melt.b2 - solid.b2)
        return Tait(_shifted(melt, shift_k), _shifted(solid, shift_k), b5 + shift_k, b6)
    return Tait(melt, solid, b5, b6)


def _transition(temperature_c: Floats, pressure_mpa: Floats, volume: Floats) -> tuple[float, float]:
    """The line in temperature and pressure that best parts the readings into two smooth sheets."""
    t, p = temperature_c - temperature_c.mean(), pressure_mpa / 100
    terms = np.column_stack([np.ones_like(t), t, p, p * p, t * p])

    def misfit(rows: NDArray[np.bool_]) -> float:
        if len(np.unique(temperature_c[rows])) < FEWEST_PER_DOMAIN:
            return math.inf
        fitted = terms[rows] @ np.linalg.lstsq(terms[rows], volume[rows])[0]
        return float(np.sum((fitted - volume[rows]) ** 2))

    trials = {}
    for b5 in np.linspace(temperature_c.min(), temperature_c.max(), MOST_TRANSITIONS_TRIED):
        for b6 in TRANSITION_SLOPES_K_MPA:
            molten = temperature_c > b5 + b6 * pressure_mpa
            trials[float(b5), float(b6)] = misfit(molten) + misfit(~molten)
    # Many lines part the readings alike. The middle one is the best guess.
    least = min(trials.values())
    best = [line for line, cost in trials.items() if cost == least]
    return best[len(best) // 2]


def _fit_domain(
    b5: float, temperature_c: Floats, pressure_bar: Floats, volume: Floats
) -> TaitDomain:
    usual = np.log([volume.mean(), USUAL_DOMAIN.b2, USUAL_DOMAIN.b3, USUAL_DOMAIN.b4])

    def misses(x: Floats) -> Floats:
        domain = TaitDomain(*np.exp(x))
        fitted = specific_volumes(Tait(domain, domain, b5, 0.0), temperature_c, pressure_bar)
        return np.concatenate([fitted / volume - 1, TAIT_PULL * (x - usual)])

    bounds = (usual - [1, 5, 3, 5], usual + np.array([1, 1.6, 6, 3]))
    fit = least_squares(misses, usual, bounds=bounds, loss="cauchy", f_scale=TAIT_SCATTER)
    return TaitDomain(*np.exp(fit.x).tolist())


def _shifted(domain: TaitDomain, shift_k: float) -> TaitDomain:
    """The same law about another transition temperature."""
    b1, b3 = domain.b1 + domain.b2 * shift_k, domain.b3 * math.exp(-domain.b4 * shift_k)
    return replace(domain, b1=b1, b3=b3)
