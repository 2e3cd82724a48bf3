import numpy as np
import pytest

from extruder_gateway.training.pressure.trainer import train_pressure
from tests.gateway.training.pressure.recorded import SETTINGS, healthy, rows_of, simulate


def sparse(recording):
    """A row every 5 s, which keeps the blind test short."""
    return rows_of(recording, np.s_[::5])


@pytest.fixture(scope="module")
def training():
    return train_pressure(SETTINGS, [sparse(healthy(seed)) for seed in range(3)], quick=True)


def test_the_papers_network_comes_first_and_speed_alone_last(training):
    networks = [scored.network for scored in training.model.networks]
    assert list(networks[0].inputs) == ["motor_current", "screw_speed", "mandrel_turns"]
    assert [len(layer.biases) for layer in networks[0].layers] == [10, 8, 4]
    errors = [scored.held_out_rmse_bar["p4"] for scored in training.model.networks]
    assert errors[-1] > 2 * errors[0]


def test_networks_hold_between_the_speeds_and_settings_that_were_run(training):
    unseen = simulate(seed=9, steps=[(70, 4.17), (130, 4.38)])
    for scored in training.model.networks:
        if "mandrel_turns" in scored.network.inputs:
            predicted = scored.network.predict(unseen[list(scored.network.inputs)].to_numpy())
            truth = unseen[[f"true_{name}" for name in scored.network.outputs]].to_numpy()
            assert np.abs(predicted / truth - 1).mean(axis=0).max() < 0.1


def test_the_fallback_is_scored_for_every_pressure(training):
    assert list(training.model.blind_rmse_bar) == ["p1", "p2", "p3", "p4"]
    assert 0 < training.model.blind_rmse_bar["p3"] < 15


def test_a_borrowed_transducer_and_a_missing_input_do_not_stop_training():
    logs = [healthy(0), healthy(1, ["p1"]), healthy(2, ["p1", "melt_temperature"])]
    model = train_pressure(SETTINGS, [sparse(log) for log in logs], quick=True).model
    assert len(model.networks) == 5
    for scored in model.networks:
        assert list(scored.held_out_rmse_bar) == ["p1", "p2", "p3", "p4"]
        assert scored.held_out_rmse_bar["p1"] < 12
