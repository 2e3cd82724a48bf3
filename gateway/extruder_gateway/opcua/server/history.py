"""HistoryRead of raw values (OPC 10000-11, 6.5.3), from our store."""

import struct
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

from asyncua import ua

from extruder_gateway.core.values import Output
from extruder_gateway.opcua.server import limits
from extruder_gateway.opcua.server.catalog import Catalog
from extruder_gateway.opcua.server.codes import Codes, fault, status_code
from extruder_gateway.opcua.server.encoding import (
    ENCODERS,
    encode_missing,
    encode_time,
    history_data,
)
from extruder_gateway.opcua.server.nodes import Variable
from extruder_gateway.opcua.server.pacing import paced
from extruder_gateway.opcua.server.served_line import shown_status
from extruder_gateway.store.entries import Point, StorageError, from_ms, to_ms
from extruder_gateway.store.store import Store

_UNSPECIFIED = datetime(1601, 1, 1, tzinfo=UTC)
_EARLIEST = datetime(1970, 1, 1, tzinfo=UTC)
_LATEST = datetime(9000, 1, 1, tzinfo=UTC)
# A continuation point holds the next value's time and how many are still wanted, so the server
# keeps nothing for a client that never comes back.
_CONTINUATION = struct.Struct("<qI")


@dataclass(frozen=True, slots=True)
class _Query:
    start: datetime
    end: datetime
    """Both included."""
    newest_first: bool
    wanted: int = 0
    """In all pages together. Zero for no limit."""

    def continued(self, point: bytes) -> "_Query":
        try:
            time_ms, wanted = _CONTINUATION.unpack(point)
            time = from_ms(time_ms)
        except (struct.error, OverflowError):
            time, wanted = _UNSPECIFIED, 0
        if not self.start <= time <= self.end:
            raise fault(Codes.BadContinuationPointInvalid)
        if self.newest_first:
            return replace(self, end=time, wanted=wanted)
        return replace(self, start=time, wanted=wanted)


class History:
    def __init__(self, catalog: Catalog, store: Store, substitutes_as_good: bool) -> None:
        self._catalog = catalog
        self._store = store
        self._substitutes_as_good = substitutes_as_good

    async def read(self, request: ua.HistoryReadParameters) -> list[ua.HistoryReadResult]:
        share = limits.HISTORY_VALUES_PER_CALL // max(len(request.NodesToRead), 1)
        page = min(share, limits.HISTORY_VALUES_PER_NODE)
        results = []
        async for target in paced(request.NodesToRead, limits.HISTORY_NODES_PER_CALL):
            try:
                results.append(await self._read_node(request, target, page))
            except ua.UaStatusCodeError as error:
                results.append(ua.HistoryReadResult(StatusCode=status_code(error.code)))
            except StorageError:
                results.append(ua.HistoryReadResult(status_code(Codes.BadDataUnavailable)))
        return results

    async def _read_node(
        self, request: ua.HistoryReadParameters, target: ua.HistoryReadValueId, page: int
    ) -> ua.HistoryReadResult:
        node, details = self._catalog.find(target.NodeId), request.HistoryReadDetails
        if node is None and target.NodeId.NamespaceIndex != 0:
            raise fault(Codes.BadNodeIdUnknown)
        raw = isinstance(details, ua.ReadRawModifiedDetails) and not details.IsReadModified
        if not (raw and isinstance(node, Variable) and node.recorded and node.parent):
            raise fault(Codes.BadHistoryOperationUnsupported)
        if request.ReleaseContinuationPoints:
            return ua.HistoryReadResult()
        query = _query(details)
        if target.ContinuationPoint:
            query = query.continued(target.ContinuationPoint)
        size = min(page, details.NumValuesPerNode or page, query.wanted or page)
        points = await self._store.series(
            node.parent.name,
            node.name,
            query.start,
            query.end,
            limit=size + 1,
            newest_first=query.newest_first,
        )
        continuation = None
        if len(points) > size and query.wanted != size:
            continuation = _CONTINUATION.pack(to_ms(points[size].time), max(query.wanted - size, 0))
        values = [self._encoded(node.recorded, point) for point in points[:size]]
        status = status_code(Codes.Good if values else Codes.GoodNoData)
        return ua.HistoryReadResult(status, continuation, history_data(values))

    def _encoded(self, output: Output, point: Point) -> bytes:
        value, stamp = point.value.value, encode_time(point.time)
        status = shown_status(point.value.status, self._substitutes_as_good)
        if value is None:
            return encode_missing(status, stamp)
        return ENCODERS[output.kind](value, status, stamp)


def _query(details: ua.ReadRawModifiedDetails) -> _Query:
    """A range includes its start and not its end, and runs backwards if the end is earlier."""
    start, end = (
        None if time <= _UNSPECIFIED else min(max(time, _EARLIEST), _LATEST)
        for time in (details.StartTime, details.EndTime)
    )
    if start is None:
        return _Query(_EARLIEST, end or _LATEST, True, details.NumValuesPerNode)
    if end is None:
        return _Query(start, _LATEST, False, details.NumValuesPerNode)
    if start == end:
        return _Query(start, end, False)
    just = timedelta(microseconds=1)
    return _Query(start, end - just, False) if start < end else _Query(end + just, start, True)
