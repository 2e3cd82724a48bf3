"""HistoryRead of raw values (OPC 10000-11, 6.5.3), of any variable that has a `history`."""

import struct
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

from asyncua import ua

from extruder_gateway.opcua.stack import limits
from extruder_gateway.opcua.stack.codes import Codes, fault, status_code
from extruder_gateway.opcua.stack.encoding import (
    encode_missing,
    encode_time,
    history_data,
    times_left_out,
    without_times,
)
from extruder_gateway.opcua.stack.namespace import Namespace
from extruder_gateway.opcua.stack.nodes import Series, Variable
from extruder_gateway.opcua.stack.pacing import paced

_WITH_A_TIME = {ua.TimestampsToReturn[name] for name in ("Source", "Server", "Both")}
_UNSPECIFIED = datetime(1601, 1, 1, tzinfo=UTC)
_EARLIEST = datetime(1970, 1, 1, tzinfo=UTC)
_LATEST = datetime(9000, 1, 1, tzinfo=UTC)
# A continuation point holds the next value's time and how many are still wanted, so the server
# keeps nothing for a client that never comes back.
_CONTINUATION = struct.Struct("<qI")
_JUST, _MS, _SECOND = (timedelta(microseconds=count) for count in (1, 10**3, 10**6))


@dataclass(frozen=True, slots=True)
class _Query:
    start: datetime
    end: datetime
    """Both included."""
    newest_first: bool
    wanted: int = 0
    """In all pages together. Zero for no limit."""
    missing_first: datetime | None = None
    missing_last: datetime | None = None
    """The times of bounding values that were asked for and do not exist."""
    is_open_ended: bool = False
    """Whether a missing bound follows the last value, whenever that is."""

    def continued(self, point: bytes) -> "_Query":
        try:
            time_ms, wanted = _CONTINUATION.unpack(point)
            time = _EARLIEST + time_ms * _MS
        except (struct.error, OverflowError):
            time, wanted = _UNSPECIFIED, 0
        if not self.start - _MS <= time <= self.end + _MS:
            raise fault(Codes.BadContinuationPointInvalid)
        rest = replace(self, wanted=wanted, missing_first=None)
        return replace(rest, end=time) if self.newest_first else replace(rest, start=time)


async def read_history(
    namespace: Namespace, request: ua.HistoryReadParameters
) -> list[ua.HistoryReadResult]:
    if request.TimestampsToReturn not in _WITH_A_TIME:
        raise fault(Codes.BadTimestampsToReturnInvalid)
    share = limits.HISTORY_VALUES_PER_CALL // max(len(request.NodesToRead), 1)
    page = min(share, limits.HISTORY_VALUES_PER_NODE)
    results = []
    async for target in paced(request.NodesToRead, limits.HISTORY_NODES_PER_CALL):
        try:
            results.append(await _read_node(namespace, request, target, page))
        except ua.UaStatusCodeError as error:
            results.append(ua.HistoryReadResult(StatusCode=status_code(error.code)))
    return results


async def _read_node(
    namespace: Namespace,
    request: ua.HistoryReadParameters,
    target: ua.HistoryReadValueId,
    page: int,
) -> ua.HistoryReadResult:
    node, details = namespace.find(target.NodeId), request.HistoryReadDetails
    if node is None and target.NodeId.NamespaceIndex != 0:
        raise fault(Codes.BadNodeIdUnknown)
    raw = isinstance(details, ua.ReadRawModifiedDetails) and not details.IsReadModified
    if not (raw and isinstance(node, Variable) and node.history):
        raise fault(Codes.BadHistoryOperationUnsupported)
    if request.ReleaseContinuationPoints:
        return ua.HistoryReadResult()
    series = node.history
    query = _query(details)
    if details.ReturnBounds:
        query = await _with_bounds(query, details, series)
    if target.ContinuationPoint:
        query = query.continued(target.ContinuationPoint)
    size = min(page, details.NumValuesPerNode or page, query.wanted or page)
    past_values = await series(
        query.start, query.end, limit=size + 1, newest_first=query.newest_first
    )
    values = [past.encoded for past in past_values]
    times = [past.time for past in past_values]
    onwards = -1 if query.newest_first else 1
    reached = times[-1] if times else query.end + _MS if onwards < 0 else query.start - _MS
    if query.missing_first:
        values.insert(0, _no_bound(query.missing_first))
        times.insert(0, query.missing_first)
    if last := reached + onwards * _SECOND if query.is_open_ended else query.missing_last:
        values.append(_no_bound(last))
        times.append(reached + onwards * _MS)
    continuation = None
    if len(values) > size and query.wanted != size:
        continuation = _CONTINUATION.pack(
            (times[size] - _EARLIEST) // _MS, max(query.wanted - size, 0)
        )
    status = status_code(Codes.Good if values else Codes.GoodNoData)
    left_out = times_left_out(request.TimestampsToReturn)
    data = history_data([without_times(value, left_out) for value in values[:size]])
    return ua.HistoryReadResult(status, continuation, data)


def _no_bound(time: datetime) -> bytes:
    return encode_missing(Codes.BadBoundNotFound, encode_time(time))


def _times(details: ua.ReadRawModifiedDetails) -> list[datetime | None]:
    given = details.StartTime, details.EndTime
    return [None if t <= _UNSPECIFIED else min(max(t, _EARLIEST), _LATEST) for t in given]


async def _with_bounds(query: _Query, details: ua.ReadRawModifiedDetails, series: Series) -> _Query:
    """Widened to the values at or just outside its ends (OPC 10000-11, 4.6)."""

    async def bound(time: datetime, before: bool) -> datetime | None:
        span = (_EARLIEST, time) if before else (time, _LATEST)
        return next((p.time for p in await series(*span, limit=1, newest_first=before)), None)

    start, end = _times(details)
    first, last = (start, end) if start else (end, None)
    backwards = query.newest_first
    ends = [query.end, query.start] if backwards else [query.start, query.end]
    if first:
        found = await bound(first, before=not backwards)
        ends[0], query = found or ends[0], replace(query, missing_first=None if found else first)
    if last:
        found = await bound(last + _JUST * (last == first), before=backwards)
        ends[1], query = found or ends[1], replace(query, missing_last=None if found else last)
    is_open_ended = bool(first and not last and query.wanted)
    return replace(query, start=min(ends), end=max(ends), is_open_ended=is_open_ended)


def _query(details: ua.ReadRawModifiedDetails) -> _Query:
    """A range includes its start and not its end, and runs backwards if the end is earlier."""
    start, end = _times(details)
    if start is None:
        return _Query(_EARLIEST, end or _LATEST, True, details.NumValuesPerNode)
    if end is None:
        return _Query(start, _LATEST, False, details.NumValuesPerNode)
    if start == end:
        return _Query(start, end, False)
    return _Query(start, end - _JUST, False) if start < end else _Query(end + _JUST, start, True)
