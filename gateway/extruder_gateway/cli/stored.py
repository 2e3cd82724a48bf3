"""What the commands that read the state folder share."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, date, datetime, time, tzinfo
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from extruder_gateway.errors import UserError
from extruder_gateway.text import not_among

if TYPE_CHECKING:
    from extruder_gateway.config.gateway import GatewayConfig
    from extruder_gateway.store.history_scan import HistoryScan

From = Annotated[
    str | None,
    typer.Option("--from", help="Such as 2026-05-04 or 2026-05-04T06:00, in this PC's zone."),
]
To = Annotated[str | None, typer.Option("--to", help="The same. A date alone includes that day.")]


def read_range(
    start: str | None, end: str | None, zone: tzinfo | None = None
) -> tuple[datetime | None, datetime | None]:
    first = _read_time("--from", start, time.min, zone)
    last = _read_time("--to", end, time.max, zone)
    if first and last and first > last:
        raise UserError("--from is later than --to. Swap them.")
    return first, last


@contextmanager
def stored_in(folder: Path, needed: str = "*.db", otherwise: str = "") -> Iterator[None]:
    from extruder_gateway.store.entries import StorageError

    if os.access(folder, os.F_OK) and not os.access(folder, os.R_OK | os.X_OK):
        raise UserError(f"{folder}: not readable. Run this as root or as the service's user.")
    if not any(folder.glob(needed)):
        raise UserError(
            f"{folder}: nothing is stored here yet. `extruder-gateway run` records.{otherwise}"
        )
    try:
        yield
    except StorageError as error:
        raise UserError(str(error)) from error


def line_names(config: "GatewayConfig", given: str | None) -> list[str]:
    """Today's name, then earlier ones. `--line` may give any, or that of a line since removed."""
    from extruder_gateway.store.history_schema import HISTORY
    from extruder_gateway.store.stored_line import StoredLine
    from extruder_gateway.store.wiring import wiring_of

    if not (config.state_dir / HISTORY.file_name).exists():
        return [config.pick_line(given)]
    with HISTORY.reading(config.state_dir) as connection:
        line = StoredLine(connection, given or config.pick_line(None), wiring_of(config.lines))
    if not line.layouts:
        known = list(dict.fromkeys([*config.lines, *line.all_lines]))
        if line.names[0] not in known:
            raise UserError("--line: " + not_among(line.names[0], known, "lines"))
        if removed := [name for name in known if name not in config.lines]:
            typer.echo(f"`export --line` also takes: {', '.join(removed)}.", err=True)
    return line.names


def scan_history(
    config: "GatewayConfig", line: str | None, start: datetime | None, end: datetime | None
) -> "HistoryScan":
    """Says on stderr where the history is not read just as it was recorded."""
    from extruder_gateway.store.history_scan import HistoryScan
    from extruder_gateway.store.wiring import wiring_of

    name = line_names(config, line)[0]
    scan = HistoryScan(config.state_dir, name, wiring_of(config.lines), start, end)
    for note in scan.notes:
        typer.echo(note, err=True)
    return scan


def _read_time(
    option: str, text: str | None, time_of_day: time, zone: tzinfo | None
) -> datetime | None:
    if text is None:
        return None
    try:
        if len(text.strip()) <= len("2026-05-04"):
            moment = datetime.combine(date.fromisoformat(text.strip()), time_of_day)
        else:
            moment = datetime.fromisoformat(text.strip())
        return moment.replace(tzinfo=moment.tzinfo or zone).astimezone(UTC)
    except (ValueError, OverflowError):
        raise UserError(
            f'{option}: "{text}" is not a time. Write the year first, as in 2026-05-04, '
            '"2026-05-04 06:00" or 2026-05-04T06:00+02:00.'
        ) from None
