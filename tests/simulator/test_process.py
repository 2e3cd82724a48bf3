"""The expected figures come from an independent model of the same machines."""

import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from extruder_sim.profiles import PROFILES
from extruder_sim.scenario import EventKind
from tests.simulator.runs import steps, true_means

PP_NAMES = ("p1", "p2", "p3", "head", "p4", "motor_current", "melt_temperature", "mass_flow")
PP_POINTS = [
    ("extrudex-pp", 40, 4.27, (36, 90, 105, None, 73, 25, 221, 15)),
    ("extrudex-pp", 100, 4.08, (55, 135, 170, None, 130, 34, 227, 36)),
    ("extrudex-pp", 100, 4.46, (53, 120, 130, None, 76, 34, 226, 39)),
    ("extrudex-pp", 160, 4.27, (61, 145, 165, None, 110, 39, 233, 60)),
    ("tube-line-45", 40, 4.27, (37, 97, 120, 125, 93, 25, 221, 15)),
    ("tube-line-45", 80, 4.27, (51, 125, 155, 155, 115, 32, 225, 29)),
    ("tube-line-45", 120, 4.27, (58, 140, 175, 175, 130, 36, 229, 44)),
]
TUBE_NAMES = (
    *("head", "motor_current", "melt_temperature", "volumetric_flow"),
    *("outer_diameter", "inner_diameter", "weight_per_metre"),
)
TUBE_POINTS = [
    ("PP", 20, 80, 9.6, (155, 32, 225, 660, 16.0, 13.6, 51)),
    ("PVC-A", 17, 10, 4.6, (150, 34, 175, 200, 15.2, 13.5, 52)),
    ("PVC-A", 17, 40, 18.3, (190, 50, 185, 800, 15.2, 13.4, 51)),
    ("PVC-A", 19, 40, 8.6, (120, 50, 184, 940, 17.9, 13.9, 128)),
    ("PVC-B", 18, 30, 8.9, (105, 38, 178, 630, 16.4, 13.6, 87)),
    ("PVC-C", 18, 30, 8.9, (100, 37, 178, 580, 15.9, 13.3, 88)),
    ("PVC-D", 21, 48, 6.5, (115, 59, 188, 1110, 19.6, 13.7, 207)),
]
# Percent, but kelvin for the melt; then the seconds over which it is judged.
UPSETS = [
    ({"kind": "screen_clog", "ramp_s": 0}, (5, 15, 33, 42, -5, 1, 1.5, -11), 600, 900),
    ({"kind": "starvation"}, (-70, -55, -27, -13, -13, -34, -2, -33), 300, 1500),
    ({"kind": "hopper_bridge"}, (-100, -100, -77, -67, -67, -70, -1.5, -95), 65, 70),
    ({"kind": "cold_start"}, (2, 12, 15, 16, 16, 15, -12, 0), 60, 120),
    ({"kind": "material_change", "material": "PP-stiff"}, (2, 14, 16, 17, 16, 13, 2, 0), 600, 900),
    ({"kind": "screw_wear", "ramp_s": 0}, (-1, -2, -5, -6, -6, -3, 1, -12), 600, 900),
    ({"mandrel_turns": 4.08}, (2, 6, 14, 18, 24, 0.4, 1, -4), 600, 900),
]


def assert_sane(means, names, expected):
    for name, value in zip(names, expected, strict=True):
        if value is not None:
            tolerance = (
                6 if name == "melt_temperature" else value * (0.1 if "diam" in name else 0.25)
            )
            assert means[name] == pytest.approx(value, abs=tolerance), name


def changes(from_s, to_s, profile="tube-line-45", **disturbance):
    usual = true_means(steps(to_s, profile=profile)[from_s:])
    upset = true_means(steps(to_s, profile=profile, **disturbance)[from_s:])
    percent = {name: 100 * (upset[name] / usual[name] - 1) for name in usual}
    return percent | {"melt_temperature": upset["melt_temperature"] - usual["melt_temperature"]}


@pytest.mark.parametrize(("profile", "rpm", "turns", "expected"), PP_POINTS)
def test_steady_polypropylene(profile, rpm, turns, expected):
    run = steps(60, profile=profile, start={"screw_speed": rpm, "mandrel_turns": turns})
    assert_sane(true_means(run), PP_NAMES, expected)


@pytest.mark.parametrize(("material", "die_mm", "rpm", "line_speed", "expected"), TUBE_POINTS)
def test_steady_tube(material, die_mm, rpm, line_speed, expected):
    start = {"material": material, "die_mm": die_mm, "screw_speed": rpm, "line_speed": line_speed}
    profile = "tube-line-45" if material == "PP" else "pvc-tube-60"
    assert_sane(true_means(steps(60, profile=profile, start=start)), TUBE_NAMES, expected)


