"""From arrays to a trained network: scaling, restarts and early stopping."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise

import numpy as np
from numpy.typing import NDArray

from extruder_models.arrays import Floats
from extruder_models.fitting.levenberg_marquardt import Solution, descend
from extruder_models.fitting.network_problem import NetworkProblem, as_layers
from extruder_models.network import Layer, Network, Scaling

# A sample this large finds the rough shape, at a fraction of the cost of an epoch on all rows.
WARM_UP_ROWS = 3000
WARM_UP_EPOCHS = 40


@dataclass(frozen=True)
class Recipe:
    hidden: tuple[int, ...] = (10, 8)
    decay: float = 1e-5
    """Weighs the sum of squared weights against the mean squared error, in scaled units."""
    max_epochs: int = 100
    restarts: int = 1
    """How many random starts are tried. The best is kept."""
    patience: int = 6
    """Training ends after this many epochs in a row without a gain."""
    least_gain: float = 1e-3
    """The share of the error that an epoch must take off to count as a gain."""
    seed: int = 0


@dataclass(frozen=True)
class FittedNetwork:
    network: Network
    epochs: int


def fit_network(
    inputs: Mapping[str, Floats],
    targets: Mapping[str, Floats],
    recipe: Recipe,
    validation: NDArray[np.bool_] | None = None,
) -> FittedNetwork:
    """Fits columns of equal length. A NaN target is left out, and so is a row with a NaN input.

    Rows marked in `validation` are not fitted: they choose the epoch and the restart to keep.
    """
    input_scalings, x = _scale(inputs)
    target_scalings, y = _scale(targets)
    usable = np.isfinite(x).all(axis=1) & np.isfinite(y).any(axis=1)
    held = usable & (False if validation is None else validation)
    fitted = usable & ~held
    if not fitted.any():
        raise ValueError("no row has every input and a target")
    sizes = (len(inputs), *recipe.hidden, len(targets))
    judge = NetworkProblem(sizes, x[held], y[held]) if held.any() else None
    best, epochs = _train(sizes, x[fitted], y[fitted], judge, recipe)
    layers = [
        Layer(weights=layer[:-1].tolist(), biases=layer[-1].tolist())
        for layer in as_layers(best.parameters, sizes)
    ]
    network = Network(inputs=input_scalings, outputs=target_scalings, layers=layers)
    return FittedNetwork(network, epochs)


def _scale(columns: Mapping[str, Floats]) -> tuple[dict[str, Scaling], Floats]:
    scalings = {}
    for name, values in columns.items():
        known = values[np.isfinite(values)]
        if not known.size:
            raise ValueError(f"{name} has no values")
        low, high = float(known.min()), float(known.max())
        scalings[name] = Scaling(centre=(low + high) / 2, half_range=(high - low) / 2 or 1.0)
    scaled = [(columns[name] - s.centre) / s.half_range for name, s in scalings.items()]
    return scalings, np.column_stack(scaled)


def _train(
    sizes: Sequence[int], x: Floats, y: Floats, judge: NetworkProblem | None, recipe: Recipe
) -> tuple[Solution, int]:
    random = np.random.default_rng(recipe.seed)
    starts = [_random_start(sizes, x, random) for _ in range(recipe.restarts)]

    def best_of(problem: NetworkProblem, starts: list[Floats], epochs: int) -> tuple[Solution, int]:
        attempts = [_stop_early(problem, start, judge, epochs, recipe) for start in starts]
        return min(attempts, key=lambda attempt: attempt[0].cost)

    if len(x) >= 3 * WARM_UP_ROWS:
        rows = random.choice(len(x), WARM_UP_ROWS, replace=False)
        sample = NetworkProblem(sizes, x[rows], y[rows], recipe.decay)
        starts = [best_of(sample, starts, WARM_UP_EPOCHS)[0].parameters]
    return best_of(NetworkProblem(sizes, x, y, recipe.decay), starts, recipe.max_epochs)


def _random_start(sizes: Sequence[int], x: Floats, random: np.random.Generator) -> Floats:
    layers = [
        random.normal(0, 1 / np.sqrt(inputs + 1), (inputs + 1, units))
        for inputs, units in pairwise(sizes)
    ]
    # Nothing would ever correct the weights of an input that does not vary.
    layers[0][:-1][np.ptp(x, axis=0) == 0] = 0
    return np.concatenate(layers, axis=None)


def _stop_early(
    problem: NetworkProblem,
    start: Floats,
    judge: NetworkProblem | None,
    epochs: int,
    recipe: Recipe,
) -> tuple[Solution, int]:
    """The best point by the judge's cost, or else by its own, and how many epochs were run."""
    best = Solution(start, (judge or problem).cost(start))
    epoch = last_gain = 0
    for epoch, point in enumerate(islice(descend(problem, start), epochs), start=1):
        cost = judge.cost(point.parameters) if judge else point.cost
        if cost < best.cost * (1 - recipe.least_gain):
            last_gain = epoch
        if cost < best.cost:
            best = Solution(point.parameters, cost)
        if epoch - last_gain >= recipe.patience:
            break
    return best, epoch
