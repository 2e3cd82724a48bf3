import numpy as np
import pytest

from extruder_models.fitting.networks import Recipe, fit_network

SPEED = np.linspace(20, 160, 400)
HEAD = 30 * np.sqrt(SPEED)


def test_a_target_missing_from_half_the_rows_is_learned_from_the_rest():
    targets = {"head": HEAD, "die": np.where(np.arange(400) % 2, HEAD / 3, np.nan)}
    network = fit_network({"speed": SPEED}, targets, Recipe(decay=1e-7)).network
    assert network.predict(np.array([100.0])) == pytest.approx([300, 100], rel=0.01)


def test_an_input_that_never_varied_has_no_say():
    inputs = {"speed": SPEED, "mandrel": np.full(400, 4.2)}
    network = fit_network(inputs, {"head": HEAD}, Recipe(decay=0)).network
    assert network.predict(np.array([100, 9.0])) == network.predict(np.array([100, 4.2]))


def test_early_stopping_keeps_the_network_from_learning_noise():
    speed, head = SPEED[::5], HEAD[::5]
    noisy = {"head": head + np.random.default_rng(1).normal(0, 20, 80)}

    def error(validation):
        recipe = Recipe(decay=0, least_gain=0)
        network = fit_network({"speed": speed}, noisy, recipe, validation).network
        return np.std(network.predict(speed[:, None])[:, 0] - head)

    assert error(np.arange(80) % 4 == 1) < 0.7 * error(None)


def test_the_seed_alone_decides_the_result():
    def fit(seed):
        return fit_network({"speed": SPEED}, {"head": HEAD}, Recipe(max_epochs=5, seed=seed))

    assert fit(1) == fit(1) != fit(2)
