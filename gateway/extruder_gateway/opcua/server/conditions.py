"""A line's alarms as OPC UA conditions (OPC 10000-9). The cycle decides; these only report."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

from asyncua import ua

from extruder_gateway.config.plant_units import Units
from extruder_gateway.control.live_lines import Snapshot
from extruder_gateway.core.alarms import OVERPRESSURE, SEVERITY, Alarm, AlarmKind, Shelf, alarm_name
from extruder_gateway.opcua.stack.codes import Id, Type, our_id, standard_id
from extruder_gateway.opcua.stack.events import (
    CONDITION_ID,
    CONDITION_TYPE,
    CONDITIONS_FOLDER,
    EVENT_ID_BYTES,
    UNSHELVE_TIME,
    Event,
    Events,
    base_fields,
    localized,
    text,
)

_OCCURRENCE_BYTES = EVENT_ID_BYTES // 2


@dataclass(frozen=True, slots=True)
class _State:
    raised_s: float | None = None
    acknowledged: bool = True
    shelved_until_s: float | None = None
    held: bool = False


class Condition:
    def __init__(self, line: str, kind: AlarmKind, subject: str) -> None:
        self.name = alarm_name(kind, subject)
        self.kind = kind
        self.state = _State()
        self.comment = ""
        self.user = ""
        self._line = line
        self._subject = subject
        self._occurrence = secrets.token_bytes(_OCCURRENCE_BYTES)
        self._changed = datetime.now(UTC)
        self._unshelved: datetime | None = None
        self.event = self._event(self._changed, "Not active.")

    @property
    def active(self) -> bool:
        return self.state.raised_s is not None

    @property
    def shelvable(self) -> bool:
        return self.kind not in OVERPRESSURE

    def issued(self, event_id: bytes) -> bool:
        """Whether the event was of this occurrence, so that nobody acknowledges one unseen."""
        return len(event_id) == EVENT_ID_BYTES and event_id.startswith(self._occurrence)

    def time_on_shelf(self, now: datetime) -> ua.Variant:
        left = max((self._unshelved or now) - now, timedelta())
        return ua.Variant(left / timedelta(milliseconds=1), Type.Double)

    def follow(self, alarm: Alarm | None, shelved_until_s: float | None, now: Snapshot) -> bool:
        """Whether its state changed, and with it its event."""
        state = _State(None, True, shelved_until_s)
        if alarm:
            state = _State(alarm.raised_s, alarm.acknowledged, shelved_until_s, alarm.held)
        if state == self.state:
            return False
        if state.raised_s != self.state.raised_s:
            self._changed = now.time
            if alarm:
                self._changed = now.time_of(alarm.raised_s)
                self._occurrence = secrets.token_bytes(_OCCURRENCE_BYTES)
                self.comment = self.user = ""
        self.state = state
        self._unshelved = None if shelved_until_s is None else now.time_of(shelved_until_s)
        # After a restart an alarm is as old as it was.
        time = now.time if self.event.fields["Retain"].Value or not alarm else self._changed
        self.event = self._event(time, alarm.message if alarm else f"{self.name} is not active.")
        return True

    def withdraw(self) -> None:
        self.state, self._unshelved, self._changed = _State(), None, datetime.now(UTC)
        self.event = self._event(self._changed, "The line was removed from the config.")

    def _event(self, time: datetime, message: str) -> Event:
        active, acknowledged = self.active, self.state.acknowledged
        shelved = self._unshelved is not None
        event_id = self._occurrence + secrets.token_bytes(EVENT_ID_BYTES - _OCCURRENCE_BYTES)
        source = our_id(self._line), self._line
        severity = SEVERITY[self.kind]
        of_process = bool(self._subject) or self.kind is AlarmKind.OutsideTrainingRange
        class_name = "ProcessConditionClassType" if of_process else "SystemConditionClassType"
        shelving = "TimedShelved" if shelved else "Unshelved"
        fields = base_fields(event_id, CONDITION_TYPE, source, time, message, severity) | {
            CONDITION_ID: ua.Variant(
                our_id(f"{self._line}.{CONDITIONS_FOLDER}.{self.name}"), Type.NodeId
            ),
            "ConditionName": text(self.name),
            "ConditionClassId": _node_id(getattr(Id, class_name)),
            "ConditionClassName": localized(class_name),
            "BranchId": _node_id(Id.Null),
            "InputNode": _node_id(Id.Null),
            "Retain": ua.Variant(active),
            "Quality": ua.Variant(ua.StatusCode(), Type.StatusCode),
            "LastSeverity": ua.Variant(severity, Type.UInt16),
            "Comment": localized(self.comment),
            "ClientUserId": text(self.user),
            "EnabledState": localized("Enabled"),
            "EnabledState/Id": ua.Variant(True),
            "ActiveState": localized("Active" if active else "Inactive"),
            "ActiveState/Id": ua.Variant(active),
            "ActiveState/TransitionTime": ua.Variant(self._changed, Type.DateTime),
            "AckedState": localized("Acknowledged" if acknowledged else "Unacknowledged"),
            "AckedState/Id": ua.Variant(acknowledged),
            "SuppressedOrShelved": ua.Variant(shelved),
        }
        if self.shelvable:
            fields |= {
                "ShelvingState/CurrentState": localized(shelving),
                "ShelvingState/CurrentState/Id": _node_id(
                    getattr(Id, f"ShelvedStateMachineType_{shelving}")
                ),
                f"ShelvingState/{UNSHELVE_TIME}": self.time_on_shelf(time),
            }
        return Event(CONDITION_TYPE, self._line, fields)


class LineConditions:
    def __init__(self, line: str, events: Events) -> None:
        self._line = line
        self._events = events
        self._known: dict[str, Condition] = {}
        self._followed: tuple[tuple[Alarm, ...], Sequence[Shelf]] = ((), [])

    def get(self, kind: AlarmKind, subject: str) -> Condition:
        name = alarm_name(kind, subject)
        if name not in self._known:
            self._known[name] = Condition(self._line, kind, subject)
        return self._known[name]

    def follow(self, snapshot: Snapshot, units: Units) -> None:
        alarms, shelves = snapshot.result.alarms, snapshot.result.shelves
        if (alarms, shelves) == self._followed:
            return
        self._followed = alarms, shelves
        active = {
            self.get(alarm.kind, alarm.subject).name: replace(
                alarm, message=units.text(alarm.message)
            )
            for alarm in alarms
        }
        shelved_until_s = {self.get(kind, subject).name: end_s for kind, subject, end_s in shelves}
        for name, condition in self._known.items():
            if condition.follow(active.get(name), shelved_until_s.get(name), snapshot):
                self._events.report(condition.event)

    def withdraw(self) -> None:
        for condition in self._known.values():
            if condition.active:
                condition.withdraw()
                self._events.report(condition.event)


def _node_id(identifier: int) -> ua.Variant:
    return ua.Variant(standard_id(identifier), Type.NodeId)
