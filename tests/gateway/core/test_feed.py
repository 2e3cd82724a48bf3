"""Loss of feed, through the whole cycle."""

from dataclasses import replace

import pytest

from extruder_gateway.config.gateway import load_config
from extruder_gateway.config.settings import bare_settings
from extruder_gateway.core.actions import MaterialChanged
from extruder_gateway.core.cycle import Cycle
from extruder_gateway.core.frame import Frame
from extruder_gateway.core.values import Status
from extruder_gateway.logs.options import ReadOptions
from extruder_gateway.training.pressure.recordings import read_recording
from extruder_gateway.training.replay import frames
from extruder_sim.scenario import Scenario
from testbed.product_line import (
    RESTART,
    demo_flow_model,
    line_for,
    play,
    total_error_percent,
    weight_error_percent,
)
from testbed.simulated_line import alarms_seen, fault, first_s, has_alarm

TOLERANCES = {"WeightPerMetre": (47, 55), "OuterDiameter": (15.8, 16.2)}
LONE_PRESSURE = {"pressures": ("head",), "without": ("motor_current",)}


def starved(size=0.97, at_s=150, lasts_s=None, **scenario):
    events = [{"kind": "starvation", "at_s": at_s, "size": size, "duration_s": lasts_s}]
    return {"duration_s": 330, "events": events} | scenario


def modelled(scenario, events_at=None, **line):
    return play(scenario, events_at, model=demo_flow_model(), **line)


def test_an_empty_hopper_is_named_and_nothing_is_counted_that_was_not_made():
    table = modelled(starved(at_s=400, seed=32, duration_s=1500), tolerances=TOLERANCES)
    assert (table["tube.WeightPerMetre:status"][60:400] == Status.Good).all()
    assert alarms_seen(table[:400]) == set()
    assert has_alarm(table, "FeedLost")[430:].all()
    assert table["flow.Mass"][480:].max() < 2
    assert abs(total_error_percent(table)) < 5
    assert table["tube.WeightPerMetre"][500:].isna().all()
    assert has_alarm(table, "OutOfTolerance:WeightPerMetre")[480:].all()


@pytest.mark.parametrize(
    ("scenario", "line"),
    [
        ({}, {"pressures": ("head",)}),
        ({}, {"pressures": ("p1", "p2", "p3", "head", "p4")}),
        ({}, {"without": ("motor_current",)}),
        ({"plant": {"idle_current": 4}}, {}),
        ({"faults": [fault("open_loop", "head", 100)]}, {"pressures": ("head",)}),
        ({"faults": [fault("plugged_port", "head", 100)]}, {}),
        ({"changes": [{"at_s": 140, "screw_speed": 110}]}, {}),
        ({"feeder": {}}, {}),
        ({}, LONE_PRESSURE),
    ],
)
def test_it_is_found_with_whatever_signals_are_left(scenario, line):
    table = modelled(starved(**scenario), **line)
    assert has_alarm(table, "FeedLost")[230:].all()
    assert not (table["flow.Mass"][240:].astype(float) > 3).any()


def test_tube_that_was_made_before_the_loss_showed_is_not_good():
    table = modelled(starved())
    assert weight_error_percent(table)[table["tube.WeightPerMetre:status"] == 0].abs().max() < 4


def test_a_thin_tube_stands_in_for_a_current_that_shows_nothing():
    table = modelled(starved(0.6, at_s=600, duration_s=850), **LONE_PRESSURE)[-100:]
    assert has_alarm(table, "FeedLost").all()
    assert table["flow.Mass"].mean() == pytest.approx(table["true.mass_flow"].mean(), rel=0.25)


def test_tube_that_a_clog_and_its_screen_change_made_thin_is_no_loss_of_feed():
    events = [
        {"kind": "screen_clog", "size": 4, "ramp_s": 100},
        {"kind": "screen_change", "at_s": 750},
    ]
    table = play({"profile": "pvc-tube-60", "duration_s": 900, "events": events})
    assert table["head.Best"].iloc[-1] < 0.77 * table["head.Best"][740]
    assert "FeedLost" not in alarms_seen(table)


def test_a_lone_pressure_that_collapses_gives_no_flow_until_the_laser_blames_it():
    dead = {"duration_s": 330, "faults": [fault("dead_bridge", "head", 150)]}
    with_laser = modelled(dead, **LONE_PRESSURE)
    blind = modelled(dead, pressures=("head",), without=("motor_current", "outer_diameter"))
    assert with_laser["flow.Mass"][165:270].isna().all()
    assert with_laser["flow.Mass"][290:].notna().all()
    assert blind["flow.Mass"][165:].isna().all()
    assert "FeedLost" not in alarms_seen(with_laser) | alarms_seen(blind)


def test_a_feed_that_dwindles_stays_lost_once_the_current_can_fall_no_further():
    cycle, lost = Cycle(replace(line_for(Scenario()), product=None)), []
    for time_s in range(0, 2200, 2):
        fill = 1 - 0.95 * max(time_s - 400, 0) / 1800
        amps, bar = 11 + 21 * fill, 155 * fill**0.38
        readings = {"screw_speed": 80.0, "motor_current": amps, "head": bar, "p4": 0.7 * bar}
        lost.append("FeedLost" in cycle.step(Frame(time_s, readings)).line.alarms.value)
    assert lost == sorted(lost)
    assert lost.count(True) > 300


