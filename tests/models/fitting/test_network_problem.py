from itertools import pairwise

import numpy as np
import pytest

from extruder_models.fitting.network_problem import NetworkProblem, as_layers


def dense_residuals(parameters, sizes, x, y):
    *hidden, last = as_layers(parameters, sizes)
    for layer in hidden:
        x = np.tanh(x @ layer[:-1] + layer[-1])
    return (x @ last[:-1] + last[-1] - y)[np.isfinite(y)]


@pytest.mark.parametrize("sizes", [(3, 10, 8, 4), (1, 5, 2), (2, 4, 3, 5, 2)])
def test_the_blocks_agree_with_the_whole_jacobian_when_targets_are_missing(sizes):
    random = np.random.default_rng(0)
    x, y = random.uniform(-1, 1, (2500, sizes[0])), random.uniform(-1, 1, (2500, sizes[-1]))
    y[random.random(y.shape) < 0.3] = np.nan
    parameters = random.normal(0, 0.5, sum((i + 1) * u for i, u in pairwise(sizes)))
    residuals = dense_residuals(parameters, sizes, x, y)
    complex_steps = parameters + 1e-20j * np.eye(parameters.size)
    slopes = np.array([dense_residuals(p, sizes, x, y).imag * 1e20 for p in complex_steps])

    problem = NetworkProblem(sizes, x, y)
    curvature, gradient = problem.normal_equations(parameters)

    assert problem.cost(parameters) == pytest.approx(residuals @ residuals, rel=1e-6)
    for ours, dense in [(curvature, slopes @ slopes.T), (gradient, slopes @ residuals)]:
        assert np.linalg.norm(ours - dense) < 1e-6 * np.linalg.norm(dense)
