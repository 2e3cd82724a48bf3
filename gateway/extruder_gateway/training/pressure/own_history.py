"""The gateway's own history as recordings, one for each day."""

import hashlib
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from extruder_gateway.core.alarms import AlarmKind, alarm_name
from extruder_gateway.core.settings import LineSettings
from extruder_gateway.core.signals import SCREW_SPEED
from extruder_gateway.core.values import Health, Source
from extruder_gateway.store.history_scan import Block, HistoryScan
from extruder_gateway.store.history_schema import HISTORY
from extruder_gateway.store.layout import read_marks
from extruder_gateway.training.pressure.recordings import DAY_S, Recording
from extruder_gateway.training.pressure.samples import SHORT_GAP_S
from extruder_gateway.training.pressure.stretches import (
    MOST_LEARNED_ROWS,
    STRETCH_ROWS,
    SURVEY_ROWS,
    choose,
)
from extruder_models.arrays import Flags, Indices
from extruder_models.record import DataSource


def read_history(scan: HistoryScan, settings: LineSettings) -> list[Recording]:
    """Empty where nothing is stored of the line. A long history is never read whole."""
    blocks = scan.every(1)
    if scan.cycles > MOST_LEARNED_ROWS:
        blocks = scan.stretches(_worth_reading(scan, settings))
    whole, cycles = _gathered(blocks, settings)
    if not whole.time_s.size:
        return []
    # Counted from the first row, so that midnight does not part a short history.
    days = (whole.time_s - whole.time_s[0]) // DAY_S
    # A stretch stays whole, in the day in which it starts.
    starts = (np.diff(cycles // STRETCH_ROWS) > 0) | (np.diff(whole.time_s) > SHORT_GAP_S)
    days = np.maximum.accumulate(days * np.r_[True, starts])
    return [_named(whole.take(days == day)) for day in np.unique(days)]


def is_history(source: DataSource) -> bool:
    return source.file.startswith(f"{HISTORY.file_name} ")


def _worth_reading(scan: HistoryScan, settings: LineSettings) -> list[tuple[int, int]]:
    survey, cycles = _gathered(scan.every(SURVEY_ROWS), settings)
    [chosen] = choose([survey], [cycles // STRETCH_ROWS], settings)
    return [(number * STRETCH_ROWS, (number + 1) * STRETCH_ROWS - 1) for number in chosen]


def _gathered(blocks: Iterable[Block], settings: LineSettings) -> tuple[Recording, Indices]:
    """With each row's cycle. What the simulator gave is left out beside a real line's rows."""
    names = [*settings.inputs, *settings.pressures]
    tables = [np.empty((3 + 2 * len(names), 0))]
    for block in blocks:
        absent = np.full(len(block.cycles), np.nan)
        readings = [block.readings.get(name, absent) for name in names]
        simulated = [read_marks(marks).simulated for marks in block.marks]
        doubts = [_doubted(block, name, settings) for name in names]
        tables.append(np.array([block.cycles, block.time_ms, simulated, *readings, *doubts]))
    table = np.hstack(tables)
    unmarked, speeds = table[2] == 0, table[3 + names.index(SCREW_SPEED)]
    # Until the simulator is connected its rows have no mark, and no speed either.
    is_real = (unmarked & (speeds > 0)).any()
    cycles, time_ms, marks, *columns = table[:, unmarked] if is_real else table
    signals = {
        name: values
        for name, values in zip(names, columns, strict=False)
        if name == SCREW_SPEED or np.isfinite(values).any()
    }
    suspect = {name: rows > 0 for name, rows in zip(names, columns[len(names) :], strict=True)}
    recording = Recording("", time_ms / 1000, signals, suspect, bool(marks.any()))
    return recording, cycles.astype(np.intp)


def _doubted(block: Block, name: str, settings: LineSettings) -> Flags:
    """Where the service did not take the reading for a sound measurement."""
    layout = block.layout
    if name not in layout.signals:
        return np.zeros(len(block.cycles), bool)
    if name in settings.pressures:
        health, source = (layout.columns[f"{name}.{output}"] for output in ("Health", "Source"))
        verdicts = block.matrix[:, [health, source]]
        return np.asarray((verdicts != [Health.Normal, Source.Measured]).any(axis=1))
    alarm, alarms = alarm_name(AlarmKind.InputFailed, name), layout.positions["Alarms"]
    failed = {
        marks: alarm in (layout.text_of(alarms, read_marks(marks)) or "").split()
        for marks in set(block.marks)
    }
    return np.array([failed[marks] for marks in block.marks])


def _named(day: Recording) -> Recording:
    digest = hashlib.sha256(np.array([day.time_s, *day.signals.values()]).tobytes()).hexdigest()
    start = np.datetime64(int(day.time_s[0]), "s").astype("datetime64[m]")
    return replace(day, name=f"{HISTORY.file_name} {start}Z", sha256=digest)
