"""Describes a form to the page, and takes what was entered in it."""

from pydantic import Field

from extruder_gateway.control.live_lines import LiveLine
from extruder_gateway.control.parameters import Parameter
from extruder_gateway.core.wording import alarm_title
from extruder_gateway.web.json_io import Fields


class FilledForm(Fields):
    parameters: dict[str, str | bool | float | None] = Field(default_factory=dict)
    note: str = ""


def form_field(
    parameter: Parameter, line: LiveLine, *, optional: bool = False
) -> dict[str, object]:
    label_of = alarm_title if parameter.name == "alarm" else str
    choices = parameter.choices and [
        {"value": choice, "label": label_of(choice)} for choice in parameter.choices(line)
    ]
    return {
        "name": parameter.name,
        "kind": parameter.kind.name,
        "label": parameter.label,
        "unit": parameter.unit,
        "default": parameter.default,
        "required": parameter.default is None and not optional,
        "choices": choices,
    }
