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

from extruder_gateway.opcua.stack.codes import Id, Type, standard_id

# Says that a value, a status and both timestamps follow.
_ALL_FIELDS = 0x0F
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


def overflowed(encoded: bytes) -> bytes:
    """Marks a value that ends in its status and two timestamps."""
    status, stamp = struct.unpack("<I16s", encoded[-20:])
    return encoded[:-20] + struct.pack("<I16s", status | _OVERFLOW, stamp)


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
