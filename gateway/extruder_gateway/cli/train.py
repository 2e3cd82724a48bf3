"""`train`: a line's models, from its own data."""

from pathlib import Path
from typing import Annotated

import typer

from extruder_gateway.cli.arguments import ConfigPath, LineName
from extruder_gateway.cli.reading import reads_logs
from extruder_gateway.cli.train_flow import train_flow
from extruder_gateway.logs.options import ReadOptions

commands = typer.Typer()
train = typer.Typer(help="Train a line's models from its own data.", no_args_is_help=True)
commands.add_typer(train, name="train")


@train.command()
@reads_logs
def pressure(
    config: ConfigPath,
    logs: Annotated[
        list[Path],
        typer.Argument(metavar="LOG...", help="Logs of the line, best one for each run."),
    ],
    line: LineName = None,
    quick: Annotated[
        bool, typer.Option("--quick", help="Skip the search for the best network.")
    ] = False,
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same model.")] = 0,
    *,
    reading: ReadOptions,
) -> None:
    """Train the pressure model from logs, and report how far to trust it."""
    from extruder_gateway.training.pressure.command import train_from_files

    train_from_files(config, line, logs, reading, quick=quick, seed=seed)


train.command("flow")(train_flow)
