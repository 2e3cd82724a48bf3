"""A quick sample of the random shifts that `python -m benchmarks.campaign` runs by the thousand."""

import pytest

from testbed.campaign.drawing import draw
from testbed.campaign.playing import play
from testbed.campaign.report import figures
from testbed.campaign.running import judge_shifts

SEEDS = range(40)
# A stated limit: with no model, a line's only transducer has read low since before first contact.
NEVER_SEEN_RIGHT = [11]


@pytest.fixture(scope="module")
def verdicts(tmp_path_factory):
    shifts = [draw(seed) for seed in SEEDS]
    # Training takes longer than a shift, so the plants with long training logs are left out.
    cheap = [s for s in shifts if not s.trained or s.plant.training == "little"]
    return list(judge_shifts(cheap, tmp_path_factory.mktemp("campaign")))


def test_no_overpressure_passes_unseen_outside_the_stated_limits(verdicts):
    assert [verdict.crash for verdict in verdicts if verdict.crash] == []
    assert sum(verdict.episodes for verdict in verdicts) >= 10
    assert [verdict.shift.seed for verdict in verdicts if verdict.misses] == NEVER_SEEN_RIGHT


def test_healthy_instruments_are_neither_replaced_nor_alarmed(verdicts):
    found = figures(verdicts)
    assert found.healthy_shifts >= 5
    assert (found.replaced_readings, found.false_alarm_shifts) == (0, 0)


def test_a_clog_that_the_die_has_only_begun_to_show_counts_as_unwatched(tmp_path):
    # Head is dead, and the top of its interval stays under the limit while the truth passes it.
    shift = draw(20010)
    played = play(shift, tmp_path)
    over = played.true["head"] > 1.05 * shift.plant.limits_bar["head"]
    assert over.any()
    assert played.alarms["PressureUnmonitored:head"][over.argmax()]
