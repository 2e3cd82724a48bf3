"""Decodes values of the built-in types (OPC 10000-6, 5.2.2).

Unlike asyncua's decoder, it leaves a structure packed where it cannot be unpacked, so that one
odd value does not spoil the message around it. An array of several dimensions comes out flat.
"""

import struct
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from asyncua import ua
from asyncua.common.utils import Buffer
from asyncua.ua.ua_binary import (
    Primitives,
    extensionobject_from_binary,
    nodeid_from_binary,
    unpack_uatype,
)
from typing_extensions import override

MALFORMED = (
    ua.UaError,
    struct.error,
    ValueError,
    TypeError,
    LookupError,
    AssertionError,
    OverflowError,
    RecursionError,
)
"""What asyncua and we raise on bytes that are not what they claim to be."""
NUMBER_FORMATS = dict(enumerate("?bBhHiIqQfd", start=ua.VariantType.Boolean))
_TYPE_BITS, _HAS_DIMENSIONS, _IS_ARRAY = 0x3F, 0x40, 0x80


class Bytes(Buffer):
    """asyncua's own buffer takes a negative length for a step back."""

    @override
    def read(self, size: int) -> bytes:
        if size < 0:
            raise ValueError("a length is negative")
        return super().read(size)


def read_variant(data: Buffer) -> Any:
    (mask,) = data.read(1)
    kind = mask & _TYPE_BITS
    if not mask & _IS_ARRAY:
        return read_builtin(kind, data)
    values = read_builtins(kind, Primitives.Int32.unpack(data), data)
    if mask & _HAS_DIMENSIONS:
        read_dimensions(data)
    return values


def read_dimensions(data: Buffer) -> list[int]:
    return read_builtins(ua.VariantType.Int32, Primitives.Int32.unpack(data), data)


def read_builtins(kind: int, count: int, data: Buffer) -> list[Any]:
    if count > 0 and (code := NUMBER_FORMATS.get(kind)):
        return list(struct.unpack(f"<{count}{code}", data.read(count * struct.calcsize(code))))
    return read_many(lambda: read_builtin(kind, data), count, data)


def read_many(read: Callable[[], Any], count: int, data: Buffer) -> list[Any]:
    if count > len(data):
        raise ValueError("an array is longer than its message")
    return [read() for _ in range(count)]


def read_builtin(kind: int, data: Buffer) -> Any:
    if kind == ua.VariantType.ExtensionObject:
        return _read_extension_object(data)
    if kind == ua.VariantType.Variant:
        return read_variant(data)
    # Types that are not assigned yet are to be taken for byte strings.
    is_known = kind <= ua.VariantType.DiagnosticInfo
    return unpack_uatype(ua.VariantType(kind) if is_known else ua.VariantType.ByteString, data)


def _read_extension_object(data: Buffer) -> Any:
    start = data.copy()
    encoding = nodeid_from_binary(data)
    body = None if data.read(1) == b"\0" else Primitives.Bytes.unpack(data)
    if body is None:
        return None
    if encoding.NamespaceIndex == 0:
        with suppress(*MALFORMED):
            return extensionobject_from_binary(start)
    return ua.ExtensionObject(encoding, ua.ByteString(body))
