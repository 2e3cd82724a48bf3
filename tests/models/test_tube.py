"""Expected values are from pipe tables, or worked on a calculator."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from extruder_models import tube


def test_a_16_by_1_2_polypropylene_tube():
    # π · 14.8 · 1.2 = 55.795 mm², at 0.906 g/cm³.
    assert tube.tube_weight_g_m(16, 13.6, 0.906) == pytest.approx(50.550, abs=1e-3)
    assert tube.inner_diameter_mm(16, 50.550, 0.906) == pytest.approx(13.6, abs=1e-4)


def test_flow_to_weight_and_back():
    # 660 cm³/min at 0.742 g/cm³ is 489.72 g/min.
    assert tube.mass_flow_kg_h(660, 0.742) == pytest.approx(29.3832)
    assert tube.volume_flow_cm3_min(29.3832, 0.742) == pytest.approx(660)
    assert tube.weight_g_m(29.3832, 9.6) == pytest.approx(51.0125)
    assert tube.line_speed_for_m_min(29.3832, 51.0125) == pytest.approx(9.6)


def test_a_weight_beyond_a_solid_rod_has_no_bore():
    # A 10 mm rod at 1 g/cm³ weighs 78.54 g/m.
    assert tube.inner_diameter_mm(10, 78.5, 1) > 0
    assert tube.inner_diameter_mm(10, 78.6, 1) is None


@pytest.mark.parametrize(("ratio", "under_one_percent"), [(1.18, True), (1.19, False)])
def test_five_percent_in_flow_is_one_in_bore_only_for_thin_walls(ratio, under_one_percent):
    bore_error_mm, _ = tube.bore_and_wall_errors_mm(10 * ratio, 10, 0.05, 0)
    assert (bore_error_mm < 0.1) == under_one_percent


@given(st.floats(5, 200), st.floats(0.4, 0.98))
def test_propagated_errors_match_a_nudged_calculation(outer_mm, bore_share):
    inner_mm = outer_mm * bore_share
    weight = tube.tube_weight_g_m(outer_mm, inner_mm, 1.3)
    for area_error, outer_error_mm in ((1e-5, 0), (0, 1e-5)):
        nudged = tube.inner_diameter_mm(outer_mm + outer_error_mm, weight * (1 + area_error), 1.3)
        expected = abs(nudged - inner_mm), abs(outer_error_mm - (nudged - inner_mm)) / 2
        found = tube.bore_and_wall_errors_mm(outer_mm, inner_mm, area_error, outer_error_mm)
        assert found == pytest.approx(expected, rel=1e-2)
