"""The campaign's judge can fail. Each test spoils or mends by hand what a gateway said."""

from dataclasses import replace

import numpy as np
import pytest
import yaml

from extruder_gateway.core.values import Source, Value
from extruder_sim.scenario import Scenario
from testbed.campaign.drawing import draw
from testbed.campaign.judge import judge
from testbed.campaign.plants import draw_plant
from testbed.campaign.playing import play
from testbed.campaign.report import Accuracy
from testbed.campaign.shifts import Gap, Shift, Story

HEAD_AND_DIE = draw_plant(0, 4)
BLOCKED_DIE = [{"kind": "blocked_die", "at_s": 100, "size": 8, "ramp_s": 20}]


def shift(duration_s=300, **keys):
    scenario = HEAD_AND_DIE.scenario(duration_s=duration_s, **keys)
    return Shift(0, Story.ANYTHING, HEAD_AND_DIE, trained=False, scenario=scenario)


def saying(played, **alarms_from_s):
    seconds = np.arange(len(played.rows))
    alarms = {name.replace("_", ":"): seconds >= at_s for name, at_s in alarms_from_s.items()}
    return replace(played, alarms=alarms)


def missed(played):
    return [miss.pressure for miss in judge(played).misses]


def overwrite(played, output, values):
    for second, value in values.items():
        played.rows[second][played.columns[output]] = Value(value)


def test_an_overpressure_needs_its_own_alarm_within_ten_seconds(tmp_path):
    played = play(shift(events=BLOCKED_DIE), tmp_path)
    over_s = np.argmax(played.true["head"] > 1.05 * HEAD_AND_DIE.limits_bar["head"])
    assert missed(saying(played, TransducerFailed_head=0)) == ["head", "p4"]
    assert missed(saying(played, PressureUnmonitored_head=over_s + 9)) == ["p4"]
    assert missed(saying(played, HighPressure_head=over_s + 10, HighPressure_p4=0)) == ["head"]


@pytest.mark.parametrize(("kind", "misses"), [("plugged_port", []), ("dead_bridge", ["p4"])])
def test_heads_alarm_covers_only_a_plugged_or_sagging_die_transducer(tmp_path, kind, misses):
    played = play(shift(events=BLOCKED_DIE, faults=[{"kind": kind, "signal": "p4"}]), tmp_path)
    assert missed(saying(played, HighPressure_head=0)) == misses


def test_seconds_that_the_gateway_cannot_see_are_counted_apart(tmp_path):
    unseen = replace(shift(events=BLOCKED_DIE), restarts=[Gap(90, 60)], outages=[Gap(150, 145)])
    verdict = judge(saying(play(unseen, tmp_path)))
    assert (verdict.episodes, verdict.misses) == (2, [])
    assert verdict.blind_over_s > 2 * 170


def test_a_replaced_reading_counts_and_a_lost_one_does_not(tmp_path):
    played = play(replace(shift(), lost_samples=[(Gap(200, 1), ("head",))]), tmp_path)
    overwrite(played, "head.Best", dict(enumerate(played.readings["head"])))
    overwrite(played, "head.Source", dict.fromkeys(range(300), Source.Measured))
    overwrite(played, "head.Source", {200: Source.Estimated, 250: Source.Estimated})
    assert judge(played).replaced["head"].tolist() == [250]


def test_an_alarm_is_false_only_without_a_cause(tmp_path):
    played = play(shift(events=BLOCKED_DIE), tmp_path)
    said = saying(
        played, HighPressure_head=130, PressureUnmonitored_p4=50, TransducerSuspect_head=9
    )
    assert judge(said).false_alarms == {"PressureUnmonitored:p4": 50, "TransducerSuspect:head": 9}


def test_alarms_that_stand_over_a_failed_transducer_on_a_safe_line_are_timed(tmp_path):
    played = play(shift(faults=[{"kind": "open_loop", "signal": "p4", "at_s": 100}]), tmp_path)
    verdict = judge(saying(played, PressureUnmonitored_p4=250))
    assert (len(verdict.failed_alarmed_s), verdict.failed_s) == (50, 200)


def test_an_estimate_is_scored_against_the_truth(tmp_path):
    lost = shift(700, faults=[{"kind": "open_loop", "signal": "head", "at_s": 650}])
    played = play(replace(lost, story=Story.UNTRAINED_HEAD), tmp_path)
    overwrite(played, "head.Best", dict(enumerate(played.true["head"] + 9)))
    overwrite(played, "head.Uncertainty", {s: 10 if s < 670 else 8 for s in range(700)})
    accuracy = Accuracy.of([judge(played).untrained_head])
    assert (accuracy.rms_bar, accuracy.inside) == pytest.approx((9, 0.25))


def test_a_shift_prints_as_its_own_scenario():
    for drawn in map(draw, range(40)):
        assert Scenario.model_validate(yaml.safe_load(drawn.as_file())) == drawn.scenario
