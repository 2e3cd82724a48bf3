"""The outputs and alarms of the flow and tube sensor."""

from typing import Any, NamedTuple

from extruder_gateway.core.alarms import AlarmKind
from extruder_gateway.core.declaration import OutputGroup, Range, declares_outputs, output
from extruder_gateway.core.product.settings import (
    DIMENSION_UNITS,
    DIMENSION_WORDS,
    INNER,
    OUTER,
    WALL,
    WEIGHT,
    ProductSettings,
)
from extruder_gateway.core.signals import (
    FEEDER_THROUGHPUT,
    LINE_SPEED,
    OUTER_DIAMETER,
    OUTER_DIAMETER_Y,
    SCREW_SPEED,
    WALL_THICKNESS,
)
from extruder_gateway.core.values import Kind, Origin, Source, Status, Value

REFIT_SUBJECT = "flow"
UNCONFIGURED = Value(None, Status.BadConfigurationError)
MEASURED, ESTIMATED = Value(Source.Measured.value), Value(Source.Estimated.value)
UNAVAILABLE = Value(Source.Unavailable.value)
INTERVAL = "Half-width of the 95% interval of"
# Display ranges only: for a line with no model or no laser, and the slowest usual haul-off.
ASSUMED_CM3_PER_REVOLUTION = 25.0
ASSUMED_DIAMETER_MM = 100.0
SLOW_HAUL_OFF_SHARE = 0.1
COUNTER_RANGE = (0.0, 1e9)
CORRECTION_RANGE = (-25.0, 25.0)
AGE_RANGE = (0.0, 7 * 24 * 60.0)
MOTOR, PRODUCTS = "motor", "products"


def _size(dimension: str, words: str, **options: Any) -> Any:
    unit = DIMENSION_UNITS[dimension]
    description = words.format(DIMENSION_WORDS[dimension])
    return output(description, unit, decimals=3 if unit == "mm" else 2, scale=dimension, **options)


def _gauged(dimension: str) -> Any:
    words = "The {} by the wall gauge, or else as estimated for the piece now at the laser"
    return _size(dimension, words, origin=Origin.BY_SOURCE)


def _interval(dimension: str) -> Any:
    return _size(dimension, INTERVAL + " the {}")


def _limit(dimension: str, side: str) -> Any:
    words = f"The product's {side} limit for the {{}}"
    return _size(dimension, words, origin=Origin.CONFIGURED, needs=dimension)


@declares_outputs
class FlowOutputs:
    volumetric: Value = output("Melt leaving the die", "cm³/min", decimals=1)
    mass: Value = output("Throughput", "kg/h", decimals=2, origin=Origin.BY_SOURCE)
    mass_uncertainty: Value = output(f"{INTERVAL} the throughput", "kg/h", decimals=2)
    reason: Value = output("Why the flow is Uncertain, Bad or zero", Kind.TEXT)
    correction: Value = output(
        "What samples, the feeder or the wall gauge add to the model's flow of this material",
        "%",
        decimals=2,
        scale=CORRECTION_RANGE,
    )
    total_mass: Value = output(
        "Extruded while the flow had a value",
        "kg",
        decimals=1,
        scale=COUNTER_RANGE,
        origin=Origin.BY_SOURCE,
    )
    specific_energy: Value = output(
        "The motor's mechanical energy for each kilogram",
        "kWh/kg",
        decimals=3,
        scale=(0, 1),
        needs=MOTOR,
    )
    sample_age: Value = output(
        "Since a sample, the feeder or the wall gauge last corrected this material's flow",
        "min",
        scale=AGE_RANGE,
        origin=Origin.CONFIGURED,
    )
    source: Value = output(
        "Whether the feeder is weighing the throughput now", Source, needs=FEEDER_THROUGHPUT
    )


