"""A network's least-squares problem. Its arrays hold a column for each row of data."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from extruder_models.arrays import Floats
from extruder_models.fitting.normal_equations import NormalEquations, Scratch, Singles

# Few enough for float32 sums to hold seven digits. Below about 4,100, numpy copies broadcast rows
# through a buffer, which makes an epoch a tenth slower.
CHUNK_ROWS = 6000


def as_layers(parameters: Floats, sizes: Sequence[int]) -> list[Floats]:
    """Views of the parameters: for each layer a row per input, then a row of biases."""
    places = _places(sizes)
    return [parameters[at].reshape(-1, units) for at, units in zip(places, sizes[1:], strict=True)]


def _places(sizes: Sequence[int]) -> list[slice]:
    ends = np.cumsum([0, *((inputs + 1) * units for inputs, units in pairwise(sizes))])
    return [slice(first, end) for first, end in pairwise(ends)]


@dataclass(frozen=True)
class _Chunk:
    fed: list[Singles]
    """What each layer is fed, with a last row of ones for its biases."""
    targets: Singles
    residuals: Singles


class NetworkProblem:
    """Scaled rows to fit, by a network with at least one hidden layer.

    A NaN target is left out. `decay` weighs the squared weights against the mean squared error.
    """

    def __init__(
        self, sizes: Sequence[int], inputs: Floats, targets: Floats, decay: float = 0.0
    ) -> None:
        self._sizes, self._places = sizes, _places(sizes)
        known = np.isfinite(targets)
        # Rows that lack the same targets share the output layer's sensitivities.
        order = np.lexsort(known.T)
        changes = np.flatnonzero(np.diff(known[order], axis=0).any(axis=1)) + 1
        self._groups = [
            (known[rows[0]], list(self._chunks(inputs[rows], targets[rows])))
            for rows in np.split(order, changes)
        ]
        self._scratch = Scratch()
        self._fed_with: Floats | None = None
        self._decay = np.full(self._places[-1].stop, decay * known.sum(), dtype=float)
        for layer in as_layers(self._decay, sizes):
            layer[-1] = 0.0

    def cost(self, parameters: Floats) -> float:
        self._feed(parameters)
        residuals = (chunk.residuals for _, chunks in self._groups for chunk in chunks)
        return sum(float(np.vdot(r, r)) for r in residuals) + float(self._decay @ parameters**2)

    def normal_equations(self, parameters: Floats) -> tuple[Floats, Floats]:
        self._feed(parameters)
        curvature, gradient = np.diag(self._decay), self._decay * parameters
        for known, chunks in self._groups:
            weights = [layer[:-1] for layer in self._layers(parameters, known)]
            sums = NormalEquations(weights, as_layers(gradient, self._sizes), self._scratch)
            for chunk in chunks:
                sums.add(chunk.fed, chunk.residuals)
            sums.add_to(curvature, self._places, known)
        return curvature, gradient

    def _chunks(self, inputs: Floats, targets: Floats) -> Iterator[_Chunk]:
        for first in range(0, len(inputs), CHUNK_ROWS):
            rows = slice(first, first + CHUNK_ROWS)
            wanted = np.nan_to_num(targets[rows]).T.astype(np.float32, order="C")
            fed = [np.ones((size + 1, wanted.shape[1]), np.float32) for size in self._sizes[:-1]]
            fed[0][:-1] = inputs[rows].T
            yield _Chunk(fed, wanted, np.empty_like(wanted))

    def _layers(self, parameters: Floats, known: NDArray[np.bool_]) -> list[Singles]:
        """An output without a target is held at zero, as its target is."""
        *hidden, last = as_layers(parameters, self._sizes)
        return [layer.astype(np.float32) for layer in (*hidden, last * known)]

    def _feed(self, parameters: Floats) -> None:
        # The equations are asked for at the point whose cost was just accepted.
        if self._fed_with is not None and np.array_equal(parameters, self._fed_with):
            return
        self._fed_with = parameters.copy()
        for known, chunks in self._groups:
            *hidden, last = self._layers(parameters, known)
            for chunk in chunks:
                for layer, (below, above) in zip(hidden, pairwise(chunk.fed), strict=True):
                    np.tanh(layer.T @ below, out=above[:-1])
                np.subtract(last.T @ chunk.fed[-1], chunk.targets, out=chunk.residuals)
