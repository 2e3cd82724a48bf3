"""Finds the config's tags on the PLC, and makes sure that their units are the config's."""

import time
from collections.abc import Sequence
from typing import Any

from asyncua import ua

from extruder_gateway.config.line import Tag
from extruder_gateway.config.units import Quantity
from extruder_gateway.opcua.plc.failures import PlcError
from extruder_gateway.opcua.plc.nodes import address_of, read_property, resolve
from extruder_gateway.opcua.plc.points import Point, SignalPoint, is_missing
from extruder_gateway.opcua.plc.session import Session
from extruder_gateway.opcua.plc.timing import Timing
from extruder_gateway.opcua.units import UNECE, unit_name

_DIMENSIONLESS = int.from_bytes(b"C62")


def no_such_tag(point: Point) -> PlcError:
    return PlcError(
        f"the PLC has no tag {point.address}",
        "Check its spelling and that the PLC exposes it; `discover --list` shows what there is.",
    )


async def bind(
    session: Session, points: Sequence[Point], namespaces: Sequence[str], timing: Timing
) -> None:
    """Gives each point its node and first value, or its problem."""
    nodes: dict[Point, ua.NodeId] = {}
    for point in points:
        try:
            nodes[point] = resolve(point.address, namespaces)
        except PlcError as problem:
            point.unbind(problem)
    units = await read_property(session, list(nodes.values()), "EngineeringUnits")
    samples = await session.read(list(nodes.values()))
    now_s = time.monotonic()
    for (point, node), unit, (value, status) in zip(nodes.items(), units, samples, strict=True):
        if is_missing(status):
            point.unbind(no_such_tag(point))
        elif isinstance(point, SignalPoint) and (clash := unit_clash(point.tag, unit, value)):
            point.unbind(clash)
        else:
            # From now on even `ns=2` follows its namespace, should the PLC renumber them.
            point.address = address_of(node, namespaces)
            point.bind(node, value, status, now_s, timing.first_value_s)


def stated_unit(units: Any, quantity: Quantity) -> str | None:
    """In our spelling where we know it. None where the PLC says nothing definite."""
    if not isinstance(units, ua.EUInformation):
        return None
    symbol = (units.DisplayName.Text or "").strip()
    if known := unit_name(units) or quantity.spelt(symbol):
        return known
    has_code = units.NamespaceUri == UNECE and units.UnitId > 0 and units.UnitId != _DIMENSIONLESS
    return (symbol or f"UNECE unit {units.UnitId}") if has_code else None


def unit_clash(tag: Tag, units: Any, value: Any) -> PlcError | None:
    quantity = tag.quantity
    stated = stated_unit(units, quantity)
    if stated is None:
        return None
    if tag.config.raw is not None:
        # PLCs do label whole counts with the unit that they stand for.
        if stated in quantity.units and isinstance(value, float):
            return PlcError(
                f"the PLC gives it in {stated}, but the config takes it for raw counts",
                f"Remove `raw`, and set `unit: {stated}`.",
            )
        return None
    if stated == tag.unit:
        return None
    return PlcError(
        f"the PLC gives it in {stated}, but the config says {tag.unit}",
        f"Set `unit: {stated}`, with its range and any limit in {stated}."
        if stated in quantity.units
        else f"Check that this is the right tag. If it is, scale it to {tag.unit} with `raw`.",
    )
