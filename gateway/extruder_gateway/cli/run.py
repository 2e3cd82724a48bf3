"""`run`: the service."""

from pathlib import Path
from typing import Annotated

import typer

from extruder_gateway.cli.arguments import ConfigPath
from extruder_gateway.service.start import start_service

commands = typer.Typer()


@commands.command()
def run(
    config: ConfigPath,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only load the config and the files that it names.")
    ] = False,
) -> None:
    """Run the gateway. SIGHUP reloads the config and the models."""
    if dry_run:
        _load_everything(config.absolute())
        print(f"{config} is fit to run.")
    else:
        start_service(config)


def _load_everything(path: Path) -> None:
    from extruder_gateway.config.gateway import load_config
    from extruder_gateway.opcua.plc.reader import PlcReader
    from extruder_gateway.service.loaded_config import load_models

    config = load_config(path)
    load_models(config)
    PlcReader(config)
    for name, entry in config.notify.items():
        from extruder_gateway.notify.recipients import recipients_of

        recipients_of(name, entry)
