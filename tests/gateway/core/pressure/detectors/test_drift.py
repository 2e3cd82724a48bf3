import pytest

from extruder_gateway.core.health import Fault
from extruder_gateway.core.pressure.detectors.drift import Drift
from extruder_gateway.core.pressure.estimate import Comparison
from tests.gateway.core.pressure.detectors.views import Bench

HIGH = Comparison(
    at_odds=True,
    gap=15.0,
    share=0.1,
    stood_still=False,
    rivals=(),
    agreed_s_ago=400.0,
    fell_by=0.0,
    likely=150.0,
    highest=165.0,
)
AGREES = HIGH._replace(at_odds=False, gap=0.0, share=0.0)


@pytest.mark.parametrize(
    ("comparison", "words"),
    [
        (HIGH, "15 bar (10%) above"),
        (HIGH._replace(gap=-15.0, share=-0.1), "loss of fill"),
        (HIGH._replace(stood_still=True), "has not followed"),
        (HIGH._replace(rivals=("p3",)), "Cannot tell whether this, p3"),
    ],
)
def test_a_lasting_disagreement_is_doubted_in_words(comparison, words):
    bench = Bench(Drift()).run(60, 165.0, comparison=comparison)
    assert (bench.faults, words in bench.reason) == ({Fault.AT_ODDS}, True)


def test_the_fault_dates_from_the_last_agreement():
    bench = Bench(Drift()).run(60, 165.0, comparison=HIGH)
    assert bench.diagnosis.began_s() <= bench.now_s - HIGH.agreed_s_ago


def test_upsets_that_pass_along_the_barrel_are_not_added_up():
    bench = Bench(Drift())
    for _ in range(5):
        bench.run(30, 165.0, comparison=HIGH).run(5, 150.0, comparison=AGREES)
    assert bench.ever == set()


@pytest.mark.parametrize("coarse", [{"resolution": 10.0}, {"speed_step": 0.2}])
def test_a_gap_near_the_resolution_of_a_tag_is_no_evidence(coarse):
    assert Bench(Drift(), **coarse).run(300, 165.0, comparison=HIGH).ever == set()


def test_only_agreement_ends_the_doubt():
    bench = Bench(Drift()).run(60, 165.0, comparison=HIGH)
    assert bench.run(600, 165.0, comparison=None).faults == {Fault.AT_ODDS}
    assert bench.run(65, 150.0, comparison=AGREES).faults == set()
