"""A line's outputs as tags, CSV and the broker carry them: in the plant's units."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from extruder_gateway.config.plant_units import Units
from extruder_gateway.core.values import Kind, Output, Value


@dataclass(frozen=True, slots=True)
class Column:
    output: Output
    """As it is published."""
    held: Output
    """As the cycle and the store have it."""
    index: int
    """Among the cycle's values."""
    convert: Callable[[Any], Any] | None
    """Of a number, an array or a text. None where nothing changes."""

    def value(self, held: Value) -> Value:
        if self.convert is None or held.value is None:
            return held
        return Value(self.convert(held.value), held.status)


class Published:
    """An output whose name states a unit keeps it, and is followed by one in the plant's."""

    def __init__(self, outputs: Sequence[Output], units: Units) -> None:
        self.columns: list[Column] = []
        for index, held in enumerate(outputs):
            shown, name = units.output(held), units.name(held.name, held.unit)
            if shown is held or name != held.name:
                # Other texts are the plant's own names.
                is_ours = held.kind is Kind.TEXT and held.name.endswith("Reason")
                text = units.text if is_ours and not units.are_standard else None
                self.columns.append(Column(held, held, index, text))
            if shown is not held:
                convert = units.of(held.unit).shown
                self.columns.append(Column(replace(shown, name=name), held, index, convert))
        self.outputs = tuple(column.output for column in self.columns)
        self._is_as_held = not any(column.convert for column in self.columns)

    def values(self, held: Sequence[Value]) -> Sequence[Value]:
        """In the order of `outputs`, and not yet rounded."""
        if self._is_as_held:
            return held
        return [column.value(held[column.index]) for column in self.columns]
