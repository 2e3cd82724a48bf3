"""Describes a form to the page, and takes what was entered in it."""

from pydantic import Field

from extruder_gateway.control.board import LiveLine
from extruder_gateway.control.parameters import Parameter
from extruder_gateway.web.exchange import Fields


class Entry(Fields):
    parameters: dict[str, str | bool | float | None] = Field(default_factory=dict)
    note: str = ""


def form_field(
    parameter: Parameter, line: LiveLine, *, optional: bool = False
) -> dict[str, object]:
    return {
        "name": parameter.name,
        "kind": parameter.kind.name,
        "label": parameter.label,
        "unit": parameter.unit,
        "default": parameter.default,
        "required": parameter.default is None and not optional,
        "choices": list(parameter.choices(line)) if parameter.choices else None,
    }
