"""The one place where our values become OPC UA's binary DataValues (OPC 10000-6, 5.2.2.17).

A change is encoded once, however many clients watch it. Going through asyncua's objects instead
costs ten times as much.
"""

import struct
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from functools import partial
from typing import Any

from asyncua import ua
from asyncua.ua.ua_binary import variant_to_binary

from extruder_gateway.opcua.stack.codes import Codes, Id, Type, fault, standard_id

# Says that a value, a status and both timestamps follow.
_ALL_FIELDS = 0x0F
_SOURCE_TIME, _SERVER_TIME = 0x04, 0x08
_TIME_BYTES = 8
_TIMES_LEFT_OUT = {
    ua.TimestampsToReturn.Both: 0,
    ua.TimestampsToReturn.Source: _SERVER_TIME,
    ua.TimestampsToReturn.Server: _SOURCE_TIME,
    ua.TimestampsToReturn.Neither: _SOURCE_TIME | _SERVER_TIME,
}
# Says that a status has a DataValue's info bits, and sets Overflow.
_OVERFLOW = 0x0480

Encoder = Callable[[Any, int, bytes], bytes]


def encode_time(time: datetime) -> bytes:
    """As both the source's and the server's timestamp."""
    return struct.pack("<q", ua.datetime_to_win_epoch(time)) * 2


def encode_missing(status: int, stamp: bytes) -> bytes:
    return struct.pack("<BBI", _ALL_FIELDS, ua.VariantType.Null, status) + stamp


def _scalar_encoder(variant_type: int, layout: str) -> Encoder:
    return partial(struct.Struct(f"<BB{layout}I16s").pack, _ALL_FIELDS, int(variant_type))


def _encode_text(value: str, status: int, stamp: bytes) -> bytes:
    text = value.encode(errors="replace")
    head = struct.pack("<BBi", _ALL_FIELDS, ua.VariantType.String, len(text))
    return head + text + struct.pack("<I", status) + stamp


ENCODERS: dict[ua.VariantType, Encoder] = {
    Type.Double: _scalar_encoder(Type.Double, "d"),
    Type.UInt32: _scalar_encoder(Type.UInt32, "I"),
    Type.Boolean: _scalar_encoder(Type.Boolean, "?"),
    Type.String: _encode_text,
}


def encode_value(value: ua.DataValue) -> bytes:
    """Any value, laid out as a tag's."""
    status = value.StatusCode.value if value.StatusCode else 0
    content = variant_to_binary(value.Value or ua.Variant())
    stamp = encode_time(value.SourceTimestamp or datetime.now(UTC))
    return bytes([_ALL_FIELDS]) + content + struct.pack("<I", status) + stamp


def times_left_out(wanted: ua.TimestampsToReturn) -> int:
    """As the bits of a DataValue's first byte."""
    if wanted not in _TIMES_LEFT_OUT:
        raise fault(Codes.BadTimestampsToReturnInvalid)
    return _TIMES_LEFT_OUT[wanted]


def without_times(encoded: bytes, left_out: int) -> bytes:
    """The two timestamps are alike, so either can be cut from the end."""
    if not left_out:
        return encoded
    return bytes([encoded[0] & ~left_out]) + encoded[1 : -_TIME_BYTES * left_out.bit_count()]


def overflowed(encoded: bytes) -> bytes:
    """Marks the status, which comes just before the timestamps."""
    end = len(encoded) - _TIME_BYTES * (encoded[0] & (_SOURCE_TIME | _SERVER_TIME)).bit_count()
    (status,) = struct.unpack("<I", encoded[end - 4 : end])
    return encoded[: end - 4] + struct.pack("<I", status | _OVERFLOW) + encoded[end:]


def bulk(value: ua.DataValue) -> int:
    """The length of a text or byte string. All else is small."""
    content = value.to_python()
    return len(content) if isinstance(content, str | bytes) else 0


def data_changes(notifications: Sequence[bytes]) -> ua.ExtensionObject:
    """Each is a client's handle and a DataValue."""
    no_diagnostics = struct.pack("<i", 0)
    type_id = standard_id(Id.DataChangeNotification_Encoding_DefaultBinary)
    return ua.ExtensionObject(type_id, Body=ua.ByteString(_array(notifications) + no_diagnostics))


def history_data(values: Sequence[bytes]) -> ua.ExtensionObject:
    type_id = standard_id(Id.HistoryData_Encoding_DefaultBinary)
    return ua.ExtensionObject(type_id, Body=ua.ByteString(_array(values)))


def _array(elements: Sequence[bytes]) -> bytes:
    return struct.pack("<i", len(elements)) + b"".join(elements)
