"""Columns that runs, points and material tables share, checked and in standard units."""

from collections.abc import Collection, Mapping
from pathlib import Path

import numpy as np

from extruder_gateway.config.plant_units import STANDARD_UNITS, Units
from extruder_gateway.errors import UserError
from extruder_gateway.logs.options import ReadOptions
from extruder_gateway.logs.table import PlainTable, read_table
from extruder_gateway.text import did_you_mean, folded, printable, quoted
from extruder_models.arrays import Floats
from extruder_models.flow.dies import die_name

MATERIAL = "material"
DIE = "die"
PRODUCT = "product"


def read_rows(path: Path, reading: ReadOptions, most: int) -> PlainTable:
    table = read_table(path, reading)
    if not 0 < len(table) <= most:
        raise UserError(f"{path}: the table has {len(table)} rows. It needs 1 to {most}.")
    return table


def require_within(
    table: PlainTable,
    name: str,
    values: Floats,
    limits: tuple[float, float],
    unit: str,
    units: Units = STANDARD_UNITS,
) -> Floats:
    """Empty cells pass."""
    for row in np.flatnonzero((values < limits[0]) | (values > limits[1])).tolist():
        to = units.of(unit)
        value, low, high = map(to.shown, (values[row], *limits))
        raise UserError(
            f"{table.place(row)}: {name} is {value:g} {to.unit}, outside {low:g} to {high:g}. "
            "Check the number and its unit."
        )
    return values


def scaled(
    table: PlainTable,
    name: str,
    scales: Mapping[str, float],
    allow_empty: bool = False,
    usual: str = "",
) -> Floats:
    """In the first of the units. Where the table states none, it is `usual` or else that one."""
    stated = table.unit(name) or usual
    by_spelling = {folded(unit): scale for unit, scale in scales.items()}
    scale = by_spelling.get(folded(stated or "") or next(iter(by_spelling)))
    if scale is None:
        raise UserError(
            f"{table.path}: column {quoted(name)} is in {quoted(stated or '')}. "
            f"Use one of: {', '.join(scales)}."
        )
    return table.numbers(name, allow_empty) * scale


def known_names(table: PlainTable, column: str, known: Collection[str]) -> list[str]:
    """Each row's material or product as the config spells it, or empty."""
    if table.find(column) is None:
        return [""] * len(table)
    spellings = {folded(name): name for name in known}
    names = []
    for row, text in enumerate(table.texts(column)):
        name = text if text in known or not text else spellings.get(folded(text))
        if name is None:
            raise UserError(
                f"{table.place(row, column)}: the config has no {column} {quoted(text)}."
                + (did_you_mean(text, known) or f" Add it under `{column}s`.")
            )
        names.append(name)
    return names


def die_names(table: PlainTable) -> list[str]:
    if table.find(DIE) is None:
        return [""] * len(table)
    return [die_name(printable(text)) for text in table.texts(DIE)]
