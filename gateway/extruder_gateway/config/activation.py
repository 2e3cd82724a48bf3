"""Swaps a line's candidate model in, or its previous one back."""

from pathlib import Path

from extruder_gateway.config.documents import read_json
from extruder_gateway.config.files import replacing
from extruder_gateway.config.gateway import GatewayConfig
from extruder_gateway.config.line import LineConfig
from extruder_gateway.config.model_files import candidate_of, label_of, previous_of, report_of
from extruder_gateway.config.product_settings import product_settings
from extruder_gateway.config.settings import bare_settings, read_pressure_model
from extruder_gateway.errors import UserError
from extruder_models.flow.model import FlowModel
from extruder_models.pressure import PressureModel


def activate(config: GatewayConfig, name: str, kind: str | None, back: bool) -> list[Path]:
    """Returns the model files that changed. Nothing changes unless all that are waiting fit."""
    models = _model_paths(config.lines[name])
    source_of = previous_of if back else candidate_of
    paths = [path for key, path in models.items() if kind in (None, key)]
    waiting = [path for path in paths if source_of(path).exists()]
    if not paths:
        raise UserError(f"Line {name} names no such model. Add `pressure_model` or `flow`.")
    if not waiting:
        sources = " or ".join(str(source_of(path)) for path in paths)
        remedy = "No model has been replaced." if back else "`train` writes it."
        raise UserError(f"Nothing to activate: there is no {sources}. {remedy}")
    if back and len(waiting) > 1:
        raise UserError("Both models can go back. Pass --model pressure or --model flow.")
    for path in waiting:
        _check_for_every_line(config, path, source_of(path))
    for path in waiting:
        files = path, source_of(path), previous_of(path)
        _swap(*files)
        _swap(*map(report_of, files))
    return waiting


def model_labels(line: LineConfig) -> dict[str, str]:
    """Of the files in use, by kind. Empty for one that is missing or cannot be read."""
    labels = {}
    for kind, path in _model_paths(line).items():
        try:
            model = read_json(path, FlowModel) if kind == "flow" else read_json(path, PressureModel)
            labels[kind] = label_of(model)
        except UserError:
            labels[kind] = ""
    return labels


def _model_paths(line: LineConfig) -> dict[str, Path]:
    paths = {"pressure": line.pressure_model, "flow": line.flow.model if line.flow else None}
    return {kind: path for kind, path in paths.items() if path}


def _check_for_every_line(config: GatewayConfig, path: Path, source: Path) -> None:
    for name, line in config.lines.items():
        if line.pressure_model and line.pressure_model.resolve() == path.resolve():
            read_pressure_model(source, bare_settings(config, name))
        if line.flow and line.flow.model and line.flow.model.resolve() == path.resolve():
            flow = line.flow.model_copy(update={"model": source})
            lines = {name: line.model_copy(update={"flow": flow})}
            product_settings(config.model_copy(update={"lines": lines}), name)


def _swap(active: Path, source: Path, previous: Path) -> None:
    """In an order that never leaves a line without its model. `source` may be `previous`."""
    outgoing = active.with_name(f"{active.name}.outgoing")
    try:
        if had_one := active.exists():
            with replacing(outgoing) as file:
                file.buffer.write(active.read_bytes())
        if source.exists():
            source.replace(active)
        else:
            active.unlink(missing_ok=True)
        if had_one:
            outgoing.replace(previous)
    except OSError as error:
        problem = f"cannot be replaced: {error.strerror}. Check the folder's permissions."
        raise UserError(f"{active}: {problem}") from error
