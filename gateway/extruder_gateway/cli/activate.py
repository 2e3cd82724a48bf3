"""The `activate` command."""

from enum import StrEnum
from typing import Annotated

import typer

from extruder_gateway.cli.arguments import ConfigPath, LineName

commands = typer.Typer()


class ModelKind(StrEnum):
    PRESSURE = "pressure"
    FLOW = "flow"


@commands.command()
def activate(
    config: ConfigPath,
    line: LineName = None,
    model: Annotated[
        ModelKind | None, typer.Option(help="Only this one. By default every candidate.")
    ] = None,
    back: Annotated[bool, typer.Option("--back", help="Return to the previous model.")] = False,
) -> None:
    """Swap in the candidate model that `train` wrote, and keep the old one."""
    from extruder_gateway.config import activation
    from extruder_gateway.config.gateway import load_config
    from extruder_gateway.config.model_files import previous_of

    loaded = load_config(config)
    for path in activation.activate(loaded, loaded.pick_line(line), model, back):
        print(f"{path} is now the {'previous' if back else 'new'} model.")
        if previous_of(path).exists():
            print(f"The one it replaced is in {previous_of(path)}; `activate --back` restores it.")
    print("A running gateway takes it up at `systemctl reload extruder-gateway`, or SIGHUP.")
