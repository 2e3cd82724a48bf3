"""`export` and `backup`: what the service has stored."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, date, datetime, time
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from extruder_gateway.cli.arguments import ConfigPath, LineName, OutPath
from extruder_gateway.errors import UserError

if TYPE_CHECKING:
    from extruder_gateway.config.gateway import GatewayConfig
    from extruder_gateway.store.record_reader import Selection

commands = typer.Typer()


class What(StrEnum):
    history = "history"
    samples = "samples"
    alarms = "alarms"
    audit = "audit"


@commands.command()
def export(
    config: ConfigPath,
    out: OutPath,
    line: LineName = None,
    start: Annotated[
        str | None,
        typer.Option("--from", help="Such as 2026-05-04 or 2026-05-04T06:00, in this PC's zone."),
    ] = None,
    end: Annotated[
        str | None, typer.Option("--to", help="The same. A date alone includes that day.")
    ] = None,
    what: Annotated[
        What, typer.Option(help="`train pressure` reads history, and `train flow` samples.")
    ] = What.history,
) -> None:
    """Write stored history as CSV, also while the gateway runs."""
    from extruder_gateway.config.files import refuse_overwrite, replacing
    from extruder_gateway.config.gateway import load_config
    from extruder_gateway.store.record_reader import Selection

    first, last = _read_time("--from", start, time.min), _read_time("--to", end, time.max)
    if first and last and first > last:
        raise UserError("--from is later than --to. Swap them.")
    loaded = load_config(config)
    all_lines = line is None and what in (What.alarms, What.audit)
    selection = Selection(None if all_lines else loaded.pick_line(line), first, last)
    with _stored_in(loaded.state_dir):
        refuse_overwrite(out, config, *loaded.state_dir.glob("*.db*"))
        with replacing(out) as file:
            rows = 0
            for text, count in _chunks(loaded, selection, what):
                file.write(text)
                rows += count
            if rows == 0:
                within = " in that time. Widen --from and --to" if first or last else " yet"
                raise UserError(f"{loaded.state_dir}: no {what} to export{within}.")
    typer.echo(f"Wrote {rows:,} {'row' if rows == 1 else 'rows'} to {out}.", err=True)


@commands.command()
def backup(
    config: ConfigPath,
    out: Annotated[Path, typer.Option("--out", help="The folder to create.")],
    history: Annotated[bool, typer.Option(help="Include the readings, which are large.")] = True,
) -> None:
    """Copy the state folder consistently, also while the gateway runs."""
    from rich.console import Console

    from extruder_gateway.config.gateway import load_config
    from extruder_gateway.store.backup import back_up

    folder = load_config(config).state_dir
    with _stored_in(folder), Console(stderr=True).status("Copying"):
        back_up(folder, out, with_history=history)
    print(f"Copied {folder} to {out}.")


def _chunks(
    config: "GatewayConfig", selection: "Selection", what: What
) -> Iterator[tuple[str, int]]:
    """CSV text, with the number of rows in it."""
    from rich.console import Console
    from rich.progress import Progress

    from extruder_gateway.store import record_export
    from extruder_gateway.store.export import HistoryExport, csv_text

    folder, name = config.state_dir, selection.line or ""
    if what is What.history:
        history = HistoryExport(folder, name, config.lines[name], selection.start, selection.end)
        console = Console(stderr=True)
        with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
            task = progress.add_task("Exporting", total=history.cycles)
            for text, count in history:
                yield text, count
                progress.advance(task, count)
        return
    if what is What.samples:
        table = record_export.run_table(folder, selection, config.lines[name])
    elif what is What.alarms:
        table = record_export.alarm_table(folder, selection)
    else:
        table = record_export.audit_table(folder, selection)
    yield csv_text(table), len(table) - 1


@contextmanager
def _stored_in(folder: Path) -> Iterator[None]:
    from extruder_gateway.store.entries import StorageError

    if os.access(folder, os.F_OK) and not os.access(folder, os.R_OK | os.X_OK):
        raise UserError(f"{folder}: not readable. Run this as root or as the service's user.")
    if not any(folder.glob("*.db")):
        raise UserError(f"{folder}: nothing is stored here yet. `extruder-gateway run` records.")
    try:
        yield
    except StorageError as error:
        raise UserError(str(error)) from error


def _read_time(option: str, text: str | None, time_of_day: time) -> datetime | None:
    if text is None:
        return None
    try:
        if len(text.strip()) <= len("2026-05-04"):
            return datetime.combine(date.fromisoformat(text.strip()), time_of_day).astimezone(UTC)
        return datetime.fromisoformat(text.strip()).astimezone(UTC)
    except (ValueError, OverflowError):
        raise UserError(
            f'{option}: "{text}" is not a time. Write the year first, as in 2026-05-04, '
            '"2026-05-04 06:00" or 2026-05-04T06:00+02:00.'
        ) from None
