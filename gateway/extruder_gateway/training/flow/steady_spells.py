"""Finds the steady spells in which a feeder or wall gauge measured the flow, as runs."""

import math
from collections import defaultdict, deque
from collections.abc import Iterator
from itertools import groupby
from statistics import fmean
from typing import NamedTuple

from extruder_gateway.core.product.instruments import instruments_of
from extruder_gateway.core.product.samples import Sample
from extruder_gateway.core.product.settings import ProductSettings
from extruder_gateway.core.signals import MELT_TEMPERATURE, SCREW_SPEED
from extruder_gateway.core.values import Status
from extruder_gateway.store.entries import SampleEntry, from_ms
from extruder_gateway.store.history_scan import HistoryScan
from extruder_gateway.store.layout import read_marks

# Long enough to average a feeder's noise away, and seen in a row of every so many seconds.
SPELL_S, ROW_S = 600, 20
# Shares by which speed, and flow and pressure, may range within a spell.
STEADY_SPEED, STEADY_LOAD = 0.01, 0.06
# Days at one operating point would outweigh the few spells elsewhere. The latest ones count.
SAME_POINT, SPELLS_PER_POINT = 0.1, 3


class HistoryRow(NamedTuple):
    time_ms: int
    making: tuple[str, str, bool] | None
    """Material, product, and whether it is simulated. None unless the flow was measured."""
    speed_rpm: float
    kg_h: float
    temperature_c: float
    pressure_bar: float


def steady_spells(scan: HistoryScan, line: str, settings: ProductSettings) -> list[SampleEntry]:
    user = " or ".join(kind.words for kind in instruments_of(settings))
    points: dict[object, deque[SampleEntry]] = defaultdict(lambda: deque(maxlen=SPELLS_PER_POINT))
    for making, rows in groupby(_rows(scan, settings.pressure), lambda row: row.making):
        if making is None or making[0] not in settings.materials:
            continue
        material, name, simulated = making
        die = settings.products[name].die if name in settings.products else None
        for spell in _spells(rows):
            *_, speeds, flows, temperatures, pressures = zip(*spell, strict=True)
            rpm, temperature_c, bar = fmean(speeds), _mean(temperatures), _mean(pressures)
            sample = Sample(material, die, rpm, temperature_c, bar, fmean(flows), None, None, True)
            entry = SampleEntry(from_ms(spell[-1].time_ms), line, user, sample, False, simulated)
            point = (round(math.log(max(x or 1.0, 1.0)) / SAME_POINT) for x in (rpm, bar))
            points[material, die, *point].append(entry)
    return [entry for entries in points.values() for entry in entries]


def _spells(rows: Iterator[HistoryRow]) -> Iterator[list[HistoryRow]]:
    """The correction needs a spell to settle, so the first of each steady stretch is left out."""
    spell: list[HistoryRow] = []
    settled = False
    for row in rows:
        if spell and not _goes_on(spell, row):
            spell, settled = [], False
        spell.append(row)
        if len(spell) * ROW_S >= (SPELL_S if settled else SPELL_S / 2):
            if settled:
                yield spell
            spell, settled = [row], True


def _goes_on(spell: list[HistoryRow], row: HistoryRow) -> bool:
    first = spell[0]
    return (
        row.time_ms - spell[-1].time_ms <= 2000 * ROW_S
        and math.isclose(row.speed_rpm, first.speed_rpm, rel_tol=STEADY_SPEED)
        and math.isclose(row.kg_h, first.kg_h, rel_tol=STEADY_LOAD)
        and not abs(row.pressure_bar - first.pressure_bar) > STEADY_LOAD * first.pressure_bar
    )


def _rows(scan: HistoryScan, pressure: str) -> Iterator[HistoryRow]:
    for block in scan.every(ROW_S):
        layout = block.layout
        good = ["flow.Mass", "flow.SampleAge", *([f"{pressure}.Best"] if pressure else [])]
        if not layout.positions.keys() >= set(good):
            continue
        making = {}
        for packed in set(block.marks):
            marks = read_marks(packed)
            material, name = (
                layout.text_of(layout.positions[f"product.{part}"], marks) or ""
                for part in ("Material", "Name")
            )
            if all(marks.statuses[layout.positions[each]] is Status.Good for each in good):
                making[packed] = material, name, marks.simulated
        columns = {name: block.matrix[:, layout.columns[name]].tolist() for name in good}
        columns |= {name: readings.tolist() for name, readings in block.readings.items()}
        missing = [math.nan] * len(block.marks)
        wanted = (SCREW_SPEED, "flow.Mass", MELT_TEMPERATURE, pressure)
        for time_ms, packed, age_min, *numbers in zip(
            block.time_ms.tolist(),
            block.marks,
            columns["flow.SampleAge"],
            *(columns.get(name, missing) for name in wanted),
            strict=True,
        ):
            # A long refill may age it by a minute. A sample by hand soon ages further.
            yield HistoryRow(time_ms, making.get(packed) if age_min <= 1 else None, *numbers)


def _mean(values: tuple[float, ...]) -> float | None:
    known = [value for value in values if math.isfinite(value)]
    return fmean(known) if known else None
