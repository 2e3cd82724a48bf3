import copy
import math

import pytest

from extruder_gateway.core.actions import (
    CatchWeighed,
    InnerDiameterMeasured,
    LengthMeasured,
    LengthWeighed,
    ProductSelected,
    RefusedError,
    SampleUndone,
    UnconfirmedError,
    WallMeasured,
)
from extruder_gateway.core.signals import Signal
from extruder_gateway.core.values import Status, Value
from tests.gateway.core.product.line import FAILED, INPUTS, Line
from tests.models.flow.screws import known_runs, model_of

WEIGHT, FEEDER = "tube.WeightPerMetre", "feeder_throughput"


@pytest.fixture
def line():
    line = Line()
    line.run(200)
    return line


def weight(line):
    return line.run(1)[WEIGHT].value


def test_a_sample_corrects_part_of_its_error_and_leaves_a_record(line):
    before = weight(line)
    sample = line.apply(LengthWeighed(2, 2 * before * 0.982, 30)).sample
    assert weight(line) == pytest.approx(before * 0.994)
    assert line.run(1)["flow.Correction"].value == pytest.approx(-0.6)
    assert (sample.material, sample.screw_speed_rpm, sample.pressure_bar) == ("PP", 80, 150)
    assert sample.mass_flow_kg_h == pytest.approx(0.982 * sample.estimate_kg_h)
    assert sample.error_percent == pytest.approx(-1.8)
    assert sample.is_run


def test_five_samples_bring_four_percent_under_one(line):
    for _ in range(5):
        line.apply(LengthWeighed(1, 48, 30, confirmed=True))
    assert 48 < weight(line) < 48 * 1.01
    assert not line.alarms.active


def test_a_mistyped_sample_changes_nothing_until_confirmed_and_can_be_undone(line):
    before, saved = weight(line), copy.deepcopy(line.state)
    with pytest.raises(UnconfirmedError, match="from the estimate"):
        line.apply(LengthWeighed(1, 500, 30))
    assert line.state == saved
    taken = line.apply(LengthWeighed(1, 500, 30, confirmed=True))
    assert before < weight(line) < 1.09 * before
    assert line.apply(SampleUndone()).number == taken.number
    assert weight(line) == pytest.approx(before)
    with pytest.raises(RefusedError, match="no sample"):
        line.apply(SampleUndone())


def test_a_sample_meets_the_estimate_of_its_own_time(line):
    line.run(300, screw_speed=120)
    # The new tube has been at the laser for 262 s, and at the die for 300.
    for event in (LengthWeighed(1, 50, 275), LengthWeighed(1, 75, 240), CatchWeighed(480, 60, 310)):
        assert abs(line.apply(event).sample.error_percent) < 0.5


def test_a_catch_needs_no_haul_off(line):
    line.run(150, line_speed=0)
    assert line.apply(CatchWeighed(960, 120, 10)).sample.mass_flow_kg_h == pytest.approx(28.8)
    with pytest.raises(RefusedError, match="haul-off stands still"):
        line.apply(LengthWeighed(1, 50, 10))


@pytest.mark.parametrize(
    "event",
    [
        LengthWeighed(1, 50, 5000),
        LengthWeighed(1, 50, -60),
        LengthWeighed(0, 50, 0),
        CatchWeighed(math.nan, 60, 0, confirmed=True),
        CatchWeighed(480, math.inf, 0),
        LengthMeasured(10, 33, confirmed=True),
    ],
)
def test_a_senseless_sample_is_refused(line, event):
    saved = copy.deepcopy(line.state)
    with pytest.raises(RefusedError) as refusal:
        line.apply(event)
    assert not isinstance(refusal.value, UnconfirmedError)
    assert line.state == saved


def test_nothing_is_learned_from_a_suspect_transducer_or_a_changeover(line):
    line.run(60, head=Value(150.0, Status.UncertainSensorNotAccurate))
    with pytest.raises(RefusedError, match="in doubt"):
        line.apply(CatchWeighed(240, 30, 0))
    line.apply(ProductSelected("soft"))
    line.run(60, head=150)
    with pytest.raises(RefusedError, match="changeover"):
        line.apply(CatchWeighed(240, 30, 0))


