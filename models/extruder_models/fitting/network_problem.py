"""A network's least-squares problem, without ever forming its Jacobian."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from extruder_models.network import Floats

Singles = NDArray[np.float32]

# Few enough for the products to stay in cache, and for float32 sums to hold seven digits.
CHUNK_ROWS = 1024


def as_layers(parameters: Floats, sizes: Sequence[int]) -> list[Floats]:
    """Views of the parameters: for each layer a row per input, then a row of biases."""
    ends = np.cumsum([(inputs + 1) * units for inputs, units in pairwise(sizes)])
    parts = np.split(parameters, ends[:-1])
    return [part.reshape(-1, units) for part, units in zip(parts, sizes[1:], strict=True)]


class NetworkProblem:
    """Scaled rows to fit. A NaN target is left out; `decay` weighs the squared weights.

    Inside, arrays hold a column for each row of data, so that every product runs along memory.
    """

    def __init__(
        self, sizes: Sequence[int], inputs: Floats, targets: Floats, decay: float = 0.0
    ) -> None:
        self._sizes = sizes
        with_ones = np.column_stack([inputs, np.ones(len(inputs))])
        known = np.isfinite(targets)
        self._chunks = [
            [
                np.ascontiguousarray(array[first : first + CHUNK_ROWS].T, dtype=np.float32)
                for first in range(0, len(inputs), CHUNK_ROWS)
            ]
            for array in (with_ones, np.where(known, targets, 0.0), known)
        ]
        self._decay = np.full(sum((i + 1) * u for i, u in pairwise(sizes)), decay * known.sum())
        for layer in as_layers(self._decay, sizes):
            layer[-1] = 0.0

    def cost(self, parameters: Floats) -> float:
        passes = self._forward(self._single_layers(parameters))
        squares = sum(float(np.vdot(residuals, residuals)) for _, residuals, _ in passes)
        return squares + float(self._decay @ parameters**2)

    def normal_equations(self, parameters: Floats) -> tuple[Floats, Floats]:
        layers = self._single_layers(parameters)
        gradient = self._decay * parameters
        gradients = as_layers(gradient, self._sizes)
        blocks: dict[tuple[int, int], Floats] = {}
        for fed, residuals, known in self._forward(layers):
            slopes = [1 - np.square(values[:-1]) for values in fed[1:]]
            for index in reversed(range(len(layers))):
                gradients[index] += fed[index] @ residuals.T
                if index:
                    residuals = slopes[index - 1] * (layers[index][:-1] @ residuals)
            for first, second, sensitivities in _sensitivity_products(layers, slopes, known):
                input_products = fed[first][:, None] * fed[second]
                block = _flat(input_products) @ _flat(sensitivities).T
                blocks.setdefault((first, second), np.zeros(block.shape))[:] += block
        return self._assemble(blocks) + np.diag(self._decay), gradient

    def _single_layers(self, parameters: Floats) -> list[Singles]:
        return [layer.astype(np.float32) for layer in as_layers(parameters, self._sizes)]

    def _forward(self, layers: list[Singles]) -> Iterator[tuple[list[Singles], Singles, Singles]]:
        """For each chunk: what each layer is fed, the residuals, and which targets are known."""
        for inputs, targets, known in zip(*self._chunks, strict=True):
            fed = [inputs]
            for layer in layers[:-1]:
                values = np.empty((layer.shape[1] + 1, inputs.shape[1]), np.float32)
                np.tanh(layer.T @ fed[-1], out=values[:-1])
                values[-1] = 1
                fed.append(values)
            yield fed, (layers[-1].T @ fed[-1] - targets) * known, known

    def _assemble(self, blocks: dict[tuple[int, int], Floats]) -> Floats:
        shapes = [(inputs + 1, units) for inputs, units in pairwise(self._sizes)]
        ordered = {}
        for (first, second), block in blocks.items():
            (inputs, units), (other_inputs, other_units) = shapes[first], shapes[second]
            by_parameter = block.reshape(inputs, other_inputs, units, other_units).swapaxes(1, 2)
            ordered[first, second] = by_parameter.reshape(inputs * units, -1)
            ordered[second, first] = ordered[first, second].T
        indices = range(len(shapes))
        return np.block([[ordered[row, column] for column in indices] for row in indices])


def _sensitivity_products(
    layers: list[Singles], slopes: list[Singles], known: Singles
) -> Iterator[tuple[int, int, Singles]]:
    """For each pair of layers, the products of their units' sensitivities, summed over outputs.

    They are back-propagated as products, so the sum over outputs is taken only once.
    """
    own = np.eye(len(known), dtype=np.float32)[:, :, None] * known
    for second in reversed(range(len(layers))):
        yield second, second, own
        products = own
        for first in reversed(range(second)):
            weights = layers[first + 1][:-1]
            spread = weights @ products.reshape(len(products), -1)
            products = spread.reshape(len(weights), -1, known.shape[1])
            products *= slopes[first][:, None]
            yield first, second, products
            if first == second - 1:
                own = weights @ products
                own *= slopes[first]


def _flat(products: Singles) -> Singles:
    return products.reshape(-1, products.shape[-1])
