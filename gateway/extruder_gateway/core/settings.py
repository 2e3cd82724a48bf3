"""All that a cycle knows of its line before the first reading. Standard units throughout."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from extruder_gateway.core.product.settings import ProductSettings
from extruder_gateway.core.signals import PressureSignal, Signal
from extruder_gateway.core.watched import WatchedSignal
from extruder_models.pressure import PressureModel


@dataclass(frozen=True, slots=True)
class LineSettings:
    name: str
    inputs: Mapping[str, Signal]
    pressures: Mapping[str, PressureSignal]
    pressure_model: PressureModel | None = None
    product: ProductSettings | None = None
    watched: Mapping[str, WatchedSignal] = field(default_factory=dict)
