"""Set-up advice: the screw and line speeds for a wanted tube."""

import math
from dataclasses import dataclass

from extruder_gateway.core.events import RefusedError
from extruder_gateway.core.product.settings import (
    INNER,
    OUTER,
    WALL,
    WEIGHT,
    Product,
    ProductSettings,
)
from extruder_gateway.core.product.state import Calibration
from extruder_gateway.core.signals import LINE_SPEED, SCREW_SPEED
from extruder_models.flow.curve import FlowCurve
from extruder_models.flow.dies import UNNAMED_DIE, die_name
from extruder_models.flow.steady import Setup, crossing
from extruder_models.tube import line_speed_for_m_min, tube_weight_g_m

SMALLEST, LARGEST = 1e-3, 1e6


@dataclass(frozen=True, slots=True)
class Wanted:
    """A product gives the material, the die and the middle of its tolerances, unless overridden."""

    product: str | None = None
    material: str | None = None
    die: str | None = None
    weight_g_m: float | None = None
    outer_diameter_mm: float | None = None
    inner_diameter_mm: float | None = None
    wall_mm: float | None = None
    line_speed_m_min: float | None = None
    screw_speed_rpm: float | None = None
    """One of the two speeds fixes the rate. With neither, the middle of the die's runs does."""
    mandrel_turns: float | None = None


@dataclass(frozen=True, slots=True)
class Advice:
    material: str
    die: str
    screw_speed_rpm: float
    line_speed_m_min: float
    """As the line's encoder shows it."""
    pressure_bar: float
    melt_temperature_c: float
    mass_flow_kg_h: float
    weight_g_m: float
    weight_uncertainty_g_m: float
    doubts: tuple[str, ...]
    """Where it extrapolates, as clauses."""


def advise(
    settings: ProductSettings, wanted: Wanted, calibration: Calibration | None = None
) -> Advice:
    calibration = calibration or Calibration()
    if settings.model is None:
        raise RefusedError("There is no flow model yet. Run `train flow` first.")
    _check_numbers(wanted)
    product = _product(settings, wanted)
    material = settings.materials[product.material]
    weight_g_m = _weight_g_m(wanted, product, material.solid_density_g_cm3)
    setup = set_up(
        FlowCurve(settings.model, product.material, material), product.die, wanted.mandrel_turns
    )

    correction = calibration.corrections.get(product.material)
    flow_factor = correction.factor if correction else 1.0
    speed_factor = calibration.speed_factor or 1.0

    def line_speed_m_min(screw_rpm: float) -> float:
        kg_h = setup.steady(screw_rpm).flow.kg_h * flow_factor
        return line_speed_for_m_min(kg_h, weight_g_m) / speed_factor

    top_rpm, runs = settings.inputs[SCREW_SPEED].high, setup.resistance.dies[setup.die].speed
    screw_rpm = wanted.screw_speed_rpm or (runs.low + runs.high) / 2
    if screw_rpm > top_rpm:
        raise RefusedError(f"The screw's range ends at {top_rpm:g} rpm.")
    if (asked_m_min := wanted.line_speed_m_min) is not None:
        if (fastest_m_min := line_speed_m_min(top_rpm)) < asked_m_min:
            raise RefusedError(
                f"Even at {top_rpm:g} rpm, the end of its range, the screw makes only "
                f"{fastest_m_min:.3g} m/min of this tube. Ask for a lower line speed."
            )
        screw_rpm = crossing(lambda rpm: line_speed_m_min(rpm) - asked_m_min, 0.0, top_rpm)

    steady, speed_m_min = setup.steady(screw_rpm), line_speed_m_min(screw_rpm)
    if speed_m_min <= 0:
        raise RefusedError("The flow model gives no flow at that speed. Ask for a higher one.")
    doubts = steady.doubts
    if (haul_off := settings.inputs.get(LINE_SPEED)) and speed_m_min > haul_off.high:
        doubts += (f"the line speed is past the end of its range, {haul_off.high:g} m/min",)
    if settings.alarm_high is not None and steady.pressure_bar > settings.alarm_high:
        doubts += (f"{settings.pressure} is above its alarm limit of {settings.alarm_high:g} bar",)
    return Advice(
        product.material,
        setup.die,
        screw_rpm,
        speed_m_min,
        steady.pressure_bar,
        steady.temperature_c,
        steady.flow.kg_h * flow_factor,
        weight_g_m,
        weight_g_m * steady.flow.uncertainty,
        doubts,
    )


