"""OPC UA events, and who hears of them."""

import secrets
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime

from asyncua import ua

from extruder_gateway.opcua.stack.codes import Id, Type, standard_id

# Where an event's fields hold the id of its condition, which a filter selects by an empty path.
CONDITION_ID = ""
EVENT_ID_BYTES = 16
CONDITION_TYPE = Id.AlarmConditionType
# The names of nodes: where an object keeps its conditions, and two parts of a condition.
CONDITIONS_FOLDER = "Conditions"
SHELVING = "ShelvingState"
UNSHELVE_TIME = "UnshelveTime"

_SUPERTYPES = {
    Id.AlarmConditionType: (Id.AcknowledgeableConditionType, Id.ConditionType),
    Id.RefreshStartEventType: (Id.SystemEventType,),
    Id.RefreshEndEventType: (Id.SystemEventType,),
}


@dataclass(frozen=True, slots=True)
class Event:
    type: int
    source: str | None
    """The name of the object that it is about, or None for the server."""
    fields: Mapping[str, ua.Variant]
    """By browse path, such as `ActiveState/Id`."""

    def is_a(self, type_id: object) -> bool:
        lineage = (self.type, *_SUPERTYPES.get(self.type, ()), Id.BaseEventType)
        return any(type_id == standard_id(ancestor) for ancestor in lineage)


class Events:
    def __init__(self) -> None:
        self.listeners: set[Callable[[Event], None]] = set()
        self.retained: dict[ua.NodeId, Event] = {}
        """The latest of each condition that a refresh must show."""

    def report(self, event: Event) -> None:
        if condition := event.fields.get(CONDITION_ID):
            if event.fields["Retain"].Value:
                self.retained[condition.Value] = event
            else:
                self.retained.pop(condition.Value, None)
        for listener in self.listeners:
            listener(event)


def base_fields(
    event_id: bytes,
    event_type: int,
    source: tuple[ua.NodeId, str],
    time: datetime,
    message: str,
    severity: int,
) -> dict[str, ua.Variant]:
    return {
        "EventId": ua.Variant(event_id, Type.ByteString),
        "EventType": ua.Variant(standard_id(event_type), Type.NodeId),
        "SourceNode": ua.Variant(source[0], Type.NodeId),
        "SourceName": text(source[1]),
        "Time": ua.Variant(time, Type.DateTime),
        "ReceiveTime": ua.Variant(time, Type.DateTime),
        "Message": localized(message),
        "Severity": ua.Variant(severity, Type.UInt16),
    }


def server_event(event_type: int, message: str) -> Event:
    event_id, source = secrets.token_bytes(EVENT_ID_BYTES), (standard_id(Id.Server), "Server")
    fields = base_fields(event_id, event_type, source, datetime.now(UTC), message, severity=1)
    return Event(event_type, None, fields)


def text(value: str) -> ua.Variant:
    return ua.Variant(value, Type.String)


def localized(value: str) -> ua.Variant:
    # One text that cannot be encoded would lose the whole message that carries it.
    encodable = value.encode(errors="replace").decode()
    return ua.Variant(ua.LocalizedText(encodable, "en"), Type.LocalizedText)
