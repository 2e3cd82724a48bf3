"""Model files on disk: the active one, a candidate beside it, and the one it replaced."""

from pathlib import Path

from pydantic import BaseModel

from extruder_gateway.config.files import replacing


def candidate_of(path: Path) -> Path:
    return path.with_name(f"{path.stem}.candidate{path.suffix}")


def previous_of(path: Path) -> Path:
    return path.with_name(f"{path.stem}.previous{path.suffix}")


def report_of(path: Path) -> Path:
    return path.with_suffix(".report.html")


def save_model(path: Path, model: BaseModel) -> Path:
    """Returns the file written: a candidate, where `path` already holds a model."""
    target = candidate_of(path) if path.exists() else path
    with replacing(target) as file:
        file.write(model.model_dump_json(indent=1) + "\n")
    return target
