"""The steady state at one row of settings."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from extruder_gateway.core.actions import RefusedError
from extruder_gateway.core.pressure.networks import Networks
from extruder_gateway.core.product.advice import set_up
from extruder_gateway.core.product.settings import INNER, WALL, WEIGHT, ProductSettings
from extruder_gateway.core.settings import LineSettings
from extruder_gateway.core.signals import (
    LINE_SPEED,
    MANDREL_TURNS,
    MELT_TEMPERATURE,
    OUTER_DIAMETER,
    OUTER_DIAMETER_Y,
    SCREW_SPEED,
)
from extruder_gateway.core.values import Value
from extruder_models.flow.curve import FlowCurve, FlowEstimate
from extruder_models.flow.steady import expected_temperature_c
from extruder_models.tube import (
    bore_and_wall_errors_mm,
    inner_diameter_mm,
    tube_weight_g_m,
    weight_g_m,
)


@dataclass
class Prediction:
    signals: dict[str, float]
    """Those given, and the pressure and temperature that were worked out."""
    outputs: dict[str, float] = field(default_factory=dict)
    in_range: bool = True
    reasons: list[str] = field(default_factory=list)


class Predictor:
    def __init__(self, settings: LineSettings) -> None:
        model = settings.pressure_model
        self._networks = Networks(model, settings.inputs) if model else None
        self._product = product = settings.product
        self._curves = {}
        if product is not None and product.model is not None:
            materials = product.materials.items()
            self._curves = {name: FlowCurve(product.model, name, m) for name, m in materials}

    def predict(self, material: str, die: str | None, signals: Mapping[str, float]) -> Prediction:
        row = Prediction(dict(signals))
        if self._networks is not None:
            pressures, inside = self._networks.predict({n: Value(v) for n, v in signals.items()})
            row.outputs |= {f"{name}.Network": bar for name, bar in pressures.items()}
            if pressures and not inside:
                row.in_range = False
                row.reasons.append("the pressure network's inputs are outside its training range")
        if self._product is not None and self._curves:
            try:
                self._add_flow(row, self._product, self._curves[material], die)
            except RefusedError as error:
                row.in_range = False
                row.reasons.append(f"there is no {self._product.pressure} pressure. {error}")
        elif not row.outputs:
            row.in_range = False
            row.reasons.append("the row lacks the pressure network's inputs")
        return row

    def _add_flow(
        self, row: Prediction, settings: ProductSettings, curve: FlowCurve, die: str | None
    ) -> None:
        signals, speed_rpm = row.signals, row.signals[SCREW_SPEED]
        if MELT_TEMPERATURE not in signals and curve.model.ranges.temperature is not None:
            signals[MELT_TEMPERATURE] = expected_temperature_c(curve, speed_rpm)
        temperature_c = signals.get(MELT_TEMPERATURE)
        network_bar = row.outputs.get(f"{settings.pressure}.Network")
        if settings.pressure not in signals and die is None and network_bar is not None:
            signals[settings.pressure] = network_bar
        if die is None and settings.default_product is not None:
            die = settings.products[settings.default_product].die

        if settings.pressure in signals or not curve.needs_pressure:
            flow = curve.estimate(speed_rpm, signals.get(settings.pressure), temperature_c)
            row.reasons += filter(None, [flow.doubt])
        else:
            setup = set_up(curve, die, signals.get(MANDREL_TURNS))
            signals[settings.pressure], _, flow, doubts = setup.steady(speed_rpm, temperature_c)
            row.reasons += doubts
        row.in_range &= flow.in_range
        row.outputs |= {
            "flow.Volumetric": flow.cm3_min,
            "flow.Mass": flow.kg_h,
            "flow.MassUncertainty": flow.kg_h * flow.uncertainty,
        }
        if LINE_SPEED in signals:
            _add_tube(row, flow, curve.material.solid_density_g_cm3)


def _add_tube(row: Prediction, flow: FlowEstimate, solid_g_cm3: float) -> None:
    if row.signals[LINE_SPEED] <= 0 or flow.kg_h <= 0:
        row.reasons.append("there is no tube while the screw or the haul-off stands still")
        return
    g_m = weight_g_m(flow.kg_h, row.signals[LINE_SPEED])
    row.outputs |= {f"tube.{WEIGHT}": g_m, f"tube.{WEIGHT}Uncertainty": g_m * flow.uncertainty}
    axes = [row.signals[name] for name in (OUTER_DIAMETER, OUTER_DIAMETER_Y) if name in row.signals]
    if not axes:
        return
    outer_mm = sum(axes) / len(axes)
    # A weight that fills the diameter, within its interval, is a rod's or a filament's.
    if g_m * (1 - flow.uncertainty) > tube_weight_g_m(outer_mm, 0.0, solid_g_cm3):
        row.reasons.append("impossible geometry: the weight does not fit in the outer diameter")
        return
    inner_mm = inner_diameter_mm(outer_mm, g_m, solid_g_cm3) or 0.0
    inner_error_mm, wall_error_mm = bore_and_wall_errors_mm(outer_mm, inner_mm, flow.uncertainty, 0)
    row.outputs |= {
        f"tube.{INNER}": inner_mm,
        f"tube.{INNER}Uncertainty": inner_error_mm,
        f"tube.{WALL}": (outer_mm - inner_mm) / 2,
        f"tube.{WALL}Uncertainty": wall_error_mm,
    }
