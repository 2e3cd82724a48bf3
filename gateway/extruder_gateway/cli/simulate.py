"""`simulate`: the simulated line or a recorded log as live tags, or a simulated run as a file."""

import math
import re
from pathlib import Path
from typing import Annotated

import typer

from extruder_gateway.cli.arguments import csv_file
from extruder_gateway.cli.reading import reads_logs
from extruder_gateway.errors import UserError
from extruder_gateway.logs.options import ReadOptions

commands = typer.Typer()

_SECONDS_IN = {"": 1, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86_400}
_MAX_SPEED = 10_000


@commands.command()
@reads_logs
def simulate(
    profile: Annotated[
        str | None, typer.Option(help="tube-line-45 (the default), extrudex-pp or pvc-tube-60.")
    ] = None,
    scenario: Annotated[
        str | None,
        typer.Option(help="A YAML file, or a bundled scenario such as training or screen-clog."),
    ] = None,
    seed: Annotated[int | None, typer.Option(help="Another seed is another lot and noise.")] = None,
    duration: Annotated[
        str | None, typer.Option(help="Stop after this much plant time: 90s, 30m, 18h.")
    ] = None,
    port: Annotated[int, typer.Option(min=1, max=65535, help="On 127.0.0.1.")] = 4840,
    speed: Annotated[float, typer.Option(help="Plant seconds per second.")] = 1.0,
    out: Annotated[
        Path | None,
        typer.Option(
            help="Write the run to this CSV file instead of serving it.", callback=csv_file
        ),
    ] = None,
    steady_runs: Annotated[
        bool, typer.Option("--steady-runs", help="With --out: weighed runs for `train flow`.")
    ] = False,
    log: Annotated[Path | None, typer.Option(help="Serve this recorded log instead.")] = None,
    start: Annotated[str | None, typer.Option(help="With --log: the time to begin at.")] = None,
    *,
    reading: ReadOptions,
) -> None:
    """Serve a simulated extruder or a recorded log over OPC UA, or write a simulated log."""
    from extruder_gateway.cli.simulation import files, scenarios

    if not 0 < speed <= _MAX_SPEED:
        raise UserError(f"--speed: {speed:g} is out of range. Use above 0, up to {_MAX_SPEED}.")
    duration_s = _seconds(duration) if duration else None
    if log:
        _refuse("--log", profile=profile, scenario=scenario, seed=seed, out=out)
    elif start:
        raise UserError("--start is a time in a recorded log. Add --log FILE, or leave it out.")
    if steady_runs:
        _refuse("--steady-runs", scenario=scenario, duration=duration, log=log)
        if out is None:
            raise UserError("--steady-runs writes a file. Add --out RUNS.csv.")
        files.write_steady_runs(scenarios.choose(None, profile, seed, None), out)
    elif out:
        chosen = scenarios.choose(scenario, profile, seed, duration_s)
        files.write_log(chosen, out, Path(scenario) if scenario else None)
    else:
        from extruder_gateway.cli.simulation import serving

        pace = serving.Pace(speed, duration_s or math.inf)
        if log:
            serving.serve_log(log, reading, start, port, pace)
        else:
            serving.serve_scenario(scenarios.choose(scenario, profile, seed, None), port, pace)


def _seconds(duration: str) -> int:
    match = re.fullmatch(r"(\d{1,9}(?:\.\d+)?) *([a-z]*)", duration.strip().lower())
    seconds = round(float(match[1]) * _SECONDS_IN.get(match[2], 0)) if match else 0
    if not seconds:
        raise UserError(f'--duration: "{duration}" is not a duration. Write it as 90s, 30m or 18h.')
    return seconds


def _refuse(mode: str, **options: object) -> None:
    for name, value in options.items():
        if value is not None:
            raise UserError(f"--{name} has no meaning with {mode}. Leave one of them out.")
