"""Doubts a tube that is far from any that its die is known to make."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from extruder_gateway.core.product.settings import INNER, OUTER, WALL, WEIGHT

# Drawing down changes the wall far more than the diameter, which a calibrator holds.
DIAMETER_SHARES = (0.9, 1.1)
# A melt can be drawn a good deal thinner before it tears, but swells little beyond its gap.
SECTION_SHARES = (1 / 3, 1.5)
# Of the die's own diameter: from the deepest usual draw to a freely swelling melt.
SHARES_OF_DIE = (0.4, 1.15)


class CrossSection(NamedTuple):
    outer_mm: float | None = None
    section_mm2: float | None = None
    """Of the wall."""


def size_of(sizes: Mapping[str, float], solid_g_cm3: float) -> CrossSection:
    """As much as these dimensions tell. A weight outranks the others."""
    outer_mm, section_mm2 = sizes.get(OUTER), None
    if outer_mm is None and {INNER, WALL} <= sizes.keys():
        outer_mm = sizes[INNER] + 2 * sizes[WALL]
    if WEIGHT in sizes:
        section_mm2 = sizes[WEIGHT] / solid_g_cm3
    elif outer_mm is not None and sizes.keys() & {INNER, WALL}:
        inner_mm = sizes[INNER] if INNER in sizes else max(outer_mm - 2 * sizes[WALL], 0.0)
        section_mm2 = math.pi / 4 * (outer_mm**2 - inner_mm**2)
    return CrossSection(outer_mm, section_mm2)


def die_doubts(
    wanted: CrossSection, known: Sequence[CrossSection], die_mm: float | None
) -> Iterator[str]:
    diameters = [size.outer_mm for size in known if size.outer_mm]
    sections = [size.section_mm2 for size in known if size.section_mm2]
    rod_mm = math.sqrt(4 / math.pi * (wanted.section_mm2 or 0.0))
    if wanted.outer_mm and _beyond(wanted.outer_mm, diameters, DIAMETER_SHARES):
        made = f"{(min if wanted.outer_mm < min(diameters) else max)(diameters):.3g} mm"
        yield f"this die makes tubes of {made}, and may not make one of {wanted.outer_mm:g} mm"
    elif die_mm and (
        _beyond(wanted.outer_mm, [die_mm], SHARES_OF_DIE) or rod_mm > SHARES_OF_DIE[1] * die_mm
    ):
        yield f"going by its name the die is {die_mm:g} mm across, and cannot make this tube"
    if wanted.section_mm2 and _beyond(wanted.section_mm2, sections, SECTION_SHARES):
        nearest = min(sections, key=lambda mm2: abs(mm2 - (wanted.section_mm2 or 0.0)))
        ratio = wanted.section_mm2 / nearest
        fate = "the die's gap may be too narrow" if ratio > 1 else "the melt may tear"
        yield f"the cross-section is {ratio:.0%} of the nearest that this die makes, so {fate}"


def _beyond(value: float | None, known: Sequence[float], shares: tuple[float, float]) -> bool:
    if value is None or not known:
        return False
    return not shares[0] * min(known) <= value <= shares[1] * max(known)
