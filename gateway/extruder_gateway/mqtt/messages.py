"""The JSON that the broker gets."""

from datetime import datetime, timedelta

from pydantic_core import to_json

from extruder_gateway.core.outputs import is_pressure, source_of
from extruder_gateway.core.values import Output, Status, Value
from extruder_gateway.store.entries import Row, to_iso

FORMAT = 1
STATUS_EVERY_S = 20.0
# One refresh may be missed.
STATUS_HOLDS_S = 3 * STATUS_EVERY_S
OFFLINE = to_json({"format": FORMAT, "online": False})

QUALITIES = {
    status: {"quality": "Bad" if status.is_bad else "Uncertain", "status": status.name}
    for status in Status
} | {Status.Good: {"quality": "Good"}}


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


def cycle_message(row: Row, *, late: bool) -> bytes:
    values = row.by_name
    return to_json(
        {
            "format": FORMAT,
            "line": row.line,
            "cycle": row.number,
            "time": to_iso(row.time),
            "late": late,
            "simulated": row.simulated,
            "values": {output.name: _entry(output, values) for output in row.outputs},
            "inputs": {n: r for n, r in row.readings.items() if not is_pressure(n, values)},
        },
        inf_nan_mode="null",
    )


def _entry(output: Output, values: dict[str, Value]) -> dict[str, object]:
    value, status = values[output.name]
    if output.labels and isinstance(value, int):
        value = output.labels[value]
    elif isinstance(value, float):
        value = round(value, output.decimals)
    entry: dict[str, object] = {"value": value, **QUALITIES[status]}
    if output.unit:
        entry["unit"] = output.unit
        if (source := source_of(output.name, values)) is not None:
            entry["source"] = source.name
    return entry