def set_up(curve: FlowCurve, die: str | None, mandrel_turns: float | None) -> Setup:
    """A model of one die serves when none is named."""
    resistance = curve.model.resistance
    if resistance is None:
        raise RefusedError("The flow model's runs gave no pressure. Train it on runs that do.")
    dies = {name.casefold(): name for name in resistance.dies}
    found = None if die is None else dies.get(die_name(die).casefold())
    if len(dies) == 1 and (die is None or UNNAMED_DIE in dies):
        found = next(iter(resistance.dies))
    if found is None:
        problem = "Name the die" if die is None else f'No run had die "{die}"'
        raise RefusedError(
            f"{problem}. The flow model knows: {', '.join(filter(None, dies.values()))}."
        )
    return Setup(curve, resistance, found, mandrel_turns)


def _check_numbers(wanted: Wanted) -> None:
    sizes = (wanted.weight_g_m, wanted.outer_diameter_mm, wanted.inner_diameter_mm, wanted.wall_mm)
    speeds = (wanted.line_speed_m_min, wanted.screw_speed_rpm)
    if any(v is not None and not SMALLEST <= v <= LARGEST for v in (*sizes, *speeds)):
        raise RefusedError(f"Sizes and speeds must be between {SMALLEST:g} and {LARGEST:.0f}.")
    if not math.isfinite(wanted.mandrel_turns or 0.0):
        raise RefusedError("The mandrel's turns must be a number.")
    if None not in speeds:
        raise RefusedError("Give the line speed or the screw speed. The other follows from it.")


def _product(settings: ProductSettings, wanted: Wanted) -> Product:
    name = wanted.product or (None if wanted.material else settings.default_product)
    if name is not None and name not in settings.products:
        known = ", ".join(settings.products) or "none"
        raise RefusedError(f'There is no product "{name}". The config has: {known}.')
    base = Product(settings.default_material or "") if name is None else settings.products[name]
    material = wanted.material or base.material
    if material not in settings.materials:
        problem = f'There is no material "{material}"' if material else "Name a product or material"
        raise RefusedError(
            f"{problem}. The config's materials are: {', '.join(settings.materials)}."
        )
    return Product(material, wanted.die or base.die, tolerances=base.tolerances)


def _weight_g_m(wanted: Wanted, product: Product, solid_g_cm3: float) -> float:
    asked = {
        WEIGHT: wanted.weight_g_m,
        OUTER: wanted.outer_diameter_mm,
        WALL: wanted.wall_mm,
        INNER: wanted.inner_diameter_mm,
    }
    sizes = {name: size for name, size in asked.items() if size is not None}
    if len(sizes.keys() - {OUTER}) > 1 and sizes.keys() != {WALL, INNER}:
        raise RefusedError("Give the weight, or two of outer diameter, inner diameter and wall.")
    asked_for_a_size = bool(sizes)
    for name in asked:
        complete = WEIGHT in sizes or len(sizes) >= 2
        if (
            name in product.tolerances
            and not complete
            and not (name == WEIGHT and asked_for_a_size)
        ):
            sizes.setdefault(name, sum(product.tolerances[name]) / 2)
    if WEIGHT in sizes:
        return sizes[WEIGHT]
    if len(sizes) < 2:
        raise RefusedError("Give the weight, or two of outer diameter, inner diameter and wall.")
    outer_mm = sizes[OUTER] if OUTER in sizes else sizes[INNER] + 2 * sizes[WALL]
    inner_mm = sizes[INNER] if INNER in sizes else outer_mm - 2 * sizes[WALL]
    if not 0 <= inner_mm < outer_mm:
        raise RefusedError(f"No tube is {outer_mm:g} mm outside and {inner_mm:g} mm inside.")
    return tube_weight_g_m(outer_mm, inner_mm, solid_g_cm3)
