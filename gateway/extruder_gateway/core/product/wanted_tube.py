"""The tube that set-up advice is asked for, completed from a product's tolerances."""

import math
from dataclasses import dataclass

from extruder_gateway.core.actions import RefusedError
from extruder_gateway.core.product.settings import (
    DIMENSION_UNITS,
    DIMENSION_WORDS,
    INNER,
    OUTER,
    WALL,
    WEIGHT,
    Product,
    ProductSettings,
)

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
    """By default, where it is now."""


def check_numbers(wanted: Wanted) -> None:
    sizes = (wanted.weight_g_m, wanted.outer_diameter_mm, wanted.inner_diameter_mm, wanted.wall_mm)
    speeds = (wanted.line_speed_m_min, wanted.screw_speed_rpm)
    if any(v is not None and not SMALLEST <= v <= LARGEST for v in (*sizes, *speeds)):
        raise RefusedError(f"Sizes and speeds must be between {SMALLEST:g} and {LARGEST:.0f}.")
    if not math.isfinite(wanted.mandrel_turns or 0.0):
        raise RefusedError("The mandrel's turns must be a number.")
    if None not in speeds:
        raise RefusedError("Give the line speed or the screw speed. The other follows from it.")


def wanted_product(settings: ProductSettings, wanted: Wanted) -> Product:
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


def wanted_sizes(wanted: Wanted, product: Product) -> dict[str, float]:
    """Enough to give the weight."""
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
        return sizes
    if len(sizes) < 2:
        raise RefusedError("Give the weight, or two of outer diameter, inner diameter and wall.")
    outer_mm = sizes[OUTER] if OUTER in sizes else sizes[INNER] + 2 * sizes[WALL]
    inner_mm = sizes[INNER] if INNER in sizes else outer_mm - 2 * sizes[WALL]
    if not 0 <= inner_mm < outer_mm:
        raise RefusedError(f"No tube is {outer_mm:g} mm outside and {inner_mm:g} mm inside.")
    return sizes


def tube_in_words(sizes: dict[str, float], wanted: Wanted) -> str:
    asked = (wanted.weight_g_m, wanted.outer_diameter_mm, wanted.inner_diameter_mm, wanted.wall_mm)
    typed = dict(zip((WEIGHT, OUTER, INNER, WALL), asked, strict=True))
    return " and ".join(
        f"the {DIMENSION_WORDS[name]} is {size:g} {DIMENSION_UNITS[name]}"
        + " (the middle of its tolerance)" * (typed[name] is None)
        for name, size in sizes.items()
    )
