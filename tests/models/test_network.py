import math

import numpy as np
import pytest
from pydantic import ValidationError

from extruder_models.network import Network

SMALL = {
    "inputs": {"speed": {"centre": 100, "half_range": 60}},
    "outputs": {"head": {"centre": 150, "half_range": 50}},
    "layers": [{"weights": [[2]], "biases": [0.5]}, {"weights": [[3]], "biases": [-1]}],
}


def test_predicts_in_the_signals_own_units():
    expected = 150 + 50 * (3 * math.tanh(2 * 0.5 + 0.5) - 1)
    assert Network.model_validate(SMALL).predict(np.array([130.0])) == pytest.approx([expected])


def test_layers_that_do_not_fit_each_other_are_refused():
    layers = [SMALL["layers"][0], {"weights": [[3], [4]], "biases": [0]}]
    with pytest.raises(ValidationError, match="do not fit"):
        Network.model_validate(SMALL | {"layers": layers})


def test_networks_still_compare_after_use():
    wide = {
        "layers": [{"weights": [[2, 1]], "biases": [0, 0]}, {"weights": [[3], [1]], "biases": [0]}]
    }
    first, second = Network.model_validate(SMALL | wide), Network.model_validate(SMALL | wide)
    assert first.predict(np.array([130.0])) == second.predict(np.array([130.0]))
    assert first == second != Network.model_validate(SMALL)
