"""Model files on disk: the active one, a candidate beside it, and the one it replaced."""

import hashlib
from pathlib import Path

from pydantic import BaseModel

from extruder_gateway.config.files import replacing
from extruder_models.flow.model import FlowModel
from extruder_models.pressure import PressureModel


def candidate_of(path: Path) -> Path:
    return path.with_name(f"{path.stem}.candidate{path.suffix}")


def previous_of(path: Path) -> Path:
    return path.with_name(f"{path.stem}.previous{path.suffix}")


def report_of(path: Path) -> Path:
    return path.with_suffix(".report.html")


def label_of(model: PressureModel | FlowModel | None) -> str:
    """Tells one model from another, for the audit record."""
    if model is None:
        return ""
    digest = hashlib.sha256(model.model_dump_json().encode()).hexdigest()
    return f"{digest[:8]}, trained {model.provenance.trained_at.isoformat()}"


def save_model(path: Path, model: BaseModel) -> Path:
    """Returns the file written: a candidate, where `path` already holds a model."""
    target = candidate_of(path) if path.exists() else path
    with replacing(target) as file:
        file.write(model.model_dump_json(indent=1) + "\n")
    return target
