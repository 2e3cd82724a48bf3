"""Is the simulator too clean, and how fast is it? All figures are simulated."""

import time

import numpy as np
import pandas as pd
from sklearn.metrics import r2_score

from extruder_gateway.cli.simulation.scenarios import choose
from extruder_models.fitting import NetworkRegressor
from extruder_sim.scenario import Scenario
from extruder_sim.simulation import run
from extruder_sim.tables import log_rows

INPUTS = ["motor_current", "screw_speed", "mandrel_turns"]
PRESSURES = ["p1", "p2", "p3", "p4"]
SEEDS = range(101, 106)
# A network of 164 weights needs no more, and fits in seconds.
TRAINING_ROWS = 10_000


def score(label: str, train: pd.DataFrame, test: pd.DataFrame) -> None:
    train = train.sample(TRAINING_ROWS, random_state=0)
    network = NetworkRegressor(hidden_layer_sizes=(10, 8), random_state=0)
    network.fit(train[INPUTS], train[PRESSURES])
    r2 = r2_score(test[PRESSURES], network.predict(test[INPUTS]), multioutput="raw_values")
    each = ", ".join(f"{name} {value:.3f}" for name, value in zip(PRESSURES, r2, strict=True))
    print(f"R² on {label}: mean {np.mean(r2):.3f} ({each})")


def main() -> None:
    logs = {
        seed: pd.DataFrame(log_rows(choose("training", "extrudex-pp", seed, None)))
        for seed in SEEDS
    }
    rows = pd.concat(logs)
    train = rows.sample(frac=0.7, random_state=0)
    score("a random split", train, rows.drop(train.index))
    for seed in SEEDS:
        score(f"held-out run {seed}", rows.drop(seed), logs[seed])

    started = time.process_time()
    for _ in run(Scenario(duration_s=18 * 3600)):
        pass
    print(f"18 plant hours of tube-line-45: {time.process_time() - started:.1f} s of CPU")


if __name__ == "__main__":
    main()
