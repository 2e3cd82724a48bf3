"""How close predictions come, over the rows where both they and the truth are known."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from extruder_models.arrays import Floats


@dataclass(frozen=True)
class Score:
    rmse: float
    r2: float
    """1 − SSE/SST."""
    level: float
    """The mean of the truth."""


def scores(predicted: Mapping[str, Floats], measured: Mapping[str, Floats]) -> dict[str, Score]:
    """A signal with nothing to compare is left out."""
    found = {}
    for name, values in predicted.items():
        known = np.isfinite(values - measured.get(name, np.nan))
        if known.any():
            truth = measured[name][known]
            mean_square = float(np.mean((values[known] - truth) ** 2))
            r2 = 1 - mean_square / truth.var() if truth.var() else 0.0
            found[name] = Score(mean_square**0.5, float(r2), float(truth.mean()))
    return found


def overall_rmse(each: Iterable[Score]) -> float:
    """The geometric mean, so that the highest pressure does not decide alone."""
    errors = [score.rmse for score in each]
    return float(np.prod(errors) ** (1 / len(errors)))
