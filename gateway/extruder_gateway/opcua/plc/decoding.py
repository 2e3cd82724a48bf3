"""Decodes the two answers that come every second (OPC 10000-6, 5.2).

asyncua builds six objects for each value, where a plain number needs none. One wrongly encoded
value shifts those behind it, so none is taken from a list that does not end where it should.
"""

import struct
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

from asyncua import ua
from asyncua.common.utils import Buffer
from asyncua.ua.ua_binary import Primitives, nodeid_from_binary, struct_from_binary

from extruder_gateway.opcua.plc.failures import PlcError
from extruder_gateway.opcua.plc.variants import MALFORMED, NUMBER_FORMATS, Bytes, read_variant

Sample = tuple[Any, int]
"""A value and its status code."""
Answer = TypeVar("Answer")
UNDECODABLE = ua.StatusCodes.BadDecodingError

_UINT32 = struct.Struct("<I")
_NUMBERS = {kind: struct.Struct(f"<{code}") for kind, code in NUMBER_FORMATS.items()}
_HAS_VALUE, _HAS_STATUS = 1, 2
# The bytes of timestamps and picoseconds that a DataValue's mask announces. We judge by our clock.
_TIME_BYTES = [8 * (mask & 0x0C).bit_count() + 2 * (mask & 0x30).bit_count() for mask in range(256)]
_DATA_CHANGE = ua.NodeId(ua.Int32(ua.ObjectIds.DataChangeNotification_Encoding_DefaultBinary))
_STATUS_CHANGE = ua.NodeId(ua.Int32(ua.ObjectIds.StatusChangeNotification_Encoding_DefaultBinary))


@dataclass(slots=True)
class Publication:
    subscription_id: int
    sequence_number: int | None
    """None for a keep-alive, which needs no acknowledgement."""
    changes: list[tuple[int, Any, int]]
    """Client handle, value and status."""
    ended: bool = False


def decode(kind: type[Answer], data: bytes) -> Answer:
    _body(data)
    answer: Answer = struct_from_binary(kind, Buffer(data))
    return answer


def decode_read(data: bytes) -> list[Sample]:
    body = _body(data)
    count = Primitives.Int32.unpack(body)
    position = body.cur_pos
    samples: list[Sample] = []
    try:
        for _ in range(count):
            value, status, position = _data_value(data, position)
            samples.append((value, status))
        _require_end(data, position, count)
    except MALFORMED as error:
        raise PlcError("it sends a value that cannot be decoded", status=UNDECODABLE) from error
    return samples


def decode_publish(data: bytes) -> Publication:
    body = _body(data)
    publication = Publication(Primitives.UInt32.unpack(body), None, [])
    available = max(Primitives.Int32.unpack(body), 0)
    body.skip(4 * available + 1)  # AvailableSequenceNumbers, MoreNotifications
    sequence_number = Primitives.UInt32.unpack(body)
    body.skip(8)  # PublishTime
    for _ in range(Primitives.Int32.unpack(body)):
        publication.sequence_number = sequence_number
        kind = nodeid_from_binary(body)
        has_body = body.read(1) != b"\0"
        content = (Primitives.Bytes.unpack(body) if has_body else None) or b""
        if kind == _DATA_CHANGE:
            # Tags that seem silent are read, and that shows which one is to blame.
            with suppress(*MALFORMED):
                publication.changes += _changes(content)
        elif kind == _STATUS_CHANGE:
            publication.ended = True
    return publication


def _body(data: bytes) -> Buffer:
    body = Buffer(data)
    nodeid_from_binary(body)
    struct_from_binary(ua.ResponseHeader, body).ServiceResult.check()
    return body


def _changes(data: bytes) -> list[tuple[int, Any, int]]:
    position = 4
    changes: list[tuple[int, Any, int]] = []
    for _ in range(Primitives.Int32.unpack(Buffer(data))):
        (handle,) = _UINT32.unpack_from(data, position)
        value, status, position = _data_value(data, position + 4)
        changes.append((handle, value, status))
    _require_end(data, position, len(changes))
    return changes


def _require_end(data: bytes, position: int, count: int) -> None:
    """A list of values is followed by one diagnostic for each, or by none and any padding."""
    diagnostics = int.from_bytes(data[position : position + 4], "little", signed=True)
    is_bare = diagnostics in (-1, 0) and not any(data[position + 4 :])
    if position > len(data) or not (is_bare or diagnostics == count):
        raise ValueError("a value is longer or shorter than its type")


def _data_value(data: bytes, position: int) -> tuple[Any, int, int]:
    """The value, its status, and where the next begins."""
    mask, value, status = data[position], None, 0
    position += 1
    if mask & _HAS_VALUE:
        if number := _NUMBERS.get(data[position]):
            (value,) = number.unpack_from(data, position + 1)
            position += 1 + number.size
        else:
            rest = Bytes(data, position)
            value = read_variant(rest)
            position = rest.cur_pos
    if mask & _HAS_STATUS:
        (status,) = _UINT32.unpack_from(data, position)
        position += 4
    return value, status, position + _TIME_BYTES[mask]
