import numpy as np
import pytest

from extruder_models.fitting.levenberg_marquardt import least_squares
from testbed.nist import CURVES, correct_digits


@pytest.mark.parametrize("start", [0, 1])
@pytest.mark.parametrize("name", CURVES)
def test_reaches_the_values_that_nist_certifies(shared, name, start):
    parameters, cost = correct_digits(shared / "nist-strd", name, start)
    assert parameters > 5
    assert cost > 9


def test_steps_back_from_where_the_residuals_are_not_finite():
    fit = least_squares(lambda p: np.log(p) - np.log(0.01), [10.0])
    assert fit.parameters == pytest.approx([0.01])


def test_a_parameter_without_effect_stays_where_it_started():
    fit = least_squares(lambda p: p[:1] - 3, [0.0, 7.0])
    assert fit.parameters == pytest.approx([3, 7])


def test_a_start_without_finite_residuals_is_refused():
    with pytest.raises(ValueError, match="starting point"):
        least_squares(np.log, [-1.0])