def test_a_sample_on_an_estimated_pressure_or_across_a_step_is_no_run(line):
    line.run(30, screw_speed=90)
    assert not line.apply(CatchWeighed(510, 60, 0)).sample.is_run
    line.run(60, head=Value(157.0, Status.UncertainSubstituteValue))
    assert not line.apply(CatchWeighed(270, 30, 0)).sample.is_run


def test_each_material_has_its_own_correction(line):
    line.apply(CatchWeighed(470, 60, 0))
    line.apply(ProductSelected("soft"))
    assert line.run(1)["flow.Correction"].value == 0
    line.apply(ProductSelected("thin"))
    assert line.run(1)["flow.Correction"].value < -0.4


def test_a_large_correction_asks_for_a_refit_and_does_not_survive_it(line):
    line.apply(LengthMeasured(10.1, 10))
    for _ in range(4):
        line.apply(CatchWeighed(430, 60, 0, confirmed=True))
    corrected = line.run(1)["flow.Correction"].value
    assert list(line.alarms.active) == ["RefitNeeded:flow"]
    assert Line(line.state).run(1)["flow.Correction"].value == corrected

    refitted = Line(line.state, model=model_of(known_runs(("PP",), (50, 90))))
    values = refitted.run(1)
    assert values["flow.Correction"].value == 0
    assert values["tube.SpeedCorrection"].value == pytest.approx(1)
    with pytest.raises(RefusedError):
        refitted.apply(SampleUndone())


def test_a_measured_length_calibrates_line_speed_and_not_flow(line):
    before = line.run(1)
    with pytest.raises(UnconfirmedError):
        line.apply(LengthMeasured(11, 10))
    line.apply(LengthMeasured(10.2, 10))
    after = line.run(1)
    assert after[WEIGHT].value == pytest.approx(before[WEIGHT].value / 1.02)
    assert after["flow.Mass"] == before["flow.Mass"]
    assert after[f"{WEIGHT}Uncertainty"].value < before[f"{WEIGHT}Uncertainty"].value


def test_an_encoder_error_that_weighed_lengths_absorbed_is_not_corrected_twice(line):
    for _ in range(20):
        line.apply(LengthWeighed(1, 49, 30))
    line.apply(LengthMeasured(50, 49))
    values = line.run(1)
    assert values[WEIGHT].value == pytest.approx(49, abs=0.01)
    assert values["flow.Mass"].value == pytest.approx(28.8, abs=0.01)


def test_on_day_one_a_single_catch_gives_an_uncertain_output_per_revolution():
    line = Line(model=None)
    line.run(130)
    assert "6 g per revolution" in line.apply(CatchWeighed(960, 120, 0)).message
    values = line.run(60, screw_speed=100)
    assert values["flow.Mass"] == Value(pytest.approx(36), Status.Uncertain)
    assert values[WEIGHT] == Value(pytest.approx(62.5), Status.Uncertain)
    assert Line(line.state).run(1)["flow.Mass"].value == pytest.approx(28.8, rel=0.004)


def test_a_sample_that_a_new_model_dropped_counts_no_more_even_after_later_ones(line):
    dropped = line.apply(CatchWeighed(475, 60, 0)).number
    assert line.sensor.counts(dropped, "PP")
    assert not line.sensor.counts(dropped, "PE")
    assert line.sensor.undoable()[0].description == "475 g in 60 s"

    refitted = Line(line.state, model=model_of(known_runs(("PP",), (50, 90))))
    assert not refitted.sensor.undoable()
    refitted.run(100)
    later = [refitted.apply(CatchWeighed(475, 60, 0)).number for _ in range(2)]
    assert [refitted.sensor.counts(n, "PP") for n in (dropped, *later)] == [False, True, True]
    assert [step.number for step in refitted.sensor.undoable()] == later[::-1]


