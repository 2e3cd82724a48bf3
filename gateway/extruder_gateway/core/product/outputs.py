"""The outputs and alarms of the flow and tube sensor, in the order in which it gives them."""

from extruder_gateway.core.alarms import AlarmKind
from extruder_gateway.core.product.settings import (
    DIMENSION_UNITS,
    DIMENSION_WORDS,
    INNER,
    OUTER,
    WALL,
    WEIGHT,
    ProductSettings,
)
from extruder_gateway.core.signals import LINE_SPEED, OUTER_DIAMETER, OUTER_DIAMETER_Y, SCREW_SPEED
from extruder_gateway.core.values import Kind, Output

REFIT_SUBJECT = "flow"
INTERVAL = "Half-width of the 95% interval of"
# Display ranges only: for a line with no model or no laser, and the slowest usual haul-off.
ASSUMED_CM3_PER_REVOLUTION = 25.0
ASSUMED_DIAMETER_MM = 100.0
SLOW_HAUL_OFF_SHARE = 0.1
COUNTER_RANGE = (0.0, 1e9)


def product_outputs(settings: ProductSettings) -> tuple[Output, ...]:
    top_cm3_min = _top_flow_cm3_min(settings)
    outputs = _flow_outputs(settings, top_cm3_min)
    top = {}
    if settings.die_to_laser_m is not None:
        laser = settings.inputs.get(OUTER_DIAMETER)
        top = dict.fromkeys((OUTER, INNER), laser.high if laser else ASSUMED_DIAMETER_MM)
        top[WALL] = top[OUTER] / 2
        slow_m_min = SLOW_HAUL_OFF_SHARE * settings.inputs[LINE_SPEED].high
        top[WEIGHT] = _rounded(top_cm3_min / slow_m_min)
        outputs += _tube_outputs(settings, top)
    outputs += [
        Output("product.Name", Kind.TEXT, "The product being made, or empty"),
        Output("product.Material", Kind.TEXT, "Its material"),
    ]
    if settings.products:
        outputs.append(Output("product.Choices", Kind.TEXT, "The products, separated by commas"))
    for name in toleranced(settings):
        unit = DIMENSION_UNITS[name]
        for end, side in (("Low", "lower"), ("High", "upper")):
            description = f"The product's {side} limit for the {DIMENSION_WORDS[name]}"
            outputs.append(_number(f"product.{name}{end}", description, unit, top[name]))
    return tuple(outputs)


def product_alarms(settings: ProductSettings) -> tuple[tuple[AlarmKind, str], ...]:
    limits = ((AlarmKind.OutOfTolerance, name) for name in toleranced(settings))
    return (*limits, (AlarmKind.RefitNeeded, REFIT_SUBJECT))


def toleranced(settings: ProductSettings) -> list[str]:
    """The dimensions for which any product has limits."""
    if settings.die_to_laser_m is None:
        return []
    products = settings.products.values()
    return [name for name in DIMENSION_UNITS if any(name in p.tolerances for p in products)]


def _flow_outputs(settings: ProductSettings, top_cm3_min: float) -> list[Output]:
    top_kg_h = top_cm3_min / 10
    correction = "What samples add to the model's flow of this material"
    outputs = [
        Output(
            "flow.Volumetric", Kind.NUMBER, "Melt leaving the die", "cm³/min", (0, top_cm3_min), 1
        ),
        _number("flow.Mass", "Throughput", "kg/h", top_kg_h),
        _number("flow.MassUncertainty", f"{INTERVAL} the throughput", "kg/h", top_kg_h),
        Output("flow.Reason", Kind.TEXT, "Why the flow is Uncertain, Bad or zero"),
        Output("flow.Correction", Kind.NUMBER, correction, "%", (-25.0, 25.0), 2),
        Output(
            "flow.TotalMass",
            Kind.NUMBER,
            "Extruded while the flow had a value",
            "kg",
            COUNTER_RANGE,
            1,
        ),
    ]
    if settings.motor is not None:
        description = "The motor's mechanical energy for each kilogram"
        outputs.append(Output("flow.SpecificEnergy", Kind.NUMBER, description, "kWh/kg", (0, 1), 3))
    return outputs


def _tube_outputs(settings: ProductSettings, top: dict[str, float]) -> list[Output]:
    outputs = []
    for name in (WEIGHT, INNER, WALL):
        unit, words = DIMENSION_UNITS[name], DIMENSION_WORDS[name]
        outputs += [
            _number(f"tube.{name}", f"The {words} of the piece now at the laser", unit, top[name]),
            _number(f"tube.{name}Uncertainty", f"{INTERVAL} the {words}", unit, top[name]),
        ]
    correction = "What a measured length adds to the encoder's line speed"
    outputs += [
        _number(f"tube.{OUTER}", "The laser's reading, or the mean of its axes", "mm", top[OUTER]),
        Output("tube.Reason", Kind.TEXT, "Why the tube's values are Uncertain or Bad"),
        Output("tube.SpeedCorrection", Kind.NUMBER, correction, "%", (-25.0, 25.0), 2),
        Output("tube.TotalLength", Kind.NUMBER, "Tube hauled off", "m", COUNTER_RANGE, 0),
    ]
    if OUTER_DIAMETER_Y in settings.inputs:
        description = "The difference between the laser's axes"
        outputs.append(_number("tube.Ovality", description, "mm", top[OUTER]))
    return outputs


def _number(name: str, description: str, unit: str, high: float) -> Output:
    return Output(name, Kind.NUMBER, description, unit, (0.0, high), 3 if unit == "mm" else 2)


def _top_flow_cm3_min(settings: ProductSettings) -> float:
    per_revolution = ASSUMED_CM3_PER_REVOLUTION
    if (model := settings.model) is not None:
        per_revolution = 1.25 * max(m.flow_cm3_min / m.speed_rpm for m in model.materials.values())
    return _rounded(per_revolution * settings.inputs[SCREW_SPEED].high)


def _rounded(value: float) -> float:
    return float(f"{value:.2g}")
