"""YAML as plain dicts, lists and text, with the line of every key.

Scalars stay as they were typed, and the model that validates them decides their type. So `no`,
`010` and `12:30` never turn into false, 8 and 750.
"""

from collections.abc import Iterator
from typing import Any

import yaml

from extruder_gateway.text import quoted

Keys = tuple[str | int, ...]
DEPTH_LIMIT = 32
# With aliases expanded. Two hundred lines take about a tenth of this.
VALUE_LIMIT = 500_000
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_NULLS = ("~", "null", "Null", "NULL")


class TreeError(Exception):
    def __init__(self, line: int, keys: Keys, problem: str) -> None:
        super().__init__(problem)
        self.line, self.keys = line, keys


class Tree:
    def __init__(self, text: str) -> None:
        self.lines: dict[Keys, int] = {}
        self._events: Iterator[Any] = iter(yaml.parse(text, _LOADER))
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._size = 0
        self.data: Any = None
        for event in self._events:
            if isinstance(event, yaml.NodeEvent):
                if self.data is not None and not _is_empty(event):
                    raise TreeError(_line(event), (), "a second document starts. Delete the ---.")
                self.data = self._value(event, ()) or self.data

    def line_of(self, keys: Keys) -> int:
        """That of the key, or of its nearest parent that is in the file."""
        return next(
            (self.lines[keys[:n]] for n in range(len(keys), 0, -1) if keys[:n] in self.lines), 1
        )

    def _value(self, event: Any, keys: Keys) -> Any:
        size_before = self._size
        value, size = (
            self._aliased(event, keys) if isinstance(event, yaml.AliasEvent) else (None, 1)
        )
        self._size += size
        if self._size > VALUE_LIMIT:
            problem = f"with its aliases, the file is over the limit of {VALUE_LIMIT:,} values."
            raise TreeError(_line(event), (), problem)
        if len(keys) > DEPTH_LIMIT:
            raise TreeError(_line(event), (), f"nested deeper than the limit of {DEPTH_LIMIT}.")
        if isinstance(event, yaml.AliasEvent):
            return value
        if event.tag not in (None, "tag:yaml.org,2002:str"):
            raise TreeError(_line(event), keys, "tags with ! are not read. Write the plain value.")
        if isinstance(event, yaml.MappingStartEvent):
            value = self._mapping(keys, bool(event.flow_style))
        elif isinstance(event, yaml.SequenceStartEvent):
            value = self._sequence(keys)
        else:
            value = _scalar(event, keys)
        if event.anchor:
            self._anchors[event.anchor] = value, self._size - size_before
        return value

    def _aliased(self, event: Any, keys: Keys) -> tuple[Any, int]:
        if event.anchor not in self._anchors:
            raise TreeError(_line(event), keys, f"define &{event.anchor} above, or use quotes.")
        return self._anchors[event.anchor]

    def _sequence(self, keys: Keys) -> list[Any]:
        items: list[Any] = []
        while not isinstance(event := next(self._events), yaml.SequenceEndEvent):
            self.lines[*keys, len(items)] = _line(event)
            items.append(self._value(event, (*keys, len(items))))
        return items

    def _mapping(self, keys: Keys, in_braces: bool) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        while not isinstance(event := next(self._events), yaml.MappingEndEvent):
            line = _line(event)
            if not isinstance(event, yaml.ScalarEvent):
                raise TreeError(line, keys, "a key must be a name. Check the brackets.")
            key, following = event.value, next(self._events)
            if key in own:
                problem = (
                    f"given twice, first on line {self.lines[*keys, key]}. Delete or rename one."
                )
                raise TreeError(line, (*keys, key), problem)
            if _is_empty(following):
                raise _without_value(line, keys, key, own if in_braces else {})
            self.lines[*keys, key] = line
            value = self._value(following, (*keys, key))
            if key != "<<":
                own[key] = value
                continue
            for part in value if isinstance(value, list) else [value]:
                if not isinstance(part, dict):
                    raise TreeError(line, keys, "<< takes the alias of a section, as in <<: *base.")
                merged = part | merged
        return merged | own


def _without_value(line: int, keys: Keys, key: str, before_in_braces: dict[str, Any]) -> TreeError:
    """An empty `alarm_high:` must not pass for "no limit"."""
    if key.isdigit() and before_in_braces:
        previous, whole = list(before_in_braces.items())[-1]
        return TreeError(line, (*keys, previous), comma_in_number(f"{whole},{key}"))
    if ":" in key:
        return TreeError(line, keys, f"{quoted(key)} needs a space after its colon.")
    return TreeError(line, (*keys, key), "has no value. Give it one, or delete the key.")


def comma_in_number(text: str) -> str:
    return f"{quoted(text)} has a comma. Write numbers with a decimal point and no thousands mark."


def _scalar(event: Any, keys: Keys) -> str | None:
    text: str = event.value
    if event.style:
        return text
    if text.startswith(tuple("“”„‘’«")):
        raise TreeError(_line(event), keys, 'has typographic quotes. Use plain ones: ".')
    return None if not text or text in _NULLS else text


def _is_empty(event: Any) -> bool:
    return isinstance(event, yaml.ScalarEvent) and not event.value and not event.style


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1