@declares_outputs
class TubeOutputs:
    weight_per_metre: Value = _size(WEIGHT, "The {} of the piece now at the laser")
    weight_per_metre_uncertainty: Value = _interval(WEIGHT)
    inner_diameter: Value = _gauged(INNER)
    inner_diameter_uncertainty: Value = _interval(INNER)
    wall_thickness: Value = _gauged(WALL)
    wall_thickness_uncertainty: Value = _interval(WALL)
    outer_diameter: Value = _size(
        OUTER, "The laser's reading, or the mean of its axes", origin=Origin.MEASURED
    )
    reason: Value = output("Why the tube's values are Uncertain or Bad", Kind.TEXT)
    speed_correction: Value = output(
        "What a measured length adds to the encoder's line speed",
        "%",
        decimals=2,
        scale=CORRECTION_RANGE,
    )
    total_length: Value = output("Tube hauled off", "m", scale=COUNTER_RANGE)
    ovality: Value = _size(
        OUTER,
        "The difference between the laser's axes",
        origin=Origin.MEASURED,
        needs=OUTER_DIAMETER_Y,
    )
    source: Value = output(
        "Whether the wall gauge gives the wall and the inner diameter", Source, needs=WALL_THICKNESS
    )


@declares_outputs
class ProductOutputs:
    name: Value = output("The product being made, or empty", Kind.TEXT)
    material: Value = output("Its material", Kind.TEXT)
    choices: Value = output("The products, separated by commas", Kind.TEXT, needs=PRODUCTS)
    weight_per_metre_low: Value = _limit(WEIGHT, "lower")
    weight_per_metre_high: Value = _limit(WEIGHT, "upper")
    outer_diameter_low: Value = _limit(OUTER, "lower")
    outer_diameter_high: Value = _limit(OUTER, "upper")
    inner_diameter_low: Value = _limit(INNER, "lower")
    inner_diameter_high: Value = _limit(INNER, "upper")
    wall_thickness_low: Value = _limit(WALL, "lower")
    wall_thickness_high: Value = _limit(WALL, "upper")


PRODUCT_SUBJECTS = {"flow": FlowOutputs, "tube": TubeOutputs, "product": ProductOutputs}


class ProductResult(NamedTuple):
    flow: FlowOutputs
    tube: TubeOutputs | None
    product: ProductOutputs


class ProductTable:
    def __init__(self, settings: ProductSettings) -> None:
        ranges = _ranges(settings)
        has = {*settings.inputs, *toleranced(settings)}
        if settings.motor is not None:
            has.add(MOTOR)
        if settings.products:
            has.add(PRODUCTS)
        self._flow, self._tube, self._product = (
            OutputGroup[Any](cls, subject, ranges, has) for subject, cls in PRODUCT_SUBJECTS.items()
        )
        tube = () if settings.die_to_laser_m is None else self._tube.outputs
        self.outputs = self._flow.outputs + tube + self._product.outputs

    def values(self, result: ProductResult) -> tuple[Value, ...]:
        tube = self._tube.values(result.tube) if result.tube else ()
        return self._flow.values(result.flow) + tube + self._product.values(result.product)


def product_alarms(settings: ProductSettings) -> tuple[tuple[AlarmKind, str], ...]:
    limits = ((AlarmKind.OutOfTolerance, name) for name in toleranced(settings))
    return (*limits, (AlarmKind.RefitNeeded, REFIT_SUBJECT))


def toleranced(settings: ProductSettings) -> list[str]:
    """The dimensions for which any product has limits."""
    if settings.die_to_laser_m is None:
        return []
    products = settings.products.values()
    return [name for name in DIMENSION_UNITS if any(name in p.tolerances for p in products)]


def _ranges(settings: ProductSettings) -> dict[str, Range]:
    top_cm3_min = _top_flow_cm3_min(settings)
    ranges: dict[str, Range] = {"cm³/min": (0, top_cm3_min), "kg/h": (0.0, top_cm3_min / 10)}
    if settings.die_to_laser_m is not None:
        laser = settings.inputs.get(OUTER_DIAMETER)
        top_mm = laser.high if laser else ASSUMED_DIAMETER_MM
        slow_m_min = SLOW_HAUL_OFF_SHARE * settings.inputs[LINE_SPEED].high
        ranges[OUTER] = ranges[INNER] = (0.0, top_mm)
        ranges[WALL] = (0.0, top_mm / 2)
        ranges[WEIGHT] = (0.0, _rounded(top_cm3_min / slow_m_min))
    return ranges


def _top_flow_cm3_min(settings: ProductSettings) -> float:
    per_revolution = ASSUMED_CM3_PER_REVOLUTION
    if (model := settings.model) is not None:
        per_revolution = 1.25 * max(m.flow_cm3_min / m.speed_rpm for m in model.materials.values())
    return _rounded(per_revolution * settings.inputs[SCREW_SPEED].high)


def _rounded(value: float) -> float:
    return float(f"{value:.2g}")
