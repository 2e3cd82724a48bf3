"""Carries a correction of a signal's `unit` or `raw` back to the readings from before it."""

import math
import sqlite3
from collections import defaultdict

import numpy as np

from extruder_gateway.core.signals import SCREW_SPEED
from extruder_gateway.store.history_schema import intact
from extruder_gateway.store.stored_line import StoredLine
from extruder_gateway.store.wiring import SignalWiring
from extruder_models.arrays import Floats

SAMPLED_ROWS = 10_000
# Production alone seldom moves a signal's usual level by this factor. °C and °F are 1.9 apart.
CLEARLY_NEARER = 1.5

Change = tuple[SignalWiring, SignalWiring]
"""How a tag was scaled then, and how it is now."""


class UnitCorrections:
    """A new unit for the same tag is taken to put a mistake right, unless the readings show that
    the tag itself changed with it."""

    def __init__(self, connection: sqlite3.Connection, line: StoredLine) -> None:
        newest = {wiring.address: wiring for wiring in line.signals.values()}
        self._changes: dict[tuple[int, str], Change] = {}
        for place, then in line.wirings.items():
            now = newest.setdefault(then.address, then)
            if then.address and (then.unit, then.raw) != (now.unit, now.raw):
                self._changes[place] = then, now
        if self._changes:
            usual = self._usual_levels(connection, line)
            self._changes = {
                (key, name): change
                for (key, name), change in self._changes.items()
                if not _tag_changed(change, usual.get((name, change)), usual.get((name, None)))
            }

    @property
    def notes(self) -> list[str]:
        return [
            f"{name} was recorded in {_scale(then)} for a time. That is taken as a mistake, and "
            f"what the PLC gave is read as {_scale(now)}."
            for (_, name), (then, now) in self._changes.items()
        ]

    def applied(self, key: int, name: str, values: Floats) -> Floats:
        """To readings that were stored with the layout `key`."""
        if (change := self._changes.get((key, name))) is None:
            return values
        scale, offset = _correction(change)
        return values * scale + offset

    def _usual_levels(
        self, connection: sqlite3.Connection, line: StoredLine
    ) -> dict[tuple[str, Change | None], float]:
        """Each signal's median under each scaling, as recorded while the screw turned."""
        stride = connection.execute("SELECT count(*) FROM cycles").fetchone()[0] // SAMPLED_ROWS + 1
        rows = connection.execute(f"{line.rows} WHERE number % ? = 0", (stride,))
        found = defaultdict(list)
        for _, _, key, packed, _, _ in intact(rows, line.layouts):
            layout = line.layouts[key]
            readings = dict(zip(layout.signals, layout.unpack(packed), strict=False))
            for name, reading in readings.items():
                if reading > 0 and readings.get(SCREW_SPEED, 0) > 0:
                    found[name, self._changes.get((key, name))].append(reading)
        return {scaling: float(np.median(readings)) for scaling, readings in found.items()}


def _correction(change: Change) -> tuple[float, float]:
    (old_scale, old_offset), (scale, offset) = (wiring.from_plc for wiring in change)
    return scale / old_scale, offset - old_offset * scale / old_scale


def _tag_changed(change: Change, before: float | None, after: float | None) -> bool:
    if before is None or after is None:
        return False
    scale, offset = _correction(change)
    return CLEARLY_NEARER * _apart(before, after) < _apart(before * scale + offset, after)


def _apart(one: float, other: float) -> float:
    return max(one / other, other / one) if one > 0 else math.inf


def _scale(wiring: SignalWiring) -> str:
    return wiring.unit + (" from counts of {:g} to {:g}".format(*wiring.raw) if wiring.raw else "")
