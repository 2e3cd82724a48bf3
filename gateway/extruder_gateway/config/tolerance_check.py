"""Finds tolerances that cannot belong to the tube at the laser, as when their unit is mistaken."""

from collections.abc import Iterator
from typing import NamedTuple

from extruder_gateway.config.plant_units import Units
from extruder_gateway.config.units import INCH_MM
from extruder_gateway.core.product.settings import (
    DIMENSION_UNITS,
    DIMENSION_WORDS,
    INNER,
    OUTER,
    WALL,
    WEIGHT,
    ProductSettings,
)
from extruder_gateway.text import quoted
from extruder_models.tube import tube_weight_g_m

# Shares of the laser's reading, or for the weight of a solid rod that thick. They take in any
# usual tube, and leave out inches taken for millimetres and lb/100 ft taken for g/m.
NEAR = {OUTER: (1 / 2, 2.0), INNER: (1 / 20, 2.0), WALL: (1 / 150, 1.0), WEIGHT: (1 / 40, 4.0)}


class Objection(NamedTuple):
    text: str
    is_certain: bool
    """Otherwise the line may just be making another product."""


def objections(
    settings: ProductSettings, laser_mm: float, product: str | None, units: Units
) -> Iterator[Objection]:
    """`product` is the PLC's choice, if it makes one."""
    toleranced = [name for name, given in settings.products.items() if given.tolerances]
    far = {name: _far_from(settings, name, laser_mm) for name in toleranced}
    making = product or settings.default_product
    none_fits = all(far.values()) and making in (None, *toleranced)
    for name in filter(far.get, toleranced):
        is_slip = any(
            not set(_far_from(settings, name, laser_mm * ratio)) - {WEIGHT}
            for ratio in (INCH_MM, 1 / INCH_MM)
        )
        if name == making or is_slip or (none_fits and making is None):
            limits = settings.products[name].tolerances
            listed = ", ".join(
                f"{DIMENSION_WORDS[size]} {limits[size][0]:g} to {limits[size][1]:g} "
                + DIMENSION_UNITS[size]
                for size in far[name]
            )
            text = units.text(f"{listed}: nowhere near a tube of {laser_mm:.4g} mm at the laser.")
            yield Objection(
                f"{quoted(name)} has {text} {_remedy(far[name], units)}",
                none_fits or name == product,
            )


def _far_from(settings: ProductSettings, name: str, laser_mm: float) -> list[str]:
    product = settings.products[name]
    rod_g_m = tube_weight_g_m(laser_mm, 0, settings.materials[product.material].solid_density_g_cm3)
    far = []
    for size, (low, high) in product.tolerances.items():
        least, most = (share * (rod_g_m if size == WEIGHT else laser_mm) for share in NEAR[size])
        if high < least or low > most:
            far.append(size)
    return far


def _remedy(far: list[str], units: Units) -> str:
    sizes = f"Sizes are read in {units.of('mm').unit}; `units` changes that."
    weight = "A weight goes under weight_per_metre or weight_per_100ft, as its unit is."
    return " ".join([sizes] * (far != [WEIGHT]) + [weight] * (WEIGHT in far))
