"""`train flow`, which the `train` group takes in."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from extruder_gateway.cli.arguments import ConfigPath, LineName
from extruder_gateway.cli.reading import reads_tables
from extruder_gateway.logs.options import ReadOptions

Servable = Literal["screw", "per-revolution", "tadmor-klein", "wall-slip", "ridge", "svr"]


@reads_tables
def train_flow(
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
