import numpy as np
import pytest

from extruder_models.fitting.materials import fit_tait, fit_viscosity, specific_volumes, viscosities
from extruder_models.materials import Tait, TaitDomain, Viscosity, consistency, density_g_cm3

PVC = Viscosity(m0=22_000, n=0.32, t0=160, a1=7, a2=230)
CRYSTALLINE = Tait(
    TaitDomain(1.285, 9e-4, 85, 0.0048), TaitDomain(1.172, 5.2e-4, 160, 0.0045), 150, 0.15
)
GLASSY = Tait(TaitDomain(0.792, 4.9e-4, 170, 0.0045), TaitDomain(0.792, 2e-4, 220, 0.003), 80, 0.15)


def grid(*axes):
    return [axis.ravel().astype(float) for axis in np.meshgrid(*axes)]


@pytest.mark.parametrize(("noise", "within"), [(0, 0.002), (0.02, 0.03)])
def test_a_rheometer_table_gives_its_law_back(noise, within):
    temperature_c, rate = grid([145, 160, 175], [10, 30, 100, 300, 1000])
    measured = viscosities(PVC, temperature_c, rate) * np.random.default_rng(0).normal(1, noise, 15)
    law = fit_viscosity(temperature_c, rate, measured)
    assert law.n == pytest.approx(0.32, rel=within)
    for t in (145, 170, 185):
        assert consistency(law, t) == pytest.approx(consistency(PVC, t), rel=2 * within)


def test_readings_at_one_temperature_still_give_a_melt_that_thins_when_hot():
    temperature_c, rate = grid([160], [10, 100, 1000])
    law = fit_viscosity(temperature_c, rate, viscosities(PVC, temperature_c, rate))
    assert consistency(law, 160) == pytest.approx(22_000, rel=1e-3)
    assert 0.7 < consistency(law, 170) / 22_000 < 0.9


@pytest.mark.parametrize("true", [CRYSTALLINE, GLASSY])
@pytest.mark.parametrize("pressures", [[200, 500, 1000, 1500], [0]])
def test_a_pvt_table_gives_both_densities_at_no_pressure(true, pressures):
    temperature_c, bar = grid(np.arange(35, 240, 10), pressures)
    noise = np.random.default_rng(0).normal(1, 3e-4, len(bar))
    law = fit_tait(temperature_c, bar, specific_volumes(true, temperature_c, bar) * noise)
    for t in (23, 200):
        assert density_g_cm3(law, t) == pytest.approx(density_g_cm3(true, t), rel=2e-3)
    assert law.b5 == pytest.approx(true.b5, abs=10)
