"""`train flow`, from the files it is given to the files it writes."""

from collections.abc import Sequence
from pathlib import Path

from rich.console import Console
from rich.progress import Progress
from threadpoolctl import threadpool_limits

from extruder_gateway.config.gateway import load_config
from extruder_gateway.config.product_settings import bare_product_settings
from extruder_gateway.errors import UserError
from extruder_gateway.logs.options import ReadOptions
from extruder_gateway.training.flow.runs import read_runs
from extruder_gateway.training.flow.sections import comparison_table, sections, verdict
from extruder_gateway.training.flow.trainer import entrants, finish
from extruder_gateway.training.progress import tracked
from extruder_gateway.training.report import SIMULATED, show
from extruder_gateway.training.write_results import write_results
from extruder_models.fitting.flow.comparison import score


def train_from_files(
    config_path: Path,
    line_name: str | None,
    paths: Sequence[Path],
    reading: ReadOptions,
    *,
    serve: str | None,
    quick: bool,
) -> None:
    config = load_config(config_path)
    name = config.pick_line(line_name)
    line, settings = config.lines[name], bare_product_settings(config, name)
    if line.flow is None or line.flow.model is None or settings is None:
        raise UserError(
            f"{config_path}: lines.{name} names no file for a flow model. "
            "Add `flow: {model: flow.json, pressure: ..., material: ...}` to the line."
        )
    units = config.plant_units
    errors = Console(stderr=True)
    # The matrices are so small that threads only get in each other's way.
    with threadpool_limits(1):
        files = read_runs(paths, line, settings, reading, units)
        candidates = entrants(files, serve, quick)
        with Progress(console=errors, disable=not errors.is_terminal) as bar:
            in_turn = tracked(bar, candidates, "Comparing models", len(candidates))
            scores = [score(candidate, files.runs) for candidate in in_turn]
        training = finish(files, scores, settings.pressure, serve)
        report = sections(training, settings, units)

    outcome = write_results(training.model, line.flow.model, report, config_path, name)
    marks = [SIMULATED] if files.simulated else []
    show(
        Console(),
        [*marks, *files.notes, comparison_table(training, units), *verdict(training), outcome],
    )
