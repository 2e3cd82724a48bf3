"""Outputs are declared as the fields of a class, and set by keyword when it is made."""

from collections.abc import Container, Mapping
from dataclasses import dataclass, field, fields, replace
from enum import IntEnum
from operator import attrgetter
from typing import Any, Generic, NamedTuple, TypeVar, dataclass_transform

from extruder_gateway.core.values import Kind, Origin, Output, Value

Range = tuple[float, float]
Declared = TypeVar("Declared")


class _Declaration(NamedTuple):
    output: Output
    scale: str | Range
    needs: str | None


def output(
    description: str,
    of: str | Kind | type[IntEnum],
    *,
    decimals: int = 0,
    scale: str | Range | None = None,
    origin: Origin = Origin.ESTIMATED,
    needs: str | None = None,
    in_overview: bool = False,
) -> Any:
    """`of` is a number's unit, a choice's enum, or another kind.

    `scale` is a number's range, or its key in the group's ranges if that is not the unit.
    `needs` names what a line must have for the output to exist.
    """
    if isinstance(of, str):
        made = Output("", Kind.NUMBER, description, of, decimals=decimals)
    elif isinstance(of, Kind):
        made = Output("", of, description)
    else:
        made = Output("", Kind.CHOICE, description, labels=tuple(choice.name for choice in of))
    made = replace(made, origin=origin, in_overview=in_overview)
    return field(metadata={"declaration": _Declaration(made, scale or made.unit, needs)})


@dataclass_transform(kw_only_default=True, field_specifiers=(output,))
def declares_outputs(cls: type[Declared]) -> type[Declared]:
    # Not frozen, which would triple the cost of making several in every cycle.
    return dataclass(slots=True, kw_only=True)(cls)


def declared(cls: type[Any]) -> dict[str, Output]:
    """By the names that they are published under, before any prefix."""
    return {_public(f.name): f.metadata["declaration"].output for f in fields(cls)}


class OutputGroup(Generic[Declared]):
    """Those outputs of a class that one line has, with their full names and ranges."""

    def __init__(
        self,
        cls: type[Declared],
        subject: str = "",
        ranges: Mapping[str, Range] | None = None,
        has: Container[str] = (),
    ) -> None:
        outputs = {}
        for each in fields(cls):  # type: ignore[arg-type]
            made, scale, needs = each.metadata["declaration"]
            if needs is None or needs in has:
                name = f"{subject}.{_public(each.name)}" if subject else _public(each.name)
                span = (ranges or {}).get(scale) if isinstance(scale, str) else scale
                outputs[each.name] = replace(made, name=name, range=span)
        self.outputs: tuple[Output, ...] = tuple(outputs.values())
        self.values: attrgetter[tuple[Value, ...]] = attrgetter(*outputs)
        """Gives an instance's values, in the order of `outputs`."""


def _public(field_name: str) -> str:
    return field_name.title().replace("_", "")
