"""The `inspect` command."""

import json
from typing import TYPE_CHECKING, Annotated

import typer

from extruder_gateway.cli.arguments import LogPath
from extruder_gateway.cli.reading import reads_logs
from extruder_gateway.logs.options import ReadOptions
from extruder_gateway.text import counted, printable, quoted

if TYPE_CHECKING:
    from extruder_gateway.logs.log import Log
    from extruder_gateway.logs.summary import Summary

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
    from extruder_gateway.logs.summary import summarise

    with Console(stderr=True).status("Reading"):
        found = read_log(log, reading)
    if as_json:
        tags = {name: asdict(summary) for name, summary in summarise(found).items()}
        print(json.dumps({"tags": tags}, indent=2))
        for note in found.notes:
            typer.echo(note, err=True)
    else:
        _show(found, summarise(found))


def _show(log: "Log", summaries: dict[str, "Summary"]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    from extruder_gateway.logs.names import split_unit

    console = Console(markup=False, highlight=False, emoji=False)
    console.print(f"{log.path}: {log.form}, {counted(len(summaries), 'tag')}", soft_wrap=True)
    if len(log.time_s):
        first, last = log.iso(log.time_s[[0, -1]])
        console.print(f"From {first} to {last}")
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    table.add_column("Tag", overflow="fold")
    for heading in ("Samples", "Every", "Min", "Mean", "Max"):
        table.add_column(heading, justify="right", no_wrap=True)
    for name, found in summaries.items():
        unit = log.tags[name].unit
        table.add_row(
            printable(f"{name} [{unit}]" if unit and unit != split_unit(name)[1] else name),
            f"{found.samples:,}",
            "" if found.period_s is None else f"{found.period_s:g} s",
            *(f"{value:.6g}" for value in (found.min, found.mean, found.max)),
        )
    console.print(table)
    if without := [quoted(name) for name in log.names if name not in summaries]:
        console.print(f"No valid numbers in: {', '.join(without)}.")
    for note in log.notes:
        console.print(note)
