"""A feeder and a wall gauge, through the whole cycle."""

import pytest

from extruder_gateway.core.outputs import source_of
from extruder_gateway.core.values import Source, Status, Value
from testbed.product_line import (
    RESTART,
    demo_flow_model,
    holds_true_weight,
    play,
    rms,
    weight_error_percent,
)
from testbed.simulated_line import alarms_seen, fault, has_alarm

FEEDER, GAUGE = "feeder_throughput", "wall_thickness"
WEIGHT, WALL = "tube.WeightPerMetre", "tube.WallThickness"
SUBSTITUTE = Status.UncertainSubstituteValue
FASTER = {"at_s": 300, "screw_speed": 110, "line_speed": 12}


def test_a_feeder_follows_a_wearing_screw_and_the_estimate_stands_in_for_it():
    wear = {"kind": "screw_wear", "size": 3, "ramp_s": 2400}
    faults = [fault("bad_status", FEEDER, 2400)]
    table = play({"duration_s": 6000, "feeder": {}, "events": [wear], "faults": faults})
    error, working, lost = weight_error_percent(table), table[600:2400], table[2500:]
    assert rms(error[working.index]) < 1
    assert (working[f"{WEIGHT}:status"] == Status.Good).all()
    assert 0.85 < (working["flow.Source"] == Source.Measured).mean() < 0.98
    assert alarms_seen(working) == set()

    assert error[lost.index].rolling(60).mean().abs().max() < 2
    assert holds_true_weight(table)[600:].mean() > 0.95
    assert (table["flow.Source"][2400:] == Source.Estimated).all()
    assert (table["flow.Mass:status"][2400:] == SUBSTITUTE).all()
    assert has_alarm(lost, f"InputFailed:{FEEDER}").all()
    assert table["flow.SampleAge"].iloc[-1] == 60


@pytest.mark.parametrize(
    "scenario",
    [
        {"feeder": {"in_refill": kind, "refill_s": 60, "refill_every_s": 150}}
        for kind in ("hold", "zero", "spikes")
    ]
    + [
        {"feeder": {"update_s": 15}},
        {"feeder": {}, "tags": {FEEDER: {"whole_numbers": True, "filter_s": 30}}},
        {"feeder": {}, "faults": [fault("spikes", FEEDER, 0)]},
    ],
)
def test_refills_and_coarse_tags_raise_nothing_and_do_no_harm(scenario):
    table = play({"duration_s": 700} | scenario)[300:]
    assert alarms_seen(table) == set()
    assert (table[f"{WEIGHT}:status"] == Status.Good).all()
    assert rms(weight_error_percent(table)) < 2


@pytest.mark.parametrize("signal", [FEEDER, GAUGE])
@pytest.mark.parametrize("kind", ["zero", "frozen", "scaled", "open_loop"])
def test_an_instrument_that_fails_is_named_and_leaves_the_weight_true(signal, kind):
    fitted = {"feeder" if signal == FEEDER else "wall_gauge": {}}
    table = play({"duration_s": 620, "faults": [fault(kind, signal, 300)]} | fitted, {520: RESTART})
    assert has_alarm(table, f"InputFailed:{signal}")[450:].all()
    assert (table["flow.Mass:status"][450:] == SUBSTITUTE).all()
    assert weight_error_percent(table)[400:].abs().max() < 3


def test_a_feeder_that_works_again_is_followed_again():
    faults = [fault("scaled", FEEDER, 300, duration_s=200)]
    table = play({"duration_s": 600, "feeder": {}, "faults": faults})
    assert has_alarm(table, f"InputFailed:{FEEDER}")[480]
    assert alarms_seen(table[570:]) == set()
    assert table["flow.Mass:status"].iloc[-1] == Status.Good


@pytest.mark.parametrize(
    "change",
    [
        {"changes": [FASTER]},
        {"events": [{"kind": "blocked_die", "at_s": 300}]},
        {"events": [{"kind": "starvation", "at_s": 300, "size": 0.3}]},
    ],
)
def test_a_real_change_of_flow_is_followed_and_not_blamed_on_the_feeder(change):
    table = play({"duration_s": 700, "feeder": {}} | change)
    assert f"InputFailed:{FEEDER}" not in alarms_seen(table)
    assert abs(weight_error_percent(table)[500:].mean()) < 2.5


def test_a_feeder_needs_no_pressure_and_carries_a_model_through_the_loss_of_its_own():
    bare = play({"duration_s": 300, "feeder": {}}, pressures=())
    scenario = {"duration_s": 300, "feeder": {}, "faults": [fault("bad_status", "head", 0)]}
    blind = play(scenario, pressures=("head",), model=demo_flow_model())
    for table in (bare, blind):
        assert table[f"{WEIGHT}:status"].iloc[-1] == Status.Good
        assert rms(weight_error_percent(table)[200:]) < 2


@pytest.mark.parametrize("distance_m", [None, 2, 30])
def test_a_gauge_is_paired_with_its_piece_by_the_length_travelled(distance_m):
    changes = [{"at_s": 400, "line_speed": 12}]
    table = play(
        {"duration_s": 750, "wall_gauge": {"die_to_gauge_m": distance_m}, "changes": changes}
    )
    assert (
        table["flow.Mass"][300:]
        .astype(float)
        .div(table["true.mass_flow"][300:])
        .between(0.975, 1.025)
        .all()
    )
    assert alarms_seen(table) == set()
    last = table[-60:]
    assert last["tube.InnerDiameter"].mean() == pytest.approx(
        last["true.inner_diameter"].mean(), abs=0.04
    )


def test_a_gauge_reading_is_a_measurement_and_its_stand_in_is_not():
    scenario = {"duration_s": 200, "wall_gauge": {}, "faults": [fault("zero", GAUGE, 150)]}
    table = play(scenario)
    for time_s, source, status in ((149, Source.Measured, 0), (150, Source.Estimated, SUBSTITUTE)):
        row = {name: Value(value) for name, value in table.iloc[time_s].items()}
        assert source_of(WALL, row) == source_of("tube.InnerDiameter", row) == source
        assert source_of(WEIGHT, row) == source_of("flow.Mass", row) == Source.Estimated
        assert table[f"{WALL}:status"][time_s] == status
        assert table[WALL][time_s] == pytest.approx(table["true.wall_thickness"][time_s], rel=0.04)


def test_a_gauge_with_no_laser_still_measures_and_alarms():
    scenario = {"duration_s": 60, "wall_gauge": {}}
    table = play(scenario, without=("outer_diameter",), tolerances={"WallThickness": (1.5, 1.7)})
    assert table["flow.Mass"].isna().all()
    assert alarms_seen(table[-30:]) == {"OutOfTolerance:WallThickness"}


def test_the_gauge_takes_over_from_a_failed_feeder():
    faults = [fault("frozen", FEEDER, 200)]
    table = play({"duration_s": 500, "feeder": {}, "wall_gauge": {}, "faults": faults})[350:]
    assert alarms_seen(table) == {f"InputFailed:{FEEDER}"}
    assert (table[f"{WEIGHT}:status"] == Status.Good).all()
    assert (table["flow.SampleAge"] == 0).all()


def test_a_feeder_and_a_gauge_together_expose_a_slipping_encoder():
    faults = [fault("encoder_slip", "line_speed", 300, size=0.08)]
    table = play({"duration_s": 600, "feeder": {}, "wall_gauge": {}, "faults": faults})
    assert (table["tube.Reason"][100:300] == "").mean() > 0.97
    assert table["tube.Reason"][500:].str.contains("disagree").all()
    assert holds_true_weight(table)[500:].mean() > 0.5
