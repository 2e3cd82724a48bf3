"""The JSON that the broker gets."""

from datetime import datetime, timedelta
from functools import lru_cache

from pydantic_core import to_json

from extruder_gateway.config.plant_units import STANDARD_UNITS, Units
from extruder_gateway.config.published import Column, Published
from extruder_gateway.config.units import INPUT_QUANTITIES
from extruder_gateway.core.outputs import is_pressure, source_of
from extruder_gateway.core.signals import MOTOR_CURRENT
from extruder_gateway.core.values import Status, Value
from extruder_gateway.store.entries import Row, to_iso
from extruder_gateway.store.layout import READING_DIGITS

FORMAT = 1
STATUS_EVERY_S = 20.0
# One refresh may be missed.
STATUS_HOLDS_S = 3 * STATUS_EVERY_S
OFFLINE = to_json({"format": FORMAT, "online": False})

QUALITIES = {
    status: {"quality": "Bad" if status.is_bad else "Uncertain", "status": status.name}
    for status in Status
} | {Status.Good: {"quality": "Good"}}

# One for each line's present outputs, and a few for a backlog from before a reload.
_published = lru_cache(256)(Published)


def status_message(now: datetime, backlog_cycles: int) -> bytes:
    """It is retained, so it says when to stop believing it."""
    return to_json(
        {
            "format": FORMAT,
            "online": True,
            "time": to_iso(now),
            "valid_until": to_iso(now + timedelta(seconds=STATUS_HOLDS_S)),
            "backlog_cycles": backlog_cycles,
        }
    )


def cycle_message(row: Row, units: Units = STANDARD_UNITS, *, late: bool) -> bytes:
    values = row.by_name
    inputs = {n: r for n, r in row.readings.items() if not is_pressure(n, values)}
    columns = _published(row.outputs, units).columns
    return to_json(
        {
            "format": FORMAT,
            "line": row.line,
            "cycle": row.number,
            "time": to_iso(row.time),
            "late": late,
            "simulated": row.simulated,
            "values": {column.output.name: _entry(column, values) for column in columns},
            **_inputs(inputs, units),
        },
        inf_nan_mode="null",
    )


def _inputs(readings: dict[str, float | None], units: Units) -> dict[str, object]:
    if not units.are_named:
        return {"inputs": readings}
    known = {name: q for name, q in INPUT_QUANTITIES.items() if name in readings}
    shown = {name: units.of(q.standard) for name, q in known.items()}
    converted = {
        name: float(f"{to.shown(reading):.{READING_DIGITS}g}")
        for name, to in shown.items()
        if (reading := readings[name]) is not None
    }
    # Where two units do not convert, as with A and %, only the config says which it is.
    named = {name: to.unit for name, to in shown.items() if name != MOTOR_CURRENT}
    return {"inputs": readings | converted, "input_units": named}


def _entry(column: Column, values: dict[str, Value]) -> dict[str, object]:
    output, (value, status) = column.output, column.value(values[column.held.name])
    if output.labels and isinstance(value, int):
        value = output.labels[value]
    elif isinstance(value, float):
        value = round(value, output.decimals)
    entry: dict[str, object] = {"value": value, **QUALITIES[status]}
    if output.unit:
        entry["unit"] = output.unit
        if (source := source_of(column.held.name, values)) is not None:
            entry["source"] = source.name
    return entry
