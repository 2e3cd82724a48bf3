"""Runs the best of the model's networks whose inputs are all healthy."""

from collections.abc import Mapping

import numpy as np

from extruder_gateway.core.signals import Signal
from extruder_gateway.core.values import Value
from extruder_models.pressure import PressureModel

# Noise and a new lot take an input a little past what training saw: shares of the trained range,
# and of the sensor's span.
MARGIN_OF_RANGE, MARGIN_OF_SPAN = 0.05, 0.005


class Networks:
    def __init__(self, model: PressureModel, inputs: Mapping[str, Signal]) -> None:
        self._networks = [scored.network for scored in model.networks]
        self._limits = {}
        for name in {name for network in self._networks for name in network.inputs} & set(inputs):
            trained = model.ranges[name]
            margin = MARGIN_OF_RANGE * (trained.high - trained.low)
            margin += MARGIN_OF_SPAN * inputs[name].span
            self._limits[name] = (trained.low - margin, trained.high + margin)

    def predict(self, inputs: Mapping[str, Value]) -> tuple[dict[str, float], bool]:
        """Pressures by name, or none at all; and whether their inputs lie in the trained range."""
        healthy = {n: v.value for n, v in inputs.items() if isinstance(v.value, float)}
        for network in self._networks:
            if network.inputs.keys() <= healthy.keys():
                pressures = network.predict(np.array([healthy[name] for name in network.inputs]))
                limits = self._limits
                inside = all(limits[n][0] <= healthy[n] <= limits[n][1] for n in network.inputs)
                return dict(zip(network.outputs, pressures.tolist(), strict=True)), inside
        return {}, False
