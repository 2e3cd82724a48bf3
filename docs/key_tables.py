"""The manual's tables of config keys, from the JSON Schema."""

import json
from typing import Any

from extruder_gateway.config.gateway import json_schema
from extruder_gateway.config.units import INPUT_QUANTITIES, PRESSURE

Schema = dict[str, Any]

_TYPE_NAMES = {"string": "text", "integer": "whole number", "boolean": "true or false"}


def key_tables() -> str:
    schema = json_schema()
    units = [
        f"| {signal} | {', '.join(quantity.units)} |"
        for signal, quantity in (
            *((f"`{name}`", quantity) for name, quantity in INPUT_QUANTITIES.items()),
            ("any pressure", PRESSURE),
        )
    ]
    heading = [
        "### Inputs and their units",
        "",
        "| Signal | Units, the default first |",
        "|---|---|",
    ]
    return "\n".join([*_tables(schema, "", schema["$defs"], {}), *heading, *units])


def _tables(section: Schema, path: str, definitions: Schema, seen: dict[str, str]) -> list[str]:
    rows = [f"### `{path}`" if path else "### Top level", ""]
    rows += ["| Key | Type | Default | Meaning |", "|---|---|---|---|"]
    below: list[str] = []
    # Pressures and watched tags would repeat the table of an input.
    shared = definitions["SignalConfig"]["properties"]
    extends_signal = (
        section["title"] != "SignalConfig" and shared.keys() <= section["properties"].keys()
    )
    if extends_signal:
        rows[2:2] = [f"It takes the keys of `{seen['SignalConfig']}`, and these.", ""]
    for key, given in section["properties"].items():
        if extends_signal and given == shared.get(key):
            continue
        kind, inner_path = _resolved(given, definitions), f"{path}.{key}".lstrip(".")
        if isinstance(kind.get("additionalProperties"), dict):
            kind = _resolved(kind["additionalProperties"], definitions)
            inner_path += ".NAME"
        if "properties" not in kind:
            type_name = _type_name(kind, definitions)
        elif kind["title"] in seen:
            type_name = f"as `{seen[kind['title']]}`"
        else:
            seen[kind["title"]] = inner_path
            type_name = "section"
            below += _tables(kind, inner_path, definitions, seen)
        type_name += ", by name" * inner_path.endswith(".NAME")
        default = "required" if key in section.get("required", ()) else _default(given)
        meaning = " ".join(given.get("description", "").split()).replace("|", "\\|")
        rows.append(f"| `{key}` | {type_name} | {default} | {meaning} |")
    return [*rows, "", *below]


def _resolved(kind: Schema, definitions: Schema) -> Schema:
    kind = next((option for option in kind.get("anyOf", ()) if option != {"type": "null"}), kind)
    return definitions[kind["$ref"].split("/")[-1]] if "$ref" in kind else kind


def _type_name(kind: Schema, definitions: Schema) -> str:
    if "enum" in kind:
        return ", ".join(f"`{choice}`" for choice in kind["enum"])
    if "prefixItems" in kind:
        return "[low, high]"
    if "items" in kind:
        return f"list of {_type_name(_resolved(kind['items'], definitions), definitions)}"
    name: str = kind.get("type", "string")
    return "path" if kind.get("format") == "path" else _TYPE_NAMES.get(name, name)


def _default(given: Schema) -> str:
    default = given.get("default")
    if default is None or isinstance(default, dict | list):
        return ""
    return f"`{default if isinstance(default, str) else json.dumps(default)}`"
