"""The end of a `train` command: the model, its report, and what to do next."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from extruder_gateway.config.model_files import report_of, save_model
from extruder_gateway.training.report import Section, write_report
from extruder_models.flow.model import FlowModel
from extruder_models.pressure import PressureModel


def write_results(
    model: PressureModel | FlowModel,
    path: Path,
    report: Sequence[Section],
    config_path: Path,
    line_name: str,
) -> str:
    """Writes both files, and returns the words that say where."""
    kind = "flow" if isinstance(model, FlowModel) else "pressure"
    written = save_model(path, model)
    title = f"{kind.capitalize()} model of {line_name}"
    write_report(report_of(written), title, report, simulated=model.provenance.simulated)
    outcome = f"Model: {written}\nReport: {report_of(written)}"
    if written == path:
        return outcome
    arguments = shlex.join([str(config_path), "--line", line_name, "--model", kind])
    command = f"extruder-gateway activate {arguments}"
    return f"{outcome}\nThe line keeps its present model until you run: {command}"
