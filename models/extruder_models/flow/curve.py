"""The flow of one material under a fitted model, with how far it can be trusted."""

import math
from typing import NamedTuple

from extruder_models.flow.model import FlowModel
from extruder_models.flow.point import OperatingPoint, melt_consistency
from extruder_models.materials import Material
from extruder_models.record import TrainedRange
from extruder_models.tube import mass_flow_kg_h

# With fewer runs, the errors on runs left out say too little to call a value Good.
FEWEST_TRUSTED_RUNS = 6
# For a material with neither runs nor a viscosity.
UNKNOWN_MELT_UNCERTAINTY = 0.2
# A running line wanders about the steady points of its runs by this much.
RANGE_MARGIN = 0.05
TEMPERATURE_MARGIN_K = 5.0
# What the interval gains outside the runs: per e-fold of speed or pressure, and per kelvin.
WIDENING_PER_E_FOLD = 0.15
WIDENING_PER_K = 0.003
# Further from its runs than this, temperature tells the model nothing more.
TEMPERATURE_REACH_K = 60.0
# A screw that turns slower, such as one whose tag holds only noise, delivers nothing.
SLOWEST_RPM = 1e-3


class FlowEstimate(NamedTuple):
    cm3_min: float
    kg_h: float
    uncertainty: float
    """Half-width of the 95% interval, as a share of the flow."""
    in_range: bool
    doubt: str
    """Why it is Uncertain, as a clause, or empty."""
    point: OperatingPoint[float]


class FlowCurve:
    def __init__(self, model: FlowModel, name: str, material: Material) -> None:
        self.model = model
        self.material = material
        trained = model.materials.get(name)
        known = trained is not None and _flows_alike(trained.properties, material)
        self.trained_name = name if known else None
        self.needs_pressure = model.needs_pressure

        # A model that saw no viscosity has no scale on which to place one.
        comparable = any(seen.properties.viscosity for seen in model.materials.values())
        self._viscosity = (comparable and material.viscosity) or model.typical_viscosity
        kin = [trained] if trained else list(model.materials.values())
        self.usual_temperature_c = sum(seen.temperature_c for seen in kin) / len(kin)
        self.usual_speed_rpm = sum(seen.speed_rpm for seen in kin) / len(kin)
        self._uncertainty = model.uncertainty if known else model.new_material_uncertainty
        if not known and self._viscosity is model.typical_viscosity:
            self._uncertainty = max(self._uncertainty, UNKNOWN_MELT_UNCERTAINTY)

        self._doubt = ""
        if trained is None:
            self._doubt = f"the flow model has no runs of {name}"
        elif not known:
            self._doubt = f"the properties of {name} have changed since the flow model was trained"
        elif not self.needs_pressure:
            self._doubt = "the flow model knows only the output per revolution"
        elif sum(seen.runs for seen in model.materials.values()) < FEWEST_TRUSTED_RUNS:
            self._doubt = "the flow model has too few runs to be checked"

    def point(
        self, speed_rpm: float, pressure_bar: float, temperature_c: float | None
    ) -> OperatingPoint[float]:
        trained = self.model.ranges.temperature
        if temperature_c is None or trained is None:
            temperature_c = self.usual_temperature_c
        else:
            coldest, hottest = trained.low - TEMPERATURE_REACH_K, trained.high + TEMPERATURE_REACH_K
            temperature_c = min(max(temperature_c, coldest), hottest)
        return OperatingPoint(
            speed_rpm,
            max(pressure_bar, 0.0),
            melt_consistency(self._viscosity, temperature_c),
            self._viscosity.n,
            self.material.filler_percent,
            temperature_c,
            float(self._viscosity is not self.model.typical_viscosity),
        )

    def flow_cm3_min(self, point: OperatingPoint[float]) -> float:
        if point.speed_rpm < SLOWEST_RPM:
            return 0.0
        return max(self.model.law.flow_cm3_min(point, self.trained_name), 0.0)

    def estimate(
        self, speed_rpm: float, pressure_bar: float | None, temperature_c: float | None
    ) -> FlowEstimate:
        """Pressure may be None only where `needs_pressure` is false."""
        point = self.point(speed_rpm, pressure_bar or 0.0, temperature_c)
        cm3_min = self.flow_cm3_min(point)
        kg_h = mass_flow_kg_h(cm3_min, self.material.melt_density_g_cm3(point.temperature_c))

        ranges = self.model.ranges
        outside, widening = "", 0.0
        if ranges.temperature is not None:
            trained = ranges.temperature
            if temperature_c is None:
                beyond_k = TEMPERATURE_MARGIN_K + trained.high - trained.low
                widening += WIDENING_PER_K * beyond_k
            else:
                beyond_k = max(trained.low - temperature_c, temperature_c - trained.high)
                if beyond_k > TEMPERATURE_MARGIN_K:
                    outside = describe_outside("melt temperature", trained)
                    widening += WIDENING_PER_K * beyond_k
        if (
            ranges.pressure
            and pressure_bar is not None
            and (e_folds := e_folds_outside(pressure_bar, ranges.pressure))
        ):
            outside = describe_outside(self.model.pressure, ranges.pressure)
            widening += WIDENING_PER_E_FOLD * e_folds
        if e_folds := e_folds_outside(speed_rpm, ranges.speed):
            outside = describe_outside("screw speed", ranges.speed)
            widening += WIDENING_PER_E_FOLD * e_folds

        doubt = self._doubt or outside
        if not doubt and temperature_c is None and ranges.temperature is not None:
            doubt = "there is no melt temperature, so the usual one is assumed"
        in_range = not outside and self.trained_name is not None
        return FlowEstimate(cm3_min, kg_h, self._uncertainty + widening, in_range, doubt, point)


def e_folds_outside(value: float, trained: TrainedRange) -> float:
    low, high = trained.low * (1 - RANGE_MARGIN), trained.high * (1 + RANGE_MARGIN)
    if low <= value <= high or low <= 0:
        return 0.0
    return math.log(value / high) if value > high else math.log(low / max(value, low / 100))


def describe_outside(name: str, trained: TrainedRange) -> str:
    return f"{name} is outside the runs' {trained.low:.4g} to {trained.high:.4g} {trained.unit}"


def _flows_alike(then: Material, now: Material) -> bool:
    """Solid density is left out: it plays no part before the die."""
    return (
        then.viscosity == now.viscosity
        and then.filler_percent == now.filler_percent
        and then.melt_density_g_cm3(200.0) == now.melt_density_g_cm3(200.0)
    )
