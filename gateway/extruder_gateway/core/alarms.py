"""The alarms of one line: which are active, since when, and who has seen them."""

from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import NamedTuple


class AlarmKind(StrEnum):
    HighPressure = "HighPressure"
    HighPressureEstimated = "HighPressureEstimated"
    PressureUnmonitored = "PressureUnmonitored"
    TransducerFailed = "TransducerFailed"
    PlcDisconnected = "PlcDisconnected"
    InputFailed = "InputFailed"
    ScreenClogging = "ScreenClogging"
    OutOfTolerance = "OutOfTolerance"
    OutsideTrainingRange = "OutsideTrainingRange"
    TransducerSuspect = "TransducerSuspect"
    StorageFailed = "StorageFailed"
    CertificateExpiring = "CertificateExpiring"
    RefitNeeded = "RefitNeeded"


# On OPC UA's scale of 1 to 1000.
SEVERITY = {
    AlarmKind.HighPressure: 1000,
    AlarmKind.HighPressureEstimated: 900,
    AlarmKind.PressureUnmonitored: 800,
    AlarmKind.TransducerFailed: 700,
    AlarmKind.PlcDisconnected: 700,
    AlarmKind.InputFailed: 600,
    AlarmKind.ScreenClogging: 500,
    AlarmKind.OutOfTolerance: 500,
    AlarmKind.OutsideTrainingRange: 400,
    AlarmKind.TransducerSuspect: 400,
    AlarmKind.StorageFailed: 400,
    AlarmKind.CertificateExpiring: 300,
    AlarmKind.RefitNeeded: 200,
}

# These can never be shelved.
OVERPRESSURE = frozenset(
    {AlarmKind.HighPressure, AlarmKind.HighPressureEstimated, AlarmKind.PressureUnmonitored}
)


@dataclass(frozen=True, slots=True)
class Alarm:
    kind: AlarmKind
    subject: str
    """The signal it is about, or empty."""
    message: str
    raised_s: float
    acknowledged: bool = False
    shelved_until_s: float | None = None

    @property
    def name(self) -> str:
        return alarm_name(self.kind, self.subject)


class Shelf(NamedTuple):
    kind: AlarmKind
    subject: str
    until_s: float


def alarm_name(kind: AlarmKind, subject: str = "") -> str:
    return f"{kind}:{subject}" if subject else str(kind)


def kind_and_subject(name: str) -> tuple[AlarmKind, str]:
    kind, _, subject = name.partition(":")
    return AlarmKind(kind), subject


@dataclass(slots=True)
class AlarmList:
    """Causes are reported in every cycle in which they hold; `settle` turns them into alarms."""

    active: dict[str, Alarm] = field(default_factory=dict)
    pending_since_s: dict[str, float] = field(default_factory=dict)
    clears_at_s: dict[str, float] = field(default_factory=dict)
    shelved_until_s: dict[str, float] = field(default_factory=dict)
    reported: set[str] = field(default_factory=set)

    def report(
        self,
        now_s: float,
        kind: AlarmKind,
        subject: str,
        message: str,
        *,
        on_delay_s: float = 0.0,
        off_delay_s: float = 0.0,
    ) -> None:
        name = alarm_name(kind, subject)
        self.reported.add(name)
        alarm = self.active.get(name)
        if alarm is None:
            if now_s - self.pending_since_s.setdefault(name, now_s) < on_delay_s:
                return
            del self.pending_since_s[name]
            shelved_until_s = self.shelved_until_s.get(name)
            self.active[name] = Alarm(kind, subject, message, now_s, False, shelved_until_s)
        elif alarm.message != message:
            self.active[name] = replace(alarm, message=message)
        self.clears_at_s[name] = now_s + off_delay_s

    def is_active(self, kind: AlarmKind, subject: str = "") -> bool:
        return alarm_name(kind, subject) in self.active

    def settle(self, now_s: float) -> tuple[Alarm, ...]:
        """End the cycle, and return the active alarms, most severe first."""
        if not (self.active or self.pending_since_s or self.shelved_until_s):
            return ()
        for name in self.pending_since_s.keys() - self.reported:
            del self.pending_since_s[name]
        for name in self.active.keys() - self.reported:
            if now_s >= self.clears_at_s[name]:
                del self.active[name], self.clears_at_s[name]
        for name in [name for name, end_s in self.shelved_until_s.items() if now_s >= end_s]:
            self.shelve(name, None)
        self.reported.clear()
        return tuple(sorted(self.active.values(), key=lambda alarm: -SEVERITY[alarm.kind]))

    def shelves(self) -> list[Shelf]:
        if not self.shelved_until_s:
            return []
        return [Shelf(*kind_and_subject(name), end) for name, end in self.shelved_until_s.items()]

    def keep_only(self, possible: tuple[tuple[AlarmKind, str], ...]) -> None:
        for name in self.active.keys() - {alarm_name(*alarm) for alarm in possible}:
            del self.active[name], self.clears_at_s[name]

    def acknowledge(self, name: str) -> None:
        self.active[name] = replace(self.active[name], acknowledged=True)

    def renew(self, kind: AlarmKind, subject: str) -> None:
        """Asks for another acknowledgement, since things have got worse."""
        name = alarm_name(kind, subject)
        if name in self.active:
            self.active[name] = replace(self.active[name], acknowledged=False)

    def shelve(self, name: str, until_s: float | None) -> None:
        """A shelf outlasts the alarm, so that one that comes and goes stays quiet."""
        if until_s is None:
            self.shelved_until_s.pop(name, None)
        else:
            self.shelved_until_s[name] = until_s
        if name in self.active:
            self.active[name] = replace(self.active[name], shelved_until_s=until_s)
