"""`train`: a line's models, from its own data."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from extruder_gateway.cli.arguments import ConfigPath, LineName
from extruder_gateway.cli.reading import reads_logs, reads_tables
from extruder_gateway.cli.stored import From, To, read_range, scan_history, stored_in
from extruder_gateway.errors import UserError
from extruder_gateway.logs.options import ReadOptions

commands = typer.Typer()
train = typer.Typer(help="Train a line's models from its own data.", no_args_is_help=True)
commands.add_typer(train, name="train")
Servable = Literal["screw", "per-revolution", "tadmor-klein", "wall-slip", "ridge", "svr"]


@train.command()
@reads_logs
def pressure(
    config: ConfigPath,
    logs: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[LOG...]",
            help="Logs of the line, best one for each run. By default the gateway's own history.",
        ),
    ] = None,
    line: LineName = None,
    start: From = None,
    end: To = None,
    quick: Annotated[
        bool, typer.Option("--quick", help="Skip the search for the best network.")
    ] = False,
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same model.")] = 0,
    *,
    reading: ReadOptions,
) -> None:
    """Train the pressure model from history or logs, and report how far to trust it."""
    from extruder_gateway.config.gateway import load_config
    from extruder_gateway.store.history_schema import HISTORY
    from extruder_gateway.training.pressure.command import train_from_files, train_from_history

    if logs:
        if start or end:
            raise UserError(
                "--from and --to pick from the history. Name no log, or leave them out."
            )
        train_from_files(config, line, logs, reading, quick=quick, seed=seed)
        return
    if reading != ReadOptions():
        raise UserError("The options for reading files need a log. Name one, or leave them out.")
    loaded = load_config(config)
    with stored_in(
        loaded.state_dir, HISTORY.file_name, otherwise=" Or name a log after the config."
    ):
        scan = scan_history(loaded, loaded.pick_line(line), *read_range(start, end))
        train_from_history(config, line, scan, quick=quick, seed=seed)


@train.command()
@reads_tables
def flow(
    config: ConfigPath,
    runs: Annotated[
        list[Path],
        typer.Argument(
            metavar="RUNS...",
            help="Steady runs: material, screw_speed, melt_temperature, the flow's pressure, "
            "and mass_flow in kg/h or the config's units, or grams and seconds. "
            "Add die for set-up advice.",
        ),
    ],
    line: LineName = None,
    serve: Annotated[
        Servable | None, typer.Option(help="Serve this model, whatever the comparison says.")
    ] = None,
    quick: Annotated[bool, typer.Option("--quick", help="Skip the comparison.")] = False,
    *,
    reading: ReadOptions,
) -> None:
    """Train the flow model from weighed runs, and report how far to trust it."""
    from extruder_gateway.training.flow.command import train_from_files

    train_from_files(config, line, runs, reading, serve=serve, quick=quick)
