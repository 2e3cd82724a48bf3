"""Expected values are from handbooks, or worked on a calculator."""

import math

import pytest

from extruder_models.materials import (
    Densities,
    Material,
    Tait,
    TaitDomain,
    Viscosity,
    consistency,
    density_g_cm3,
    viscosity_pa_s,
)

PP_VISCOSITY = Viscosity(m0=5500, n=0.38, t0=220, a1=3.6, a2=300)
PP_TAIT = Tait(
    TaitDomain(1.285, 9e-4, 85, 0.0048), TaitDomain(1.172, 5.2e-4, 160, 0.0045), 150, 0.15
)


def test_wlf_with_the_universal_constants_loses_11_5_decades_in_100_k():
    universal = Viscosity(m0=1e12, n=1, t0=0, a1=17.44 * math.log(10), a2=51.6)
    assert math.log10(consistency(universal, 100) / 1e12) == pytest.approx(-11.504, abs=1e-3)


def test_power_law_viscosity():
    # 5500 · exp(−3.6 · 20/320) · 100^−0.62
    assert viscosity_pa_s(PP_VISCOSITY, 240, 100) == pytest.approx(252.72, abs=0.01)


@pytest.mark.parametrize(
    ("temperature_c", "pressure_bar", "expected"),
    [(220, 0, 0.742), (23, 0, 0.904), (220, 500, 0.784)],
)
def test_tait_density_of_polypropylene(temperature_c, pressure_bar, expected):
    assert density_g_cm3(PP_TAIT, temperature_c, pressure_bar) == pytest.approx(expected, abs=6e-4)


def test_pressure_freezes_a_melt_just_above_its_transition():
    assert density_g_cm3(PP_TAIT, 155, 400) > 1.1 * density_g_cm3(PP_TAIT, 155, 0)


@pytest.mark.parametrize("density", [PP_TAIT, Densities(0.742, 0.904)])
def test_a_material_has_two_densities_however_they_were_given(density):
    material = Material(density)
    assert material.melt_density_g_cm3(220) == pytest.approx(0.742, abs=5e-4)
    assert material.solid_density_g_cm3 == pytest.approx(0.904, abs=5e-4)