@pytest.mark.parametrize("changes", [{}, {"model": None}])
@pytest.mark.parametrize("mistake", range(3))
def test_undoing_one_sample_leaves_the_line_as_if_it_was_never_entered(mistake, changes):
    entries = [
        LengthWeighed(1, 58, 30, confirmed=True),
        LengthMeasured(10.5, 10, confirmed=True),
        CatchWeighed(470, 60, 0, confirmed=True),
        LengthWeighed(1, 49, 30, confirmed=True),
    ]
    line, spared = Line(**changes), Line(**changes)
    line.run(200)
    spared.run(200)
    numbers = [line.apply(entry).number for entry in entries]
    for entry in entries[:mistake] + entries[mistake + 1 :]:
        spared.apply(entry)
    assert weight(line) != pytest.approx(weight(spared))
    line.apply(SampleUndone(numbers[mistake]))
    assert weight(line) == pytest.approx(weight(spared))
    with pytest.raises(RefusedError, match="no longer counts"):
        line.apply(SampleUndone(numbers[mistake]))


# 48 g/m at 0.9 g/cm³ in 16 mm leave a bore of 13.715 mm.
@pytest.mark.parametrize(
    "event", [WallMeasured(1.1426, 30, True), InnerDiameterMeasured(13.715, 30, True)]
)
def test_a_size_measured_by_hand_counts_as_the_weight_that_it_implies(line, event):
    line.run(10, outer_diameter=15)
    assert line.apply(event).sample.error_percent == pytest.approx(-4, abs=0.2)
    assert line.run(1)["flow.Correction"].value == pytest.approx(-4 / 3, abs=0.1)


@pytest.mark.parametrize(
    "event", [WallMeasured(8.1, 0, True), InnerDiameterMeasured(16, 0, True), WallMeasured(0, 0)]
)
def test_a_size_that_cannot_be_is_refused(line, event):
    with pytest.raises(RefusedError, match=r"does not fit|must be between"):
        line.apply(event)


def test_a_size_needs_the_diameter_of_its_time(line):
    line.run(60, outer_diameter=Value(None, Status.BadNotConnected))
    with pytest.raises(RefusedError, match="no diameter"):
        line.apply(WallMeasured(1.2, 20))


def test_the_age_of_the_last_sample_runs_on_and_an_undo_restores_it(line):
    assert line.run(1)["flow.SampleAge"].value is None
    line.apply(CatchWeighed(480, 60, 0))
    assert line.run(300)["flow.SampleAge"].value == 5
    line.apply(CatchWeighed(480, 60, 0))
    assert line.run(1)["flow.SampleAge"].value == 0
    line.apply(SampleUndone())
    assert line.run(60)["flow.SampleAge"].value == 6


def test_a_feeder_overrules_samples_while_it_works_and_they_take_over_when_it_fails():
    line = Line(inputs=INPUTS | {FEEDER: Signal(FEEDER, "kg/h", 0, 100)}, model=None)
    line.run(300, feeder_throughput=30)
    overruled = line.apply(CatchWeighed(490, 60, 0))
    assert "the feeder goes on" in overruled.message
    assert not line.sensor.counts(overruled.number, "PP")
    assert line.run(1)["flow.Mass"].value == pytest.approx(30)

    line.run(120, feeder_throughput=FAILED)
    taken = line.apply(CatchWeighed(490, 60, 0))
    assert line.sensor.counts(taken.number, "PP")
    assert line.run(1)["flow.Mass"].value == pytest.approx(29.8)
    line.apply(SampleUndone())
    assert line.run(1)["flow.Mass"].value == pytest.approx(30)


def test_each_material_keeps_what_the_feeder_taught():
    line = Line(inputs=INPUTS | {FEEDER: Signal(FEEDER, "kg/h", 0, 100)}, model=None)
    line.run(300, feeder_throughput=30)
    line.apply(ProductSelected("soft"))
    assert line.run(300, feeder_throughput=38)["flow.Mass"] == Value(pytest.approx(38))
    line.apply(ProductSelected("thin"))
    assert line.run(1, feeder_throughput=FAILED)["flow.Mass"].value == pytest.approx(30)
