"""A log's column of products, read as the PLC's product tag would be."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from extruder_gateway.config.files import spreadsheet_safe
from extruder_gateway.core.frame import Frame
from extruder_gateway.core.settings import LineSettings
from extruder_gateway.logs.log import Log

PRODUCT_COLUMNS = ("product.Name", "product")
_DECIMALS = [mark + "0" * places for mark in ".," for places in range(1, 7)]

Products = list[str | None] | None
"""One for each row. None where the log names no product."""


def products_in(log: Log, settings: LineSettings, notes: list[str]) -> Products:
    """What a product tag would have held in each row. An empty cell keeps the one before."""
    column = next(filter(None, map(log.find, PRODUCT_COLUMNS)), None)
    if settings.product is None:
        return None
    if column is None:
        cells = []
    elif column in log.texts:
        cells = log.text(column).tolist()
    else:
        codes, rows = np.unique(log.column(column), return_inverse=True)
        spelt = [f"{code:.15g}" if code == code else "" for code in codes.tolist()]
        cells = np.array(spelt, dtype=object)[rows].tolist()
    products = settings.product.products.items()
    known = {
        spelling.casefold(): name
        for name, product in products
        for spelling in (product.code or name, spreadsheet_safe(name), name)
    }
    # A historian writes a code as it writes any number.
    known |= {f"{code}{end}": known[code] for code in known if code.isdigit() for end in _DECIMALS}
    names = {cell: known.get(cell.strip().casefold(), cell) for cell in set(cells) if cell}
    if not any(name in settings.product.products for name in names.values()):
        if len(products) > 1 or names:
            notes.append(
                'No column "product" in the log names a product of the config, so all of it is '
                "taken as the line's flow.product."
            )
        return None
    name: str | None = None
    return [name := names.get(cell, name) for cell in cells]


def with_products(frames: Iterator[Frame], products: Products, start: int = 0) -> Iterator[Frame]:
    """`start` is the row of the first frame."""
    if products is None:
        return frames
    named = zip(frames, islice(products, start, None), strict=False)
    return (replace(frame, product=product) for frame, product in named)
