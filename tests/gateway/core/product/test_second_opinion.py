"""Wear, through the whole cycle."""

from functools import cache

import pytest

from extruder_gateway.core.actions import CatchWeighed, DieChanged, SampleUndone
from extruder_gateway.core.values import Status
from testbed.product_line import (
    RESTART,
    demo_flow_model,
    holds_true_weight,
    play,
    weight_error_percent,
)

STATUS = "tube.WeightPerMetre:status"
QUICK_WEAR = {
    "duration_s": 1000,
    "events": [{"kind": "screw_wear", "at_s": 150, "size": 5, "ramp_s": 400}],
}


def modelled(scenario, events_at=None, **line):
    return play(scenario, events_at, model=demo_flow_model(), **line)


@cache
def true_catch():
    grams = modelled(QUICK_WEAR)["true.mass_flow"][680:800].sum() / 3.6
    return CatchWeighed(grams, 120, 0, confirmed=True)


def test_a_worn_screw_is_doubted_before_the_truth_leaves_the_interval():
    wear = {"kind": "screw_wear", "at_s": 100, "size": 6, "ramp_s": 3600}
    table = modelled({"seed": 33, "duration_s": 4000, "events": [wear]})
    assert (table[STATUS][60:500] == Status.Good).all()
    assert (table[STATUS][1500:] == Status.Uncertain).all()
    assert "the die's pressure and the laser say that less" in table["tube.Reason"].iloc[-1]
    assert holds_true_weight(table).mean() > 0.99


@pytest.mark.parametrize("line", [{"pressures": ("head",)}, {"without": ("outer_diameter",)}])
def test_fewer_witnesses_still_see_it(line):
    last = modelled(QUICK_WEAR, **line)[-100:]
    assert (last[STATUS] == Status.Uncertain).all()
    assert holds_true_weight(last).all()


def test_wear_is_seen_before_the_screen_where_a_calibrator_holds_the_diameter():
    sized = {"tags": {"outer_diameter": {"whole_numbers": True, "filter_s": 600}}}
    last = modelled(QUICK_WEAR | sized, {800: RESTART}, pressures=("head",))[-300:]
    assert last["tube.OuterDiameter"].nunique() == 1
    assert (last[STATUS] == Status.Uncertain).all()


@pytest.mark.parametrize(("before", "after"), [("PP", "PP-stiff"), ("PP-stiff", "PP")])
def test_a_melt_that_nobody_selected_is_doubted(before, after):
    change = {"kind": "material_change", "at_s": 200, "material": after}
    last = modelled({"duration_s": 900, "start": {"material": before}, "events": [change]})[-100:]
    assert (last[STATUS] == Status.Uncertain).all()
    assert holds_true_weight(last).all()


@pytest.mark.parametrize("event", [RESTART, DieChanged()])
def test_only_a_sample_ends_the_doubt(event):
    assert (modelled(QUICK_WEAR, {700: event})[STATUS][650:] == Status.Uncertain).all()


def test_a_sample_that_was_asked_for_counts_in_full_until_it_is_undone():
    table = modelled(QUICK_WEAR, {800: true_catch(), 900: SampleUndone()})
    assert (table[STATUS][850:900] == Status.Good).all()
    assert weight_error_percent(table)[850:900].abs().max() < 3
    assert (table[STATUS][950:] == Status.Uncertain).all()


@pytest.mark.parametrize(
    "scenario",
    [
        {"events": [{"kind": "cold_start", "duration_s": 500}]},
        {"events": [{"kind": "screen_clog", "at_s": 150, "ramp_s": 300}]},
        {"events": [{"kind": "screen_change", "at_s": 200}]},
        {"changes": [{"at_s": 200, "mandrel_turns": 4.46}]},
        {"changes": [{"at_s": 200, "screw_speed": 50, "line_speed": 7}]},
        {"faults": [{"kind": "dirty_laser", "signal": "outer_diameter", "ramp_s": 300}]},
    ],
)
def test_other_changes_are_not_taken_for_it(scenario):
    reasons = modelled({"duration_s": 650} | scenario)["flow.Reason"]
    assert not reasons.str.contains("weigh a sample").any()
