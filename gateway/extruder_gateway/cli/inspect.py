"""The `inspect` command."""

import json
from typing import Annotated

import typer

from extruder_gateway.cli.arguments import LogPath
from extruder_gateway.cli.reading import reads_logs
from extruder_gateway.logs.options import ReadOptions

commands = typer.Typer()


@commands.command()
@reads_logs
def inspect(
    log: LogPath,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    *,
    reading: ReadOptions,
) -> None:
    """Show what is read from a log: its tags, times and values."""
    from dataclasses import asdict

    from rich.console import Console

    from extruder_gateway.logs.log import read_log
    from extruder_gateway.logs.summary import show, summarise

    with Console(stderr=True).status("Reading"):
        found = read_log(log, reading)
    if as_json:
        tags = {name: asdict(summary) for name, summary in summarise(found).items()}
        print(json.dumps({"tags": tags}, indent=2))
        for note in found.notes:
            typer.echo(note, err=True)
    else:
        show(found, Console(markup=False, highlight=False, emoji=False))
