import numpy as np
import pytest

from extruder_models.conditioning import completed, condition, regress
from extruder_models.upsets import HYPOTHESES, Cause, upsets_of

COVARIANCE = np.array([[4.0, 3.0, 1.0], [3.0, 5.0, 2.0], [1.0, 2.0, 3.0]]) * 1e-4


def textbook(target, known):
    gain = np.linalg.solve(COVARIANCE[np.ix_(known, known)], COVARIANCE[known, target])
    return gain, COVARIANCE[target, target] - gain @ COVARIANCE[known, target]


@pytest.mark.parametrize("given", [(True, True, True), (True, False, True)])
def test_one_hypothesis_gives_the_textbook_conditional_gaussian_whatever_the_target_reads(given):
    deviations = np.array([[0.01, 9.9, 0.02]])
    answers = condition(
        np.zeros((1, 3)), COVARIANCE[None, None], np.zeros((1, 1)), deviations, np.array([given])
    )
    gain, variance = textbook(1, [0, 2])
    assert answers.estimates[0, 1] == pytest.approx(gain @ [0.01, 0.02])
    assert answers.gains[0, 1] == pytest.approx([gain[0], 0, gain[1]], abs=1e-9)
    assert answers.half_widths[0, 1] == pytest.approx(1.96 * variance**0.5, rel=1e-3)


def test_the_interval_covers_a_rival_that_the_signals_cannot_rule_out():
    centres, same = np.array([[0, 0, 0], [0, 0.5, 0]]), np.array([[COVARIANCE] * 2])
    given = np.array([[True, False, True]])
    answers = condition(centres, same, np.log([[0.9, 0.1]]), np.zeros((1, 3)), given)
    assert abs(answers.estimates[0, 1]) < 0.01
    assert answers.highest[0, 1] > 0.5


def test_a_lesson_without_a_signal_leaves_its_relation_to_the_rest_alone():
    given = np.array([True, False, True])
    after = completed(np.diag([9e-4, 7.0, 1e-4]), COVARIANCE, given)
    for then, now in zip(regress(COVARIANCE, given), regress(after, given), strict=True):
        assert now[1] == pytest.approx(then[1], rel=1e-4, abs=1e-9)
    assert after[0, 0] == pytest.approx(9e-4)


def test_only_the_dies_pressure_tells_a_clog_from_a_blocked_die():
    levels = np.array([60.0, 150.0, 100.0])
    upsets = upsets_of(["barrel", "head", "die"], ["die"], ["head"], levels, np.zeros(3), None)
    screen, die = (
        next(i for i, each in enumerate(HYPOTHESES) if (each.cause, each.mean) == (cause, 0.5))
        for cause in (Cause.SCREEN, Cause.DIE)
    )
    assert upsets.means[screen, :2] == pytest.approx(upsets.means[die, :2])
    assert upsets.covariances[screen, :2, :2] == pytest.approx(upsets.covariances[die, :2, :2])
    assert upsets.means[screen, 2] < 0 < upsets.means[die, 2]