@pytest.mark.parametrize(("upset", "expected", "from_s", "to_s"), UPSETS)
def test_upsets_have_the_right_signs_and_rough_sizes(upset, expected, from_s, to_s):
    key = "events" if "kind" in upset else "changes"
    found = changes(from_s, to_s, **{key: [{**upset, "at_s": 10}]})
    for name, value in zip(PP_NAMES, expected, strict=True):
        assert found[name] == pytest.approx(value, rel=0.35, abs=1), name
        assert found[name] * value >= 0, name


def test_a_blocked_die_raises_p4_more_than_head():
    found = changes(120, 180, events=[{"kind": "blocked_die"}])
    assert found["p4"] > found["head"] > 50
    assert abs(found["motor_current"]) < 5


def test_pvc_loses_output_when_cold_and_pressure_with_a_softer_compound():
    assert -10 < changes(0, 60, "pvc-tube-60", events=[{"kind": "cold_start"}])["mass_flow"] < -4
    softer = {"kind": "material_change", "material": "PVC-C"}
    found = changes(600, 900, "pvc-tube-60", events=[softer])
    assert found["head"] == pytest.approx(-28, rel=0.25)
    assert found["motor_current"] == pytest.approx(-21, rel=0.25)


def test_a_faster_haul_off_only_thins_the_tube():
    found = changes(100, 400, changes=[{"at_s": 0, "line_speed": 10.56}])
    assert found["head"] == found["mass_flow"] == 0
    assert found["weight_per_metre"] == pytest.approx(-9, abs=0.5)
    assert found["outer_diameter"] < 0 < found["inner_diameter"]


def test_the_laser_sees_the_tube_a_length_later_even_through_a_stop():
    stop = [{"at_s": 10, "line_speed": 0}, {"at_s": 100, "line_speed": 9.6}]
    usual = steps(200, changes=stop)
    starved = steps(200, changes=stop, events=[{"kind": "starvation", "at_s": 5}])
    pairs = zip(usual, starved, strict=True)
    seen_s = next(
        a.time_s for a, b in pairs if a.true["inner_diameter"] != b.true["inner_diameter"]
    )
    hauled_m = sum(step.true["line_speed"] for step in usual[5:seen_s]) / 60
    assert hauled_m == pytest.approx(6, abs=0.2)
    assert usual[90].true["weight_per_metre"] is None


def test_a_feed_loss_travels_down_the_barrel():
    run = steps(60, events=[{"kind": "hopper_bridge", "at_s": 10}])

    def fell_s(name):
        return next(step.time_s for step in run if step.true[name] < 0.7 * run[9].true[name])

    assert fell_s("p1") < fell_s("p2") < fell_s("p3") < fell_s("head")


def test_pressure_overshoots_after_speeding_up_and_bleeds_off_after_a_stop():
    plan = [{"at_s": 0, "screw_speed": 160}, {"at_s": 900, "screw_speed": 0}]
    run = steps(1020, start={"screw_speed": 40}, changes=plan)
    assert true_means(run[40:70])["head"] > 1.03 * true_means(run[800:900])["head"]
    assert run[935].true["head"] > 20
    assert run[-1].true["head"] < 2
    assert run[935].readings["motor_current"] == run[935].readings["screw_speed"] == 0


def test_a_start_from_standstill_reaches_production():
    run = steps(120, start={"standstill": True})
    assert run[0].true["screw_speed"] < 5
    assert run[0].true["outer_diameter"] == 0
    assert run[-1].true["weight_per_metre"] == pytest.approx(51, rel=0.1)


LARGEST = {"screen_clog": 100, "blocked_die": 100, "cold_start": 50, "screw_wear": 10}


@settings(max_examples=60)
@given(st.sampled_from(list(PROFILES)), st.data())
def test_any_valid_scenario_stays_finite(profile, data):
    line = PROFILES[profile]
    limits = line.spans | {"screw_speed": line.extruder.max_rpm}
    names = limits.keys() & {"screw_speed", "line_speed", "mandrel_turns"}
    set_points = st.fixed_dictionaries({name: st.floats(0, limits[name]) for name in sorted(names)})
    events = [
        {"kind": kind, "material": line.materials[-1]}
        if kind == "material_change"
        else {"kind": kind, "size": LARGEST.get(kind, 1), "ramp_s": 0}
        for kind in data.draw(st.lists(st.sampled_from(EventKind), max_size=3))
    ]
    plan = [{"at_s": 10, **data.draw(set_points)}]
    for step in steps(
        60, profile=profile, start=data.draw(set_points), changes=plan, events=events
    ):
        assert all(0 <= value < math.inf for value in step.true.values() if value is not None)
