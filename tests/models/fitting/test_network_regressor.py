import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import check_estimator

from extruder_models.fitting import NetworkRegressor


def test_follows_the_conventions_of_scikit_learn():
    results = check_estimator(NetworkRegressor(max_iter=20), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40


def test_a_grid_search_finds_that_a_curve_needs_more_than_one_unit():
    x = np.random.default_rng(0).uniform(-3, 3, (300, 1))
    grid = {"hidden_layer_sizes": [(1,), (6,)]}
    search = GridSearchCV(NetworkRegressor(random_state=0), grid, cv=2).fit(x, np.cos(x[:, 0]))
    assert search.best_params_ == {"hidden_layer_sizes": (6,)}
    assert search.best_score_ > 0.999


def test_an_empty_layer_is_refused():
    with pytest.raises(ValueError, match="hidden_layer_sizes"):
        NetworkRegressor((4, 0)).fit([[0], [1]], [0, 1])
