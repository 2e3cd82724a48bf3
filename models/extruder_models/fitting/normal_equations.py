"""A network's JᵀJ and Jᵀr, without ever forming the Jacobian J.

For a pair of layers, the block of JᵀJ is one matrix product: the products of their inputs times
the products of their units' sensitivities, summed over the outputs first. Chunks of rows are
multiplied in float32 and summed in float64. An array's last axis is the rows of data.
"""

from collections.abc import Hashable, Iterator
from math import prod

import numpy as np
from numpy.typing import NDArray

from extruder_models.arrays import Floats

Singles = NDArray[np.float32]


class Scratch:
    """Arrays kept from chunk to chunk, since fresh memory costs more than the arithmetic."""

    def __init__(self) -> None:
        self._kept: dict[Hashable, Singles] = {}

    def __call__(self, key: Hashable, *shape: int) -> Singles:
        size = prod(shape)
        if key not in self._kept or self._kept[key].size < size:
            self._kept[key] = np.empty(size, np.float32)
        return self._kept[key][:size].reshape(shape)


class NormalEquations:
    """Sums over rows that have the same targets. The gradients are added to in place.

    The sensitivities of the output layer, and of the top hidden layer but for its slopes, are the
    same in every row. Their blocks are therefore scaled once, at the end.
    """

    def __init__(self, weights: list[Singles], gradients: list[Floats], scratch: Scratch) -> None:
        self._weights, self._gradients, self._scratch = weights, gradients, scratch
        self._top = len(weights) - 2
        self._ends = np.zeros((gradients[-2].size + len(gradients[-1]),) * 2)
        self._blocks: dict[tuple[int, int], Floats] = {}
        from_top = np.vstack([weights[-1] @ weights[-1].T, weights[-1].T])
        self._through_top = _flat(from_top[:, None] * weights[-2])

    def add(self, fed: list[Singles], residuals: Singles) -> None:
        """`fed` is what each layer was fed, with a last row of ones."""
        slopes = [1 - np.square(values[:-1]) for values in fed[1:]]
        errors, rows = residuals, residuals.shape[1]
        for layer in reversed(range(len(fed))):
            self._gradients[layer] += fed[layer] @ errors.T
            if layer:
                errors = self._weights[layer] @ errors
                errors *= slopes[layer - 1]
        ends = self._scratch("ends", len(self._ends), rows)
        _outer(fed[-2], slopes[-1], ends[: -len(fed[-1])])
        ends[-len(fed[-1]) :] = fed[-1]
        self._ends += ends @ ends.T
        for lower, upper, sensitivities in self._sensitivity_products(slopes):
            inputs = self._scratch("inputs", len(fed[upper]) * len(fed[lower]), rows)
            _outer(fed[upper], fed[lower], inputs)
            block = _flat(sensitivities) @ inputs.T
            self._blocks.setdefault((lower, upper), np.zeros(block.shape))[:] += block

    def add_to(self, curvature: Floats, places: list[slice], known: NDArray[np.bool_]) -> None:
        """`places` are those of each layer's parameters, and `known` marks the targets."""
        shapes = [gradient.shape for gradient in self._gradients]
        for (lower, upper), sums in self._blocks.items():
            (inputs, units), (upper_inputs, upper_units) = shapes[lower], shapes[upper]
            by_index = sums.reshape(upper_units, units, upper_inputs, inputs)
            block = by_index.transpose(3, 1, 2, 0).reshape(inputs * units, -1)
            curvature[places[lower], places[upper]] += block
            if lower != upper:
                curvature[places[upper], places[lower]] += block.T
        (top_inputs, top_units), (last_inputs, outputs) = shapes[-2:]
        constant = np.vstack([self._weights[-1]] * top_inputs + [np.diag(known)] * last_inputs)
        repeats = [1] * (top_inputs * top_units) + [outputs] * last_inputs
        ends = self._ends.repeat(repeats, axis=0).repeat(repeats, axis=1)
        first = places[-2].start
        curvature[first:, first:] += ends * (constant @ constant.T)

    def _sensitivity_products(self, slopes: list[Singles]) -> Iterator[tuple[int, int, Singles]]:
        """Back-propagated as products: [unit of the upper layer, unit of the lower, row]."""
        top, rows = self._top, slopes[0].shape[1]
        if not top:
            return
        both = self._scratch("both", len(self._through_top), rows)
        np.matmul(self._through_top, slopes[top], out=both)
        both = both.reshape(-1, len(slopes[top - 1]), rows)
        above = {top: both[: len(slopes[top])], top + 1: both[len(slopes[top]) :]}
        above[top] *= slopes[top][:, None]
        for lower in reversed(range(top)):
            for upper, products in above.items():
                products *= slopes[lower]
                yield lower, upper, products
            units, nearest = len(slopes[lower]), above[lower + 1]
            own = self._scratch(lower, units, units * rows)
            np.matmul(self._weights[lower + 1], nearest.reshape(len(nearest), -1), out=own)
            above[lower] = own.reshape(units, units, rows)
            above[lower] *= slopes[lower][:, None]
            yield lower, lower, above[lower]
            if lower:
                above = {upper: self._weights[lower] @ each for upper, each in above.items()}


def _outer(first: Singles, second: Singles, out: Singles) -> None:
    np.multiply(first[:, None], second, out=out.reshape(len(first), len(second), -1))


def _flat(products: Singles) -> Singles:
    return products.reshape(-1, products.shape[-1])
