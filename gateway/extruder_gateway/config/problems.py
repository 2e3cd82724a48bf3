"""Says what YAML and pydantic found wrong, and the remedy, in a user's words."""

import re
from collections.abc import Iterator
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin

import yaml
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from extruder_gateway.config.yaml_tree import DEPTH_LIMIT, Keys, comma_in_number
from extruder_gateway.text import did_you_mean, quoted

_SECTION = "{given} is not a section. Write `key: value` lines, indented, or {{key: value}}."
_LIST = "{given} is not a list. Write it in brackets, as in [0, 350]."
_NUMBER = "{given} is not a number. Write it without a unit, as in 12.5."
_WHOLE = "{given} is not a whole number. Write one, such as 10."
_FLAG = "{given} is neither true nor false. Write one of those."
_CHOICE = "{given} is not known here. Use {expected}."
_PROBLEMS = {
    "missing": "is missing. Add it.",
    "model_type": _SECTION,
    "dict_type": _SECTION,
    "list_type": _LIST,
    "tuple_type": _LIST,
    "float_parsing": _NUMBER,
    "float_type": _NUMBER,
    "finite_number": _NUMBER,
    "int_parsing": _WHOLE,
    "int_type": _WHOLE,
    "bool_parsing": _FLAG,
    "bool_type": _FLAG,
    "literal_error": _CHOICE,
    "enum": _CHOICE,
    "string_type": "{given} is not text. Put text with brackets or colons in quotes.",
    "path_type": "{given} is not a path. Name a file or folder.",
    "greater_than": "{given} is too low. Use more than {gt:g}.",
    "greater_than_equal": "{given} is too low. Use at least {ge:g}.",
    "less_than": "{given} is too high. Use less than {lt:g}.",
    "less_than_equal": "{given} is too high. Use at most {le:g}.",
    "too_short": "has too few entries. Give at least {min_length}.",
    "too_long": "has {actual_length} entries and takes {max_length}. "
    "A comma separates entries: write decimals with a point.",
}


class KeyedError(ValueError):
    """Raised by a validator that blames a key below its own model."""

    def __init__(self, keys: Keys, problem: str) -> None:
        super().__init__(problem)
        self.keys = keys


def first_problem(error: ValidationError, model: type[BaseModel]) -> tuple[Keys, str]:
    """A misspelt key comes first, since it also makes the right one go missing."""
    details = min(error.errors(include_url=False), key=lambda e: e["type"] != "extra_forbidden")
    keys = tuple(key for key in details["loc"] if key != "[key]")
    cause = details.get("ctx", {}).get("error")
    if isinstance(cause, KeyedError):
        return (*keys, *cause.keys), str(cause)
    if isinstance(cause, ValueError | AssertionError):
        return keys, str(cause)
    if details["type"] == "extra_forbidden":
        known = _keys_at(model, keys[:-1])
        remedy = did_you_mean(str(keys[-1]), known)
        return keys, "is not a known key." + (
            remedy or f" Check its indentation. The keys here are {', '.join(known)}."
        )
    if details["type"] == "missing" and isinstance(keys[-1], int):
        return keys[:-1], "has too few entries. Separate them with commas, as in [0, 350]."
    return keys, _in_words(details)


def syntax_problem(error: yaml.MarkedYAMLError, text: str) -> tuple[int, str]:
    """The line at fault, which for something left open is where it was opened."""
    lines = text.split("\n")
    problem, context = error.problem or "", error.context or ""
    was_opened = re.search("flow (mapping|sequence)|quoted scalar|simple key", context)
    mark = error.context_mark if was_opened else error.problem_mark
    at = min(mark.line if mark else 0, len(lines) - 1)
    if fence := next((n for n, line in enumerate(lines, 1) if line.startswith("```")), None):
        return fence, "``` is a code fence, and not YAML. Delete it."
    if re.match(r" *\t", lines[at]):
        return at + 1, "this line is indented with a tab. Use spaces."
    if "escape" in problem or "hexdecimal" in problem or "hexadecimal" in problem:
        return at + 1, "a backslash is special in double quotes. Use single quotes."
    if "nesting" in problem:
        return at + 1, f"nested deeper than the limit of {DEPTH_LIMIT}."
    if "flow" in context:
        return at + 1, "a bracket is not closed, a comma is missing, or text needs quotes."
    if "quoted" in context:
        return at + 1, "a quotation mark is never closed. Close it."
    if "simple key" in context:
        return at + 1, "this is not `key: value`. Put a colon and a space after the key."
    if "cannot start any token" in problem:
        return at + 1, 'a value that starts with a symbol needs quotes, as in unit: "%".'
    return at + 1, (
        f"this is not valid YAML ({problem}). On this line and the one above, check the "
        "indentation and the space after each colon, and put text with symbols in quotes."
    )


def _in_words(details: ErrorDetails) -> str:
    given = details["input"]
    is_numeric = details["type"] in ("float_parsing", "int_parsing")
    if is_numeric and re.fullmatch(r"[-+\d.]+,[\d.,]+", str(given)):
        return comma_in_number(given)
    if details["type"] not in _PROBLEMS:
        return f"{details['msg']}. Correct it."
    kinds = {dict: "a section", list: "a list", type(None): "an empty value"}
    shown = kinds.get(type(given)) or quoted(str(given))
    return _PROBLEMS[details["type"]].format(given=shown, **details.get("ctx", {}))


def _keys_at(model: type[BaseModel], keys: Keys) -> list[str]:
    kinds: list[Any] = [model]
    for key in keys:
        kinds = [inner for kind in kinds for inner in _alternatives(_below(kind, key))]
    return [name for kind in kinds for name in getattr(kind, "model_fields", ())]


def _below(kind: Any, key: str | int) -> Any:
    if fields := getattr(kind, "model_fields", None):
        return fields[key].annotation if key in fields else kind
    return next((inner for inner in reversed(get_args(kind)) if inner is not ...), None)


def _alternatives(kind: Any) -> Iterator[Any]:
    if get_origin(kind) in (Union, UnionType, Annotated):
        for inner in get_args(kind):
            yield from _alternatives(inner)
    else:
        yield kind
