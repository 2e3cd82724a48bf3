"""A value that changes, and tells its watchers when it does."""

from datetime import UTC, datetime
from typing import Any, Protocol

from asyncua import ua
from asyncua.common.utils import Buffer
from asyncua.ua.ua_binary import struct_from_binary

from extruder_gateway.opcua.stack.codes import Codes
from extruder_gateway.opcua.stack.encoding import ENCODERS, encode_missing, encode_time


class Watcher(Protocol):
    def offer(self, value: Any, status: int, encoded: bytes) -> None: ...


class ServedTag:
    __slots__ = ("_encode", "encoded", "identifier", "status", "value", "watchers")

    def __init__(self, identifier: str, variant_type: ua.VariantType, stamp: bytes) -> None:
        self.identifier = identifier
        self.watchers: set[Watcher] = set()
        self.status: int = Codes.Good
        self.value: Any = None
        self.reset(variant_type, stamp)

    def reset(self, variant_type: ua.VariantType, stamp: bytes) -> None:
        self._encode = ENCODERS[variant_type]
        self.update(None, Codes.BadWaitingForInitialData, stamp)

    def holds(self, variant_type: ua.VariantType) -> bool:
        return self._encode is ENCODERS[variant_type] and self.status != Codes.BadNodeIdUnknown

    def update(self, value: Any, status: int, stamp: bytes) -> None:
        if value == self.value and status == self.status:
            return
        self.value, self.status = value, status
        self.encoded = encoded = (
            encode_missing(status, stamp) if value is None else self._encode(value, status, stamp)
        )
        for watcher in self.watchers:
            watcher.offer(value, status, encoded)

    def show(self, value: Any) -> None:
        """A Good value, as of now."""
        self.update(value, Codes.Good, encode_time(datetime.now(UTC)))

    def read(self) -> ua.DataValue:
        """The source's timestamp is when it last changed; the server's says that it still holds."""
        value: ua.DataValue = struct_from_binary(ua.DataValue, Buffer(self.encoded))
        value.ServerTimestamp = ua.DateTime.now(UTC)
        return value


class ServedTags:
    """All of them by identifier. A tag outlives a reload, and so do subscriptions to it."""

    def __init__(self) -> None:
        self.served: dict[str, ServedTag] = {}
        self._withdrawn: dict[str, ServedTag] = {}
        self._stamp = b""

    def begin_reload(self) -> None:
        self._withdrawn |= self.served
        self.served = {}
        self._stamp = encode_time(datetime.now(UTC))

    def serve(self, identifier: str, variant_type: ua.VariantType) -> ServedTag:
        tag = self._withdrawn.pop(identifier, None) or ServedTag(
            identifier, variant_type, self._stamp
        )
        if not tag.holds(variant_type):
            tag.reset(variant_type, self._stamp)
        self.served[identifier] = tag
        return tag

    def end_reload(self) -> None:
        self._withdrawn = {name: tag for name, tag in self._withdrawn.items() if tag.watchers}
        for tag in self._withdrawn.values():
            tag.update(None, Codes.BadNodeIdUnknown, self._stamp)
