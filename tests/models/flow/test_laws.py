import pytest
from hypothesis import given
from hypothesis import strategies as st

from extruder_models.fitting.flow.screw import PRIORS
from extruder_models.flow.curve import FlowCurve
from extruder_models.flow.model import FlowModel
from extruder_models.flow.paper import TadmorKlein, WallSlip
from extruder_models.flow.point import OperatingPoint
from extruder_models.flow.screw import Centre, Coefficients, SlippingScrew
from extruder_models.flow.steady import Setup
from extruder_models.materials import Densities, Material
from tests.models.flow.screws import MATERIALS, known_model, steady

POINT = OperatingPoint(30.0, 150.0, 10_000.0, 0.4, 0.0, 180.0, 1.0)
CENTRE = Centre(
    speed_rpm=30, pressure_bar=150, stress_pa=30_000, n=0.35, filler_percent=10, temperature_c=180
)


def curve(name="PP", material=None):
    return FlowCurve(known_model(), name, material or MATERIALS[name])


def test_tadmor_klein_against_a_calculator():
    # 0.44 · 25 · 30 − 100 · 150 / (1.8 · 10000 · 30^−0.6)
    law = TadmorKlein(alpha=25, beta=100)
    assert law.flow_cm3_min(POINT, None) == pytest.approx(323.587, abs=1e-3)


def test_wall_slip_against_a_calculator():
    # N′ = 30 − 0.02 · 30^1.5 = 26.714; 25·N′ − 100 · 150 / (10000 · N′^−0.6)
    law = WallSlip(alpha=25, beta=100, k=0.02, delta=1.5)
    assert law.flow_cm3_min(POINT, None) == pytest.approx(657.074, abs=1e-3)


@given(
    st.tuples(*(st.floats(mean - 3 * sd, mean + 3 * sd) for mean, sd in PRIORS.values())),
    st.floats(1, 300),
    st.floats(0, 1000),
    st.sampled_from([0.0, 1.0]),
)
def test_any_screw_law_gives_some_flow_and_less_at_more_pressure(values, rpm, bar, has_viscosity):
    law = SlippingScrew(centre=CENTRE, coefficients=Coefficients(*values), departures={})
    point = POINT._replace(speed_rpm=rpm, pressure_bar=bar, has_viscosity=has_viscosity)
    higher = point._replace(pressure_bar=bar + 50)
    assert 0 < law.flow_cm3_min(higher, None) < law.flow_cm3_min(point, None)


def test_no_flow_at_no_speed():
    assert curve().estimate(0, 100, 220).kg_h == 0
    assert curve().estimate(0.01, 1, 220).kg_h < 0.01


@given(
    st.floats(-10, 1e4),
    st.floats(-100, 1e4),
    st.floats(-300, 2000),
    st.sampled_from(list(MATERIALS)),
)
def test_any_reading_gives_a_finite_flow(rpm, bar, temperature_c, name):
    estimate = curve(name).estimate(rpm, bar, temperature_c)
    assert 0 <= estimate.kg_h < 1e5
    assert 0 < estimate.uncertainty < 20


@pytest.mark.parametrize(
    ("rpm", "bar", "temperature_c", "words"),
    [(160, 150, 220, "screw speed"), (80, 300, 220, "head"), (80, 150, 240, "melt temperature")],
)
def test_an_extrapolation_has_a_value_a_reason_and_a_wider_interval(rpm, bar, temperature_c, words):
    inside, outside = curve().estimate(80, 150, 220), curve().estimate(rpm, bar, temperature_c)
    assert (inside.in_range, inside.doubt) == (True, "")
    assert outside.kg_h > 0
    assert not outside.in_range
    assert outside.doubt.startswith(f"{words} is outside")
    assert outside.uncertainty > inside.uncertainty


def test_a_material_that_is_new_or_has_changed_is_doubted():
    assert "no runs of bare" in curve("bare").estimate(80, 150, 220).doubt
    changed = curve("PP", Material(Densities(0.9, 0.9)))
    assert "have changed" in changed.estimate(80, 150, 220).doubt


@pytest.mark.parametrize("die", ["wide", "narrow"])
def test_screw_and_die_meet_where_the_real_ones_do(die):
    state = Setup(curve(), known_model().resistance, die).steady(85)
    assert (state.pressure_bar, state.flow.kg_h) == pytest.approx(steady(85, die), rel=0.01)
    assert state.doubts == ()


def test_a_model_survives_its_file():
    text = known_model().model_dump_json()
    assert '"slip_filler":' in text
    assert FlowModel.model_validate_json(text) == known_model()
