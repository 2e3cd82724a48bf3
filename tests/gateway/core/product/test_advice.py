import math
from statistics import fmean

import pytest

from extruder_gateway.core.actions import CatchWeighed, LengthMeasured, RefusedError
from extruder_gateway.core.product.advice import Wanted, advise
from extruder_sim.scenario import Scenario, Start
from extruder_sim.simulation import run
from testbed.commands import command
from testbed.site import produce, tube_line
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


@pytest.mark.parametrize(
    ("wanted", "words"),
    [
        (Wanted("thin", outer_diameter_mm=25, wall_mm=0.7), "makes tubes of 16 mm, and may not"),
        (Wanted("thin", inner_diameter_mm=8, wall_mm=1.5), "may not make one of 11 mm"),
        (Wanted("thin", wall_mm=0.2), "the melt may tear"),
        (Wanted("thin", weight_g_m=120), "gap may be too narrow"),
    ],
)
def test_a_tube_far_from_the_dies_products_is_doubted(wanted, words):
    assert words in " ".join(advise(settings(), wanted).doubts)


def test_a_die_with_no_product_is_judged_by_the_tube_at_the_laser():
    wanted = Wanted("soft", material="PP", outer_diameter_mm=25, wall_mm=1)
    line = Line(products={"soft": settings().products["soft"]}, default_product="soft")
    assert "no product says what it makes" in line.sensor.advise(wanted).assumptions[-1]
    line.run(100)
    assert "this die makes tubes of 16 mm" in " ".join(line.sensor.advise(wanted).doubts)


def test_a_pressure_that_the_runs_do_not_explain_is_doubted():
    line = Line(default_product="thin")
    line.run(100)
    assert line.sensor.advise(Wanted()).doubts == ()
    line.run(100, head=180)
    (doubt,) = line.sensor.advise(Wanted()).doubts
    assert doubt.startswith("head reads 180 bar now, where the runs give 150 bar")


@pytest.mark.parametrize("turns", [3.8, 4.4])
async def test_the_simulated_line_makes_the_tube_advised_at_its_present_mandrel(make_rig, turns):
    rig = await make_rig(tube_line(untrained=True))
    asked = "advise", rig.path, "--wall", 1.5, "--line-speed", 9
    unknown = command(*asked)
    await produce(rig, 20, start={"mandrel_turns": turns})
    advice = rig.live_lines.lines["tube"].cycle.product.advise(
        Wanted(wall_mm=1.5, line_speed_m_min=9)
    )

    start = Start(mandrel_turns=turns, screw_speed=advice.screw_speed_rpm, line_speed=9)
    made = [step.true for step in run(Scenario(seed=4, duration_s=150, start=start))][-60:]
    weight_g_m, head_bar = (fmean(t[name] for t in made) for name in ("weight_per_metre", "head"))
    assert weight_g_m == pytest.approx(advice.weight_g_m, abs=advice.weight_uncertainty_g_m)
    assert head_bar == pytest.approx(advice.pressure_bar, rel=0.1)
    assert f"the mandrel is at {turns} turns, where it is now" in advice.assumptions
    assert f"Assumed: the mandrel is at {turns} turns, where it is now." in command(*asked)
    assert "Assumed: the mandrel is at 4.14 turns, the mean of the runs." in unknown
    assert "Uncertain: the mandrel's position is not known" in unknown
    assert float(unknown.partition("±")[2].split()[0]) > 2 * advice.weight_uncertainty_g_m
