"""`export` and `backup`: what the service has stored."""

from collections.abc import Iterator
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from extruder_gateway.cli.arguments import ConfigPath, LineName, OutPath
from extruder_gateway.cli.stored import From, To, line_names, read_range, scan_history, stored_in
from extruder_gateway.errors import UserError

if TYPE_CHECKING:
    from extruder_gateway.config.gateway import GatewayConfig
    from extruder_gateway.store.entries import SampleEntry
    from extruder_gateway.store.record_reader import Selection

commands = typer.Typer()

YEAR_S = 365 * 86_400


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
    start: From = None,
    end: To = None,
    what: Annotated[
        What, typer.Option(help="`train pressure` reads history, and `train flow` samples.")
    ] = What.history,
    every: Annotated[
        int,
        typer.Option(
            metavar="SECONDS", min=1, max=YEAR_S, help="Keep one row of history in so many."
        ),
    ] = 1,
) -> None:
    """Write stored history as CSV, also while the gateway runs."""
    from extruder_gateway.config.files import refuse_overwrite, replacing
    from extruder_gateway.config.gateway import load_config
    from extruder_gateway.store.history_schema import HISTORY
    from extruder_gateway.store.record_reader import Selection

    first, last = read_range(start, end)
    if every > 1 and what is not What.history:
        raise UserError(f"--every thins only history. Leave it out for --what {what}.")
    loaded = load_config(config)
    with stored_in(loaded.state_dir, HISTORY.file_name if what is What.history else "*.db"):
        refuse_overwrite(out, config, *loaded.state_dir.glob("*.db*"))
        selection = Selection(line, first, last)
        chunks = (
            _history(loaded, selection, every)
            if what is What.history
            else _records(loaded, selection, what)
        )
        with replacing(out) as file:
            rows = 0
            for text, count in chunks:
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
    with stored_in(folder), Console(stderr=True).status("Copying"):
        back_up(folder, out, with_history=history)
    print(f"Copied {folder} to {out}.")


def _history(
    config: "GatewayConfig", selection: "Selection", every_s: int
) -> Iterator[tuple[str, int]]:
    """CSV text, with the number of rows in it."""
    from rich.console import Console
    from rich.progress import Progress

    from extruder_gateway.store.export import HistoryExport

    scan = scan_history(config, selection.line, selection.start, selection.end)
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
        task = progress.add_task("Exporting", total=scan.cycles / every_s)
        for text, count in HistoryExport(scan, every_s, config.plant_units):
            yield text, count
            progress.advance(task, count)


def _records(
    config: "GatewayConfig", selection: "Selection", what: What
) -> Iterator[tuple[str, int]]:
    from extruder_gateway.store import record_export
    from extruder_gateway.store.export import csv_text

    folder, units = config.state_dir, config.plant_units
    if selection.line is not None or what is What.samples:
        name, *earlier = line_names(config, selection.line)
        # Records have only a name to go by, and another line may have that now.
        earlier = [old for old in earlier if old not in config.lines]
        selection = replace(selection, line=name, earlier_names=earlier)
    if what is What.samples:
        name = config.pick_line(selection.line)
        spells = _steady_spells(config, name, selection)
        table = record_export.run_table(folder, selection, config.lines[name], units, spells)
    elif what is What.alarms:
        table = record_export.alarm_table(folder, selection, units)
    else:
        table = record_export.audit_table(folder, selection, units)
    yield csv_text(table), len(table) - 1


def _steady_spells(
    config: "GatewayConfig", name: str, selection: "Selection"
) -> list["SampleEntry"]:
    from extruder_gateway.config.product_settings import bare_product_settings
    from extruder_gateway.core.product.instruments import instruments_of
    from extruder_gateway.store.history_schema import HISTORY
    from extruder_gateway.training.flow.steady_spells import steady_spells

    settings = bare_product_settings(config, name)
    if not (
        settings and instruments_of(settings) and (config.state_dir / HISTORY.file_name).exists()
    ):
        return []
    scan = scan_history(config, name, selection.start, selection.end)
    return steady_spells(scan, name, settings)
