"""Reads a YAML or JSON file into a pydantic model, with errors that name the line and key."""

import json
import re
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar, cast

import yaml
from pydantic import BaseModel, ValidationError

from extruder_gateway.config.files import MEGABYTE, encoding_of, read_start
from extruder_gateway.config.problems import KeyedError, first_problem, syntax_problem
from extruder_gateway.config.yaml_tree import Keys, Tree, TreeError
from extruder_gateway.errors import UserError
from extruder_gateway.text import printable, quoted

__all__ = ["KeyedError", "json_error", "read_json", "read_yaml"]

Model = TypeVar("Model", bound=BaseModel)
SIZE_LIMIT = 4 * MEGABYTE
_RETRAIN = "Restore the file from a copy, or train the model again."
# Text copied from a web page has these where YAML needs spaces.
_NO_BREAK_SPACES = re.compile(r"^[ \xa0]+|(?<=[:,-])\xa0+|\xa0+(?=#|$)", re.MULTILINE)


def read_yaml(path: Path, model: type[Model]) -> Model:
    text = _NO_BREAK_SPACES.sub(lambda spaces: " " * len(spaces[0]), _decode(path, _read(path)))
    tree = _parse(path, text)
    if tree.data is None:
        raise UserError(f"{path}: the file is empty. Start from one of the examples.")
    try:
        return model.model_validate(tree.data, context={"folder": path.parent})
    except ValidationError as error:
        keys, problem = first_problem(error, model)
        raise _error(path, tree.line_of(keys), keys, problem) from error


def read_json(path: Path, model: type[Model]) -> Model:
    """A model file. Lines that share one also share its parsed form."""
    return cast(Model, _from_json(path, _read(path), model))


def json_error(path: Path, keys: Keys, problem: str) -> UserError:
    """For a problem with a key of a JSON file. Its line is found by reading it as YAML."""
    try:
        line = Tree(_decode(path, _read(path))).line_of(keys)
    except TreeError as error:
        return _error(path, error.line, error.keys, str(error))
    except yaml.YAMLError:
        line = 1
    return _error(path, line, keys, problem)


@lru_cache(maxsize=16)
def _from_json(path: Path, content: bytes, model: type[BaseModel]) -> BaseModel:
    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(section := dict(pairs)) < len(pairs):
            raise json_error(path, (), f"a key is given twice. {_RETRAIN}")
        return section

    try:
        data = json.loads(_decode(path, content), object_pairs_hook=unique)
    except (ValueError, RecursionError) as error:
        line = error.lineno if isinstance(error, json.JSONDecodeError) else 1
        problem = f"this is cut short, damaged, or not a model file. {_RETRAIN}"
        raise _error(path, line, (), problem) from error
    _check_kind(path, data if isinstance(data, dict) else {}, model)
    try:
        return model.model_validate(data)
    except ValidationError as error:
        keys, problem = first_problem(error, model)
        cause = problem.split(". ")[0].rstrip(".")
        raise json_error(path, keys, f"{cause}. {_RETRAIN}") from error


def _check_kind(path: Path, data: dict[str, Any], model: type[BaseModel]) -> None:
    kind, newest = (model.model_fields[key].default for key in ("format", "version"))
    if (found := data.get("format")) != kind:
        instead = f", but {quoted(found)}" if isinstance(found, str) else ""
        problem = f"this is not an {kind}{instead}. Name the file that `train` wrote."
        raise json_error(path, ("format",), problem)
    if isinstance(version := data.get("version"), int) and version > newest:
        problem = (
            f"version {version} is newer than this release reads ({newest}). "
            "Upgrade extruder-gateway, or train the model again."
        )
        raise json_error(path, ("version",), problem)


def _read(path: Path) -> bytes:
    return read_start(path, SIZE_LIMIT, SIZE_LIMIT, "Check that it is the right file.")


def _decode(path: Path, content: bytes) -> str:
    encoding = encoding_of(content)
    if encoding is None:
        raise UserError(f"{path}: this is not a text file. Save it as UTF-8.")
    return re.sub("\r\n?", "\n", content.decode(encoding).removeprefix("\ufeff"))


def _parse(path: Path, text: str) -> Tree:
    try:
        return Tree(text)
    except TreeError as error:
        raise _error(path, error.line, error.keys, str(error)) from error
    except yaml.MarkedYAMLError as error:
        line, problem = syntax_problem(error, text)
        raise _error(path, line, (), problem) from error
    except yaml.YAMLError as error:
        control = re.search(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]|\Z", text)
        line = text.count("\n", 0, control.start() if control else 0) + 1
        raise _error(path, line, (), "a control character is not YAML. Delete it.") from error


def _error(path: Path, line: int, keys: Keys, problem: str) -> UserError:
    key = ".".join(str(part)[:80] for part in keys)
    return UserError(f"{path}:{line}: " + printable(f"{key}: {problem}" if key else problem))
