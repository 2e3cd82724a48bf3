"""The search finds the safe twin of a miss that no tag shows, and of no other."""

from dataclasses import replace

import numpy as np
import pytest
import yaml

from extruder_sim.scenario import Scenario
from testbed.campaign.cache import simulate
from testbed.campaign.freedoms import further_freedoms, own_freedoms
from testbed.campaign.likeness import Likeness
from testbed.campaign.plants import draw_plant
from testbed.campaign.shifts import Shift, Story
from testbed.campaign.twin import safe_twin

HEAD_ALONE, HEAD_AND_DIE = draw_plant(0, 0), draw_plant(0, 4)
END_S = 150


def shift(plant, trained=False, **keys):
    return Shift(0, Story.HIDDEN, plant, trained, plant.scenario(duration_s=END_S, **keys))


def reading_low(trained):
    """Head is 10% over its limit, and has always read 20% low."""
    plant = HEAD_ALONE
    usual_bar = simulate(plant.scenario(duration_s=END_S)).true["head"].mean()
    plant = replace(plant, limits_bar={"head": round(usual_bar / 1.1)})
    return shift(plant, trained, faults=[{"kind": "scaled", "signal": "head", "size": -0.2}])


def test_a_lone_transducer_that_always_read_low_has_a_twin_on_another_plant():
    missed = reading_low(trained=False)
    twin = safe_twin(missed, "head", END_S - 70, END_S)
    assert twin.invisible
    printed = simulate(Scenario.model_validate(yaml.safe_load(twin.as_file())))
    real = simulate(missed.scenario)
    assert printed.true["head"].max() < missed.plant.limits_bar["head"] < real.true["head"].min()
    assert printed.readings["head"] == pytest.approx(real.readings["head"], rel=0.01)


def test_a_trained_plant_differs_from_its_twin_only_by_the_lot():
    freedoms = own_freedoms(reading_low(trained=True), "head", END_S)
    assert [each.name for each in freedoms] == ["consistency", "head:scaled share"]
    assert freedoms[0].high / freedoms[0].low < 1.07


def test_a_blocked_die_that_the_die_transducer_shows_has_no_twin():
    missed = shift(
        HEAD_AND_DIE,
        events=[{"kind": "blocked_die", "at_s": 100, "size": 8, "ramp_s": 20}],
        faults=[{"kind": "plugged_port", "signal": "head", "at_s": 95}],
    )
    twin = safe_twin(missed, "head", 115, END_S)
    assert not twin.invisible
    assert "p4" in twin.tells


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ({"kind": "scaled", "size": 0.03}, "over 60 s"),
        ({"kind": "offset", "size": 8, "duration_s": 4}, "over 10 s"),
        ({"kind": "frozen"}, "scatter"),
        ({"kind": "bad_status", "duration_s": 1}, "status"),
    ],
)
def test_a_small_difference_in_one_tag_is_not_the_same_readings(fault, words):
    healthy = shift(HEAD_ALONE).scenario
    faulty = shift(HEAD_ALONE, faults=[{"signal": "head", "at_s": 60, **fault}]).scenario
    worst, second, *_ = Likeness(HEAD_ALONE, healthy).differences(simulate(faulty))
    assert (worst.tag, second.excess) == ("head", 0)
    assert worst.excess > 1
    assert words in worst.words


def test_an_unread_opening_of_the_mandrel_lowers_the_pressure_and_leaves_its_tag():
    missed = shift(
        HEAD_AND_DIE,
        changes=[{"at_s": 20, "mandrel_turns": 4.2}, {"at_s": 100, "mandrel_turns": 4.3}],
        faults=[{"kind": "scaled", "signal": "head", "at_s": 50, "size": -0.1}],
    )
    dumped = missed.scenario.model_dump()
    further_freedoms(missed, "head", END_S)[-1].apply(dumped, 0.1)
    real, opened = simulate(missed.scenario), simulate(Scenario.model_validate(dumped))
    assert opened.readings["mandrel_turns"] == pytest.approx(real.readings["mandrel_turns"])
    assert np.all(opened.true["head"][60:] < 0.97 * real.true["head"][60:])
