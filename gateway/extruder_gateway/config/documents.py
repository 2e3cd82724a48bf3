"""Reads a YAML or JSON file into a pydantic model, with errors that name the line and key."""

import json
from pathlib import Path
from typing import TypeVar

import yaml
from pydantic import BaseModel

Model = TypeVar("Model", bound=BaseModel)


def read_yaml(path: Path, model: type[Model]) -> Model:
    return model.model_validate(yaml.safe_load(path.read_bytes()), context={"folder": path.parent})


def read_json(path: Path, model: type[Model]) -> Model:
    return model.model_validate(json.loads(path.read_bytes()))


class KeyedError(ValueError):
    """Raised by a validator that blames a key below its own model."""

    def __init__(self, keys: tuple[str | int, ...], problem: str) -> None:
        super().__init__(problem)
        self.keys = keys
