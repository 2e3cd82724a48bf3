"""`run`: the service."""

import os
import signal
import sys
from typing import Annotated

import typer

from extruder_gateway.cli.arguments import ConfigPath

commands = typer.Typer()


@commands.command()
def run(
    config: ConfigPath,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only load the config and the files that it names.")
    ] = False,
) -> None:
    """Run the gateway. SIGHUP reloads the config and the models."""
    # Read when numpy loads. Threads would only spin over arrays this small.
    os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", MKL_NUM_THREADS="1")
    # Until the daemon takes over, there is nothing to reload or to save.
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))

    from extruder_gateway.config.gateway import load_config
    from extruder_gateway.opcua.plc.reader import PlcReader
    from extruder_gateway.service.loaded_config import load_models
    from extruder_gateway.service.process import serve

    # As a reload will read it, or its relative paths would seem to have changed.
    path = config.absolute()
    loaded = load_config(path)
    if dry_run:
        load_models(loaded)
        PlcReader(loaded)
        for name, entry in loaded.notify.items():
            from extruder_gateway.notify.recipients import recipients_of

            recipients_of(name, entry)
        print(f"{config} is fit to run.")
    else:
        serve(path, loaded)
