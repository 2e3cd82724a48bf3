"""Simulated runs written at full speed."""

import sys
from pathlib import Path

from rich.console import Console
from rich.progress import Progress

from extruder_gateway.config.files import refuse_overwrite, replacing
from extruder_gateway.errors import UserError
from extruder_gateway.training.progress import tracked
from extruder_sim.scenario import Scenario
from extruder_sim.simulation import RefusedError
from extruder_sim.steady_runs import steady_runs
from extruder_sim.tables import log_rows, write_rows


def write_log(scenario: Scenario, out: Path, source: Path | None) -> None:
    if source:
        refuse_overwrite(out, source)
    bar = Progress(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty())
    with bar, replacing(out) as file:
        write_rows(tracked(bar, log_rows(scenario), "Simulating", scenario.duration_s), file)
    print(
        f"Wrote {scenario.duration_s:,} simulated seconds of {scenario.profile} to {out}.",
        file=sys.stderr,
    )


def write_steady_runs(scenario: Scenario, out: Path) -> None:
    try:
        rows = steady_runs(scenario.profile, scenario.seed)
    except RefusedError as error:
        raise UserError(f"--steady-runs: {error}") from error
    with replacing(out) as file:
        write_rows(rows, file)
    print(
        f"Wrote {len(rows)} simulated steady runs of {scenario.profile} to {out}.", file=sys.stderr
    )
