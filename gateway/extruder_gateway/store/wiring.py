"""Where a line's readings come from and how they are scaled, which is stored with them."""

import json
from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple, Self

from extruder_gateway.config.line import LineConfig, ResolvedSignal
from extruder_gateway.core.signals import SCREW_SPEED

_ADDRESS_KEYS = {"source", "node", "index", "member"}


class SignalWiring(NamedTuple):
    address: str | None
    """Outlasts a change of name. None where it has none, or shares it with another."""
    column: str
    unit: str
    raw: tuple[float, float] | None
    from_log: tuple[float, float]
    from_plc: tuple[float, float]
    """Each the scale and the offset that give the standard unit."""

    @classmethod
    def from_json(cls, stored: list[Any]) -> Self:
        address, column, unit, raw, from_log, from_plc = stored
        return cls(address, column, unit, raw and tuple(raw), tuple(from_log), tuple(from_plc))

    @classmethod
    def of(cls, tag: ResolvedSignal, address: str | None) -> Self:
        from_log, from_plc = ((each.scale, each.offset) for each in (tag.from_log, tag.from_plc))
        return cls(address, tag.column, tag.unit, tag.config.raw, from_log, from_plc)


class Wiring(NamedTuple):
    address: str | None
    """That of the line's screw speed, on its server."""
    signals: Mapping[str, SignalWiring]


def wiring_of(lines: Mapping[str, LineConfig]) -> dict[str, Wiring]:
    addresses = _unique({name: _line_address(line) for name, line in lines.items()})
    return {name: Wiring(addresses[name], _signals(line)) for name, line in lines.items()}


def _signals(line: LineConfig) -> dict[str, SignalWiring]:
    tags = line.all_tags
    addresses = _unique({name: _address(tag) for name, tag in tags.items()})
    return {name: SignalWiring.of(tag, addresses[name]) for name, tag in tags.items()}


def _address(tag: ResolvedSignal) -> str | None:
    place = tag.config.model_dump(include=_ADDRESS_KEYS, exclude_none=True)
    return tag.config.node and json.dumps([tag.quantity.name, place], sort_keys=True)


def _line_address(line: LineConfig) -> str | None:
    speed = line.tags[SCREW_SPEED]
    server = line.sources[speed.config.source] if speed.config.source else line.plc
    return speed.config.node and f"{server and server.endpoint} {_address(speed)}"


def _unique(addresses: Mapping[str, str | None]) -> dict[str, str | None]:
    counts = Counter(addresses.values())
    return {name: address if counts[address] == 1 else None for name, address in addresses.items()}
