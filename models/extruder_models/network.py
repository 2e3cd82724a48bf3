"""A feed-forward network: tanh layers, then a linear one, on values scaled to [-1, 1]."""

from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np
from pydantic import Field, model_validator

from extruder_models.arrays import Floats
from extruder_models.record import Record


class Scaling(Record):
    """The value that maps to 0, and the distance from it that maps to 1."""

    centre: float
    half_range: float = Field(gt=0)


class Layer(Record):
    weights: list[list[float]]
    """A row for each input."""
    biases: list[float]


class Network(Record):
    inputs: dict[str, Scaling] = Field(min_length=1)
    outputs: dict[str, Scaling] = Field(min_length=1)
    layers: list[Layer] = Field(min_length=1)

    @model_validator(mode="after")
    def _layers_fit(self) -> Self:
        sizes = [len(self.inputs), *(len(layer.biases) for layer in self.layers)]
        shapes_fit = all(
            [len(row) for row in layer.weights] == [columns] * rows
            for layer, (rows, columns) in zip(self.layers, pairwise(sizes), strict=True)
        )
        if not shapes_fit or sizes[-1] != len(self.outputs):
            raise ValueError("the layers do not fit the inputs and outputs. Train the model again.")
        return self

    def __eq__(self, other: object) -> bool:
        # Pydantic's own would compare the cached arrays too, and fail on them.
        return isinstance(other, Network) and self.model_dump() == other.model_dump()

    @cached_property
    def _unscaled_layers(self) -> list[tuple[Floats, Floats]]:
        """The layers with the scaling folded into the first and the last."""
        layers = [(np.array(layer.weights), np.array(layer.biases)) for layer in self.layers]
        centre, half_range = np.array([(s.centre, s.half_range) for s in self.inputs.values()]).T
        weights, biases = layers[0]
        layers[0] = weights / half_range[:, None], biases - (centre / half_range) @ weights
        centre, half_range = np.array([(s.centre, s.half_range) for s in self.outputs.values()]).T
        weights, biases = layers[-1]
        layers[-1] = weights * half_range, biases * half_range + centre
        return layers

    def predict(self, inputs: Floats) -> Floats:
        """One row or many, in the order of `inputs` and `outputs` and in their own units."""
        *hidden, (last_weights, last_biases) = self._unscaled_layers
        for weights, biases in hidden:
            inputs = np.tanh(inputs.dot(weights) + biases)
        outputs: Floats = inputs.dot(last_weights) + last_biases
        return outputs
