"""Our trainer beside two peers at the paper's size, in CPU time on one thread. Simulated data.

python -m benchmarks.network_training. The second peer needs torch and torch-levenberg-marquardt.
"""

import time
import warnings
from importlib.util import find_spec
from itertools import islice

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPRegressor
from sklearn.preprocessing import minmax_scale
from threadpoolctl import threadpool_limits

from extruder_models.fitting import NetworkRegressor
from extruder_models.fitting.levenberg_marquardt import descend
from extruder_models.fitting.network_problem import NetworkProblem
from extruder_sim.tables import log_rows
from testbed.simulated_logs import training_scenario

ROWS = 46_792
SIZES = (3, 10, 8, 4)
COLUMNS = ["motor_current", "screw_speed", "mandrel_turns", "p1", "p2", "p3", "p4"]
SEEDS = range(5)
EPOCHS = 8


def paper_sized_data():
    runs = [pd.DataFrame(log_rows(training_scenario("extrudex-pp", seed))) for seed in range(5)]
    table = pd.concat(runs)[COLUMNS].dropna().sample(ROWS, random_state=0)
    return np.hsplit(minmax_scale(table, (-1, 1)), [SIZES[0]])


def timed(work, *arguments):
    started = time.process_time()
    result = work(*arguments)
    return time.process_time() - started, result


def fit(model, x, y):
    seconds, _ = timed(model.fit, x, y)
    return seconds, np.mean((model.predict(x) - y) ** 2)


def against_lbfgs(x, y, seed):
    peer = MLPRegressor(
        hidden_layer_sizes=SIZES[1:-1],
        activation="tanh",
        solver="lbfgs",
        alpha=0,
        max_iter=1000,
        tol=0,
        random_state=seed,
    )
    peer_s, goal = fit(peer, x, y)
    print(
        f"seed {seed}: L-BFGS reaches MSE {goal:.6f} in {peer.n_iter_} iterations, {peer_s:.1f} s"
    )
    for epochs in (1, 2, 3, 4, 5, 6, 8, 10, 12, 15, 20, 25, 30, 40, 60, 100):
        ours = NetworkRegressor(SIZES[1:-1], epochs, seed, early_stopping=False)
        seconds, error = fit(ours, x, y)
        if error <= goal:
            print(f"        ours reaches {error:.6f} in {seconds:.2f} s: {peer_s / seconds:.0f}×")
            return peer_s / seconds
    print(f"        ours stops at {error:.6f}")
    return 0.0


def our_epoch_s(x, y):
    start = np.random.default_rng(0).normal(0, 0.3, 164)
    points = descend(NetworkProblem(SIZES, x, y), start)
    next(points)
    seconds, taken = timed(list, islice(points, EPOCHS))
    return seconds / len(taken)


def torch_epoch_s(x, y, max_batch_size):
    import torch
    from torch.nn import Linear, Sequential, Tanh
    from torch_levenberg_marquardt.training import LevenbergMarquardtModule

    torch.set_num_threads(1)
    torch.manual_seed(0)
    network = Sequential(Linear(3, 10), Tanh(), Linear(10, 8), Tanh(), Linear(8, 4))
    peer = LevenbergMarquardtModule(network, solve_method="solve", max_batch_size=max_batch_size)
    data = [torch.tensor(array, dtype=torch.float32) for array in (x, y)]
    peer.training_step(*data)
    return sum(timed(peer.training_step, *data)[0] for _ in range(EPOCHS)) / EPOCHS


def main():
    warnings.simplefilter("ignore", ConvergenceWarning)
    x, y = paper_sized_data()
    ours_s = our_epoch_s(x, y)
    print(f"An epoch on all {ROWS:,} rows takes us {ours_s * 1000:.0f} ms")
    if find_spec("torch_levenberg_marquardt"):
        for chunk in (None, 8000, 2000, 1000):
            peer_s = torch_epoch_s(x, y, chunk)
            print(
                f"torch-levenberg-marquardt, max_batch_size={chunk}: "
                f"{peer_s * 1000:.0f} ms, {peer_s / ours_s:.1f}×"
            )
    else:
        print("torch-levenberg-marquardt is not installed, so it was not run")
    ratios = [against_lbfgs(x, y, seed) for seed in SEEDS]
    print(f"Sooner than L-BFGS: median {np.median(ratios):.0f}×, least {min(ratios):.0f}×")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