def test_a_tube_at_the_laser_speaks_against_a_feeder_that_reads_zero():
    scenario = {
        "duration_s": 330,
        "feeder": {},
        "faults": [fault("zero", "feeder_throughput", 150)],
    }
    table = play(scenario, pressures=(), without=("motor_current",))
    assert alarms_seen(table) == {"InputFailed:feeder_throughput"}
    assert table["flow.Mass:status"].iloc[-1] == Status.UncertainSubstituteValue


def test_it_needs_no_product_and_no_model():
    scenario = starved(profile="pvc-tube-60", at_s=200)
    settings = replace(line_for(Scenario.model_validate(scenario)), product=None)
    assert 0 < first_s(has_alarm(play(scenario, settings=settings), "FeedLost"), 200) < 90


def test_a_feeder_alone_shows_it_once_no_refill_could_explain_it():
    table = play(starved(1, feeder={}), pressures=(), without=("motor_current",))
    assert 90 < first_s(has_alarm(table, "FeedLost"), 150) < 120


@pytest.mark.parametrize("event", [RESTART, MaterialChanged()])
def test_neither_a_restart_nor_an_entry_fills_the_hopper(event):
    table = modelled(starved(), {250: event})
    assert has_alarm(table, "FeedLost")[180:].all()
    assert table["flow.Mass"][230:].max() < 2


@pytest.mark.parametrize(("size", "model"), [(0.97, demo_flow_model()), (1, None)])
def test_a_hopper_that_is_empty_at_first_contact_is_found(size, model):
    table = play(starved(size, at_s=0, duration_s=60), model=model)
    assert has_alarm(table, "FeedLost")[15:].all()


def test_a_screw_that_starts_empty_counts_nothing_and_alarms_once_it_runs():
    changes = [{"at_s": 100, "screw_speed": 0}, {"at_s": 200, "screw_speed": 80}]
    table = modelled(starved(at_s=140, changes=changes))
    assert table["flow.Mass"][260:].max() < 4
    assert 90 < first_s(has_alarm(table, "FeedLost"), 200) < 100


def test_flow_follows_partial_starvation_down_and_back_with_no_alarm():
    table = modelled(starved(0.25, lasts_s=300, duration_s=650))
    short = table[220:450]
    assert short["flow.Mass"].mean() == pytest.approx(short["true.mass_flow"].mean(), rel=0.1)
    assert (short["flow.Mass:status"] == Status.Uncertain).all()
    assert table["flow.Mass:status"].iloc[-1] == Status.Good
    assert alarms_seen(table) == set()


@pytest.mark.parametrize(
    "scenario",
    [
        {"faults": [fault("dead_bridge", "head", 150)]},
        {"faults": [fault("dead_bridge", "head", 150), fault("dead_bridge", "p4", 250)]},
        {"faults": [fault("scaled", "motor_current", 150, size=-0.5)]},
        {"events": [{"kind": "screen_change", "at_s": 150, "size": 0.9}]},
        {"changes": [{"at_s": 150, "screw_speed": 20, "mandrel_turns": 4.46}]},
        {"feeder": {}, "faults": [fault("zero", "feeder_throughput", 150)]},
        {"start": {"standstill": True}},
    ],
)
def test_a_fed_screw_is_not_called_empty(scenario):
    assert "FeedLost" not in alarms_seen(modelled({"duration_s": 330} | scenario))


def test_a_product_that_needs_far_less_load_is_accepted_in_the_end():
    cycle = Cycle(replace(line_for(Scenario(), without=("mandrel_turns",)), product=None))

    def lost_after(start_s, seconds, amps, bar):
        for time_s in range(start_s, start_s + seconds, 5):
            readings = {"screw_speed": 80.0, "motor_current": amps, "head": bar, "p4": 0.7 * bar}
            result = cycle.step(Frame(time_s, readings))
        return "FeedLost" in result.line.alarms.value

    assert not lost_after(0, 300, 40.0, 300.0)
    cycle.apply(MaterialChanged())
    assert lost_after(300, 300, 20.0, 80.0)
    assert not lost_after(600, 1700, 20.0, 80.0)


@pytest.mark.parametrize(
    ("log", "rows", "losses"),
    [
        ("recyplast/pp30_33__pp40_33__pp89_33_.csv", slice(1700, 6900), [(5605, 5745)]),
        ("recyplast/recyplast_2024-07-16.csv", slice(1300, 5000), []),
        ("liveline/machine-1.csv", slice(7500, 12500), []),
    ],
)
def test_real_production_alarms_only_where_the_feed_was_lost(shared, log, rows, losses):
    config = load_config((shared / log).with_name("line.yaml"))
    name = config.pick_line(None)
    recording = read_recording(shared / log, config.lines[name], ReadOptions())
    cycle = Cycle(bare_settings(config, name))
    played = list(enumerate(frames(recording.time_s, recording.signals)))[rows]
    lost = [row for row, frame in played if "FeedLost" in cycle.step(frame).line.alarms.value]
    assert all(any(first < row < last for first, last in losses) for row in lost)
    assert len(lost) >= 90 * len(losses)
