"""Runs the best of the model's networks whose inputs are all healthy."""

from collections.abc import Mapping

import numpy as np

from extruder_gateway.core.inputs import FAILED
from extruder_gateway.core.signals import MANDREL_TURNS, Signal
from extruder_gateway.core.values import Value
from extruder_models.pressure import PressureModel

# Noise and a new lot take an input a little past what training saw: shares of the trained range,
# and of the sensor's span.
MARGIN_OF_RANGE, MARGIN_OF_SPAN = 0.05, 0.005


class Networks:
    def __init__(self, model: PressureModel, inputs: Mapping[str, Signal]) -> None:
        def limits(name: str) -> tuple[str, float, float]:
            trained = model.ranges[name]
            margin = MARGIN_OF_RANGE * (trained.high - trained.low)
            margin += MARGIN_OF_SPAN * inputs[name].span
            return name, trained.low - margin, trained.high + margin

        # A mandrel that never moved in training is no network's input, yet moving it matters.
        self._mandrel = (
            limits(MANDREL_TURNS) if MANDREL_TURNS in inputs.keys() & model.ranges else None
        )
        self.held_out_bar = model.networks[0].held_out_rmse_bar
        self._networks = [
            (scored.network, [limits(name) for name in scored.network.inputs])
            for scored in model.networks
            if scored.network.inputs.keys() <= inputs.keys()
        ]

    def predict(self, inputs: Mapping[str, Value]) -> tuple[dict[str, float], bool]:
        """Pressures by name, or none at all; and whether their inputs lie in the trained range."""
        mandrel_inside = True
        if self._mandrel is not None:
            name, low, high = self._mandrel
            turns = inputs.get(name, FAILED).value
            mandrel_inside = not isinstance(turns, float) or low <= turns <= high
        for network, limits in self._networks:
            row, inside = [], mandrel_inside
            for name, low, high in limits:
                value = inputs.get(name, FAILED).value
                if not isinstance(value, float):
                    break
                row.append(value)
                inside = inside and low <= value <= high
            else:
                pressures = network.predict(np.array(row)).tolist()
                return dict(zip(network.outputs, pressures, strict=True)), inside
        return {}, False
