"""The JSON that the broker gets."""

from datetime import datetime, timedelta

from pydantic_core import to_json

from extruder_gateway.core.values import Output, Source, Status, Value
from extruder_gateway.store.entries import Row, to_iso

FORMAT = 1
STATUS_EVERY_S = 20.0
# One refresh may be missed.
STATUS_HOLDS_S = 3 * STATUS_EVERY_S
OFFLINE = to_json({"format": FORMAT, "online": False})

READINGS = (".Measured", "tube.OuterDiameter", "tube.Ovality")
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
    values = {output.name: value for output, value in zip(row.outputs, row.values, strict=True)}
    return to_json(
        {
            "format": FORMAT,
            "line": row.line,
            "cycle": row.number,
            "time": to_iso(row.time),
            "late": late,
            "simulated": row.simulated,
            "values": {output.name: _entry(output, values) for output in row.outputs},
            "inputs": {n: r for n, r in row.readings.items() if f"{n}.Measured" not in values},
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
        # A product's limits come from the config.
        if not output.name.startswith("product."):
            entry["source"] = "Unavailable" if value is None else _source(output.name, values)
    return entry


def _source(name: str, values: dict[str, Value]) -> str:
    if name.endswith(".Best"):
        measured = values[name.removesuffix("Best") + "Source"].value == Source.Measured
    else:
        measured = name.endswith(READINGS)
    return "Measured" if measured else "Estimated"
