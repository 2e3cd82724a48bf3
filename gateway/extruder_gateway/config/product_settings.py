"""Turns a line's `flow` and `tube` sections into the settings of its product sensor."""

from dataclasses import replace

from extruder_gateway.config.documents import json_error, read_json
from extruder_gateway.config.gateway import GatewayConfig
from extruder_gateway.config.line import ResolvedSignal
from extruder_gateway.config.plant_units import Units
from extruder_gateway.config.product import ProductConfig
from extruder_gateway.config.units import WEIGHT_PER_LENGTH
from extruder_gateway.core.product.settings import (
    INNER,
    OUTER,
    WALL,
    WEIGHT,
    Motor,
    Product,
    ProductSettings,
)
from extruder_gateway.core.signals import SCREW_SPEED, Signal
from extruder_models.flow.model import FlowModel


def bare_product_settings(config: GatewayConfig, name: str) -> ProductSettings | None:
    """With no model read."""
    line = config.lines[name]
    if line.flow is None:
        return None
    pressure, limit = line.flow.pressure or "", None
    if pressure and (high := line.pressures[pressure].alarm_high) is not None:
        limit = line.tags[pressure].from_log.to_standard(high)
    return ProductSettings(
        alarm_high=limit,
        pressure=pressure,
        die_pressure=next((n for n, given in line.pressures.items() if given.after_screen), ""),
        inputs={signal: signal_of(line.tags[signal]) for signal in line.inputs},
        materials={key: given.material() for key, given in config.materials.items()},
        products={key: _product(p, config.plant_units) for key, p in config.products.items()},
        default_product=line.flow.product,
        default_material=line.flow.material,
        purge_revolutions=line.flow.purge_revolutions,
        motor=Motor(**line.flow.motor.model_dump()) if line.flow.motor else None,
        die_to_laser_m=line.tube.laser_distance_m if line.tube else None,
        die_to_wall_gauge_m=line.tube.wall_gauge_distance_m if line.tube else None,
    )


def product_settings(config: GatewayConfig, name: str) -> ProductSettings | None:
    """A model file that does not exist yet is left out; one that does not fit is refused."""
    settings, flow = bare_product_settings(config, name), config.lines[name].flow
    if settings is None or flow is None or flow.model is None or not flow.model.exists():
        return settings
    model = read_json(flow.model, FlowModel)
    if model.needs_pressure and model.pressure != flow.pressure:
        named = f'"{flow.pressure}"' if flow.pressure else "missing"
        problem = (
            f'the model was trained on "{model.pressure}", but lines.{name}.flow.pressure is '
            f"{named}. Correct that, or run `train flow` again."
        )
        raise json_error(flow.model, ("pressure",), problem)
    tags, ranges = config.lines[name].tags, model.ranges
    for key, trained, tag in (
        ("speed", ranges.speed, tags[SCREW_SPEED]),
        ("pressure", ranges.pressure, tags.get(settings.pressure)),
    ):
        if tag is None:
            continue
        signal = signal_of(tag)
        # Training takes no run that the sensor could not have read.
        if trained and (trained.unit != signal.unit or trained.high > signal.possible[1]):
            problem = (
                f"the model was trained up to {trained.high:.4g} {trained.unit}, but {tag.name} "
                f"reads up to {signal.high:.4g} {signal.unit}. Correct its `range` and `unit`, "
                "or run `train flow` again."
            )
            raise json_error(flow.model, ("ranges", key), problem)
    return replace(settings, model=model)


def signal_of(tag: ResolvedSignal) -> Signal:
    low, high = map(tag.from_log.to_standard, tag.config.range)
    return Signal(tag.name, tag.from_log.standard_unit, low, high)


def _product(given: ProductConfig, units: Units) -> Product:
    limits, to_mm = given.tolerances, units.of("mm").typed
    stated = (
        (WEIGHT, limits.weight_per_metre, float),
        (WEIGHT, limits.weight_per_100ft, WEIGHT_PER_LENGTH.units["lb/100 ft"].to_standard),
        (OUTER, limits.outer_diameter, to_mm),
        (INNER, limits.inner_diameter, to_mm),
        (WALL, limits.wall_thickness, to_mm),
    )
    tolerances = {name: (read(ends[0]), read(ends[1])) for name, ends, read in stated if ends}
    return Product(given.material, given.die, given.code, tolerances)
