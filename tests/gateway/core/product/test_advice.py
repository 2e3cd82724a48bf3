import math

import pytest

from extruder_gateway.core.events import CatchWeighed, LengthMeasured, RefusedError
from extruder_gateway.core.product.advice import Wanted, advise
from tests.gateway.core.product.line import Line, settings


@pytest.mark.parametrize(
    "sizes",
    [
        {"weight_g_m": 50},
        {"outer_diameter_mm": 16, "wall_mm": 1.1944},
        {"outer_diameter_mm": 16, "inner_diameter_mm": 13.611},
        {"inner_diameter_mm": 13.611, "wall_mm": 1.1944},
        {"product": "thin"},
    ],
)
def test_the_advice_is_the_setting_that_makes_that_tube(sizes):
    advice = advise(settings(), Wanted(die="usual", line_speed_m_min=9.6, **sizes))
    assert advice.screw_speed_rpm == pytest.approx(80, rel=0.005)
    assert advice.pressure_bar == pytest.approx(150, rel=0.01)
    assert advice.doubts == ()


def test_a_product_alone_is_enough():
    advice = advise(settings(), Wanted("thick"))
    assert (advice.die, advice.screw_speed_rpm) == ("wide", 85)
    # π · 14 · 2 · 0.9 g/m, from 8.3 cm³ a turn at 0.75 g/cm³.
    assert advice.line_speed_m_min == pytest.approx(85 * 8.3 * 0.75 / 79.17, rel=0.005)


def test_advice_says_when_it_extrapolates_or_nears_the_alarm():
    doubts = advise(settings(alarm_high=200), Wanted("thin", screw_speed_rpm=190)).doubts
    assert "screw speed is outside the runs' 40 to 130 rpm" in doubts
    assert "head is above its alarm limit of 200 bar" in doubts


def test_advice_on_a_running_line_includes_what_samples_taught():
    line = Line(default_product="thin")
    line.run(100)
    before = line.sensor.advise(Wanted()).line_speed_m_min
    line.apply(LengthMeasured(10.2, 10))
    line.apply(CatchWeighed(470, 60, 0))
    factor = 1 + line.run(1)["flow.Correction"].value / 100
    assert line.sensor.advise(Wanted()).line_speed_m_min == pytest.approx(before * factor / 1.02)


@pytest.mark.parametrize(
    ("wanted", "words"),
    [
        (Wanted(weight_g_m=50), "Name the die"),
        (Wanted("thin", die="other"), "narrow, usual, wide"),
        (Wanted("other"), "no product"),
        (Wanted("soft"), "Give the weight"),
        (Wanted("thin", weight_g_m=50, wall_mm=1), "Give the weight"),
        (Wanted("thin", wall_mm=9), "No tube"),
        (Wanted("thin", weight_g_m=math.nan), "between"),
        (Wanted("thin", line_speed_m_min=39), "Even at 200 rpm"),
        (Wanted("thin", line_speed_m_min=9, screw_speed_rpm=80), "The other follows"),
    ],
)
def test_what_cannot_be_advised_is_refused_with_the_remedy(wanted, words):
    with pytest.raises(RefusedError, match=words):
        advise(settings(), wanted)
