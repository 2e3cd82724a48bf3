"""Finds the config's tags on the PLC, and makes sure that they mean what the config says."""

import time
from collections.abc import Sequence
from typing import Any

from asyncua import ua

from extruder_gateway.config.line import ResolvedSignal
from extruder_gateway.config.signal import WatchedConfig
from extruder_gateway.config.units import Quantity, is_signal_unit
from extruder_gateway.opcua.plc.failures import PlcError
from extruder_gateway.opcua.plc.nodes import address_of, read_property, resolve
from extruder_gateway.opcua.plc.points import PlcPoint, SignalPoint
from extruder_gateway.opcua.plc.session import Session
from extruder_gateway.opcua.plc.structures.catalog import StructureCatalog
from extruder_gateway.opcua.plc.structures.part import UnknownStructureError
from extruder_gateway.opcua.plc.timing import Timing
from extruder_gateway.opcua.units import UNECE, unit_name

_DIMENSIONLESS = int.from_bytes(b"C62")


def bind(points: Sequence[PlcPoint], namespaces: Sequence[str], timing: Timing) -> None:
    """Gives each point its node, or its problem."""
    now_s = time.monotonic()
    for point in points:
        point.be_patient(now_s + timing.first_value_s)
        try:
            node = resolve(point.address, namespaces)
        except PlcError as problem:
            point.reject(problem)
        else:
            # From now on even `ns=2` follows its namespace, should the PLC renumber them.
            point.address = address_of(node, namespaces)
            point.bind(node, now_s)


async def check(session: Session, points: Sequence[PlcPoint]) -> None:
    """For points that have a value, since some servers know nothing of a tag before then."""
    nodes = {point: point.node for point in points if point.node is not None}
    catalog = StructureCatalog(session)
    try:
        units = await read_property(session, list(nodes.values()), "EngineeringUnits")
    except PlcError as error:
        if error.status is None:
            raise
        for point in nodes:
            point.reject(PlcError(f"its unit cannot be looked up, as {error.reason}"))
        return
    for (point, node), unit in zip(nodes.items(), units, strict=True):
        value = await _picked(point, node, catalog)
        # The unit of a structure is not that of each member.
        stated = None if point.part.member else unit
        if isinstance(point, SignalPoint) and (clash := unit_clash(point.tag, stated, value)):
            point.reject(clash)
        else:
            point.approve(catalog.structures)


async def _picked(point: PlcPoint, node: ua.NodeId, catalog: StructureCatalog) -> Any:
    """Learns the structures on the way. Where that fails, the point will say why."""
    while True:
        try:
            return point.part.pick(point.whole, catalog.structures)
        except UnknownStructureError as error:
            if error.encoding in catalog.structures:
                return None
            await catalog.learn(error.encoding, node)
        except PlcError:
            return None


def stated_unit(units: Any, quantity: Quantity) -> str | None:
    """In our spelling where we know it. None where the PLC says nothing definite."""
    if not isinstance(units, ua.EUInformation):
        return None
    symbol = (units.DisplayName.Text or "").strip()
    if known := unit_name(units) or quantity.spelt(symbol):
        return known
    has_code = units.NamespaceUri == UNECE and units.UnitId > 0 and units.UnitId != _DIMENSIONLESS
    return (symbol or f"UNECE unit {units.UnitId}") if has_code else None


def unit_clash(tag: ResolvedSignal, units: Any, value: Any) -> PlcError | None:
    quantity = tag.quantity
    stated = stated_unit(units, quantity)
    if stated is None:
        return None
    if isinstance(tag.config, WatchedConfig) and not all(map(is_signal_unit, (stated, tag.unit))):
        # Its unit is free text, so only two units that we know can be said to differ.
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
        if stated in quantity.units or isinstance(tag.config, WatchedConfig)
        else f"Check that this is the right tag. If it is, scale it to {tag.unit} with `raw`.",
    )
