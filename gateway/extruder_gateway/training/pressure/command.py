"""`train pressure`, from the files it is given to the files it writes."""

from collections.abc import Callable, Sequence
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from extruder_gateway.config.gateway import GatewayConfig, load_config
from extruder_gateway.config.settings import bare_settings
from extruder_gateway.core.settings import LineSettings
from extruder_gateway.errors import UserError
from extruder_gateway.logs.options import ReadOptions
from extruder_gateway.store.history_scan import HistoryScan
from extruder_gateway.training.pressure.comparison import compare
from extruder_gateway.training.pressure.own_history import read_history
from extruder_gateway.training.pressure.recordings import Recording, read_recordings
from extruder_gateway.training.pressure.sections import sections
from extruder_gateway.training.pressure.stretches import shortened
from extruder_gateway.training.pressure.trainer import train_pressure
from extruder_gateway.training.pressure.verdict import logs_table, reading_notes, verdict
from extruder_gateway.training.progress import tracked
from extruder_gateway.training.report import SIMULATED, show
from extruder_gateway.training.write_results import write_results

Reader = Callable[[GatewayConfig, LineSettings, Progress], Sequence[Recording]]


def train_from_files(
    config_path: Path,
    line_name: str | None,
    logs: Sequence[Path],
    reading: ReadOptions,
    *,
    quick: bool,
    seed: int,
) -> None:
    def read(config: GatewayConfig, settings: LineSettings, progress: Progress) -> list[Recording]:
        paths = tracked(progress, logs, "Reading the logs", len(logs))
        return shortened(read_recordings(paths, config.lines[settings.name], reading), settings)

    _train(config_path, line_name, read, quick=quick, seed=seed)


def train_from_history(
    config_path: Path, line_name: str | None, scan: HistoryScan, *, quick: bool, seed: int
) -> None:
    def read(config: GatewayConfig, settings: LineSettings, progress: Progress) -> list[Recording]:
        task = progress.add_task("Reading the history", total=1)
        recordings = read_history(scan, settings)
        progress.advance(task)
        if not recordings:
            raise UserError(
                f"{config.state_dir}: there is no history of {settings.name} to learn from. "
                "Let `extruder-gateway run` record, widen any --from and --to, or name a log."
            )
        return recordings

    _train(config_path, line_name, read, quick=quick, seed=seed)


def _train(
    config_path: Path, line_name: str | None, read: Reader, *, quick: bool, seed: int
) -> None:
    config = load_config(config_path)
    name = config.pick_line(line_name)
    line, settings = config.lines[name], bare_settings(config, name)
    if not line.pressures:
        raise UserError(f"{config_path}: lines.{name} has no pressures. Add those to be learned.")
    if line.pressure_model is None:
        raise UserError(
            f"{config_path}: lines.{name} names no file for the model. "
            "Add `pressure_model: pressure.json` to the line."
        )
    columns = TextColumn("{task.description}"), BarColumn(), TimeElapsedColumn()
    with Progress(*columns) as progress:
        recordings = read(config, settings, progress)
        training = train_pressure(settings, recordings, quick=quick, seed=seed, progress=progress)
    comparison = compare(line.pressure_model, training)
    report = sections(training, comparison, config.plant_units)
    outcome = write_results(training.model, line.pressure_model, report, config_path, name)
    marks = [SIMULATED] if training.model.provenance.simulated else []
    console = Console()
    console.print()
    show(console, [*marks, logs_table(training), *reading_notes(training)])
    show(console, [*verdict(training, comparison, config.plant_units), outcome])
