"""The `report` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from extruder_gateway.cli.arguments import ConfigPath, LineName
from extruder_gateway.cli.reading import reads_logs
from extruder_gateway.cli.stored import From, To, line_names, read_range, stored_in
from extruder_gateway.errors import UserError
from extruder_gateway.logs.options import ReadOptions

if TYPE_CHECKING:
    from extruder_gateway.config.gateway import GatewayConfig
    from extruder_gateway.control.report_process import ReportOrder
    from extruder_gateway.training.production.period import ReportPeriod

commands = typer.Typer()

PAGES = (".html", ".htm")


def _page_or_table(path: Path) -> Path:
    if path.suffix.lower() not in (*PAGES, ".csv") and path != Path("/dev/stdout"):
        raise UserError(f"{path}: end the name in .html for a page, or in .csv for a table.")
    return path


@commands.command()
@reads_logs
def report(
    config: ConfigPath,
    out: Annotated[
        Path, typer.Option("--out", help="The .html or .csv to write.", callback=_page_or_table)
    ],
    reading: ReadOptions,
    line: LineName = None,
    start: From = None,
    end: To = None,
    log: Annotated[
        Path | None, typer.Option("--log", help="A CSV or xlsx file to replay, not the history.")
    ] = None,
) -> None:
    """Sum up what a line made: mass, length, tolerance, stops and alarms for each product.

    --timezone also sets the zone of the report, and of --from and --to.
    """
    from extruder_gateway.config.files import refuse_overwrite, replacing
    from extruder_gateway.config.gateway import load_config
    from extruder_gateway.control.report_process import ReportOrder
    from extruder_gateway.logs.options import zone_named
    from extruder_gateway.store.history_schema import HISTORY
    from extruder_gateway.training.production.report import from_history, render

    zone, as_csv = zone_named(reading.timezone), out.suffix.lower() not in PAGES
    times = read_range(start, end, zone)
    loaded = load_config(config)
    refuse_overwrite(out, config, *filter(None, [log]))
    if log is None:
        with stored_in(loaded.state_dir, HISTORY.file_name, " Or give --log."):
            name = line_names(loaded, line)[0]
            period = from_history(ReportOrder.of(loaded, name, times, zone, as_csv))
    else:
        order = ReportOrder.of(loaded, loaded.pick_line(line), times, zone, as_csv)
        period = _replayed(loaded, order, log, reading)
    for note in period.recorded.notes:
        typer.echo(note, err=True)
    with replacing(out) as file:
        file.write(render(period, as_csv=as_csv))
    runs = len(period.runs)
    typer.echo(f"Wrote {runs:,} {'run' if runs == 1 else 'runs'} to {out}.", err=True)


def _replayed(
    config: "GatewayConfig", order: "ReportOrder", log: Path, reading: ReadOptions
) -> "ReportPeriod":
    from rich.console import Console
    from rich.progress import Progress

    from extruder_gateway.config.settings import load_settings
    from extruder_gateway.memory import tune_memory
    from extruder_gateway.training.production.from_log import from_log

    tune_memory(lines=1)
    settings, console = load_settings(config, order.name), Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
        task = progress.add_task("Replaying", total=1)
        return from_log(
            order, settings, log, reading, lambda share: progress.update(task, completed=share)
        )
