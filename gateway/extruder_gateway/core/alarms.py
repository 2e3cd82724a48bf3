"""The alarms of one line: which are active, since when, and who has seen them."""

from collections.abc import Container, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import NamedTuple


class AlarmKind(StrEnum):
    HighPressure = "HighPressure"
    HighPressureEstimated = "HighPressureEstimated"
    PressureUnmonitored = "PressureUnmonitored"
    TransducerFailed = "TransducerFailed"
    PlcDisconnected = "PlcDisconnected"
    CycleFailed = "CycleFailed"
    StateLost = "StateLost"
    LowPressure = "LowPressure"
    FeedLost = "FeedLost"
    InputFailed = "InputFailed"
    ScreenClogging = "ScreenClogging"
    OutOfTolerance = "OutOfTolerance"
    OutOfLimits = "OutOfLimits"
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
    AlarmKind.CycleFailed: 700,
    AlarmKind.StateLost: 700,
    AlarmKind.LowPressure: 700,
    AlarmKind.FeedLost: 700,
    AlarmKind.InputFailed: 600,
    AlarmKind.ScreenClogging: 500,
    AlarmKind.OutOfTolerance: 500,
    AlarmKind.OutOfLimits: 500,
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
# From this severity, an alarm is second priority: a signal is lost. Overpressure alone is first.
SECOND_PRIORITY = 600
# A shelf is for a shift or a day. Longer, and the alarm is forgotten.
LONGEST_SHELF_S = 24 * 3600.0
# Only damage to the saved state gives an alarm an age, or a delay, beyond these.
LONGEST_AGE_S, LONGEST_DELAY_S = 1e9, 600.0


@dataclass(frozen=True, slots=True)
class Alarm:
    kind: AlarmKind
    subject: str
    """The signal it is about, or empty."""
    message: str
    raised_s: float
    acknowledged: bool = False
    shelved_until_s: float | None = None
    held: bool = False
    """Nothing watches its cause, so it stands until it is acknowledged."""

    @property
    def name(self) -> str:
        return alarm_name(self.kind, self.subject)

    def orphaned(self, why: str) -> "Alarm":
        message = f"{self.message} {why} Check the pressure, then acknowledge."
        return replace(self, message=message, acknowledged=False, held=True)


class Shelf(NamedTuple):
    kind: AlarmKind
    subject: str
    until_s: float


def alarm_name(kind: AlarmKind, subject: str = "") -> str:
    return f"{kind}:{subject}" if subject else str(kind)


def priority_of(kind: AlarmKind) -> int:
    return 1 if kind in OVERPRESSURE else 2 if SEVERITY[kind] >= SECOND_PRIORITY else 3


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
        elif alarm.message != message or alarm.held:
            self.active[name] = replace(alarm, message=message, held=False)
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
            alarm = self.active[name]
            if alarm.acknowledged if alarm.held else now_s >= self.clears_at_s.get(name, now_s):
                self.drop(name)
        for name in [name for name, end_s in self.shelved_until_s.items() if now_s >= end_s]:
            self.shelve(name, None)
        self.reported.clear()
        return tuple(sorted(self.active.values(), key=lambda alarm: -SEVERITY[alarm.kind]))

    def shelves(self) -> list[Shelf]:
        if not self.shelved_until_s:
            return []
        return [Shelf(*kind_and_subject(name), end) for name, end in self.shelved_until_s.items()]

    def overpressures(self) -> list[Alarm]:
        return [alarm for alarm in self.active.values() if alarm.kind in OVERPRESSURE]

    def hold(self, alarm: Alarm) -> None:
        """It stands until it is acknowledged, or until its cause is reported and takes over."""
        self.shelved_until_s.pop(alarm.name, None)
        self.active[alarm.name] = replace(alarm, acknowledged=False, held=True)

    def drop(self, name: str) -> None:
        del self.active[name]
        self.clears_at_s.pop(name, None)

    def fit_to(
        self, possible: tuple[tuple[AlarmKind, str], ...], pressures: Container[str]
    ) -> tuple[tuple[AlarmKind, str], ...]:
        """A new config ends the alarms that it cannot raise, but is no evidence that a pressure
        fell. Returns the possible alarms, with those that stay for that reason."""
        left_over = [a for a in self.active.values() if (a.kind, a.subject) not in possible]
        for alarm in left_over:
            if alarm.kind not in OVERPRESSURE:
                self.drop(alarm.name)
            elif not alarm.held:
                what = "Its alarm_high" if alarm.subject in pressures else "This pressure"
                self.hold(alarm.orphaned(f"{what} has since left the config."))
        return (*possible, *((a.kind, a.subject) for a in left_over if a.name in self.active))

    def rename_subjects(self, names: Mapping[str, str]) -> dict[str, str]:
        """Returns the new name of each active alarm that has one."""
        subjects = {alarm.subject for alarm in self.active.values()}
        names, staying = dict(names), set(names.values())
        # The alarms of a pressure that is gone make way for the one that has taken its name.
        for subject in staying - names.keys():
            former = f"former_{subject}"
            while former in subjects or former in names.values():
                former = f"former_{former}"
            names[subject] = former

        def renamed(name: str) -> str:
            kind, _, subject = name.partition(":")
            return f"{kind}:{names[subject]}" if subject in names else name

        moved = {name: renamed(name) for name in self.active if renamed(name) != name}
        before, self.active = self.active, {}
        for name, alarm in before.items():
            after = replace(alarm, subject=names.get(alarm.subject, alarm.subject))
            # A model knows pressures by name, so what raised it may be unable to go on.
            unseen = alarm.kind in OVERPRESSURE and not (alarm.acknowledged or alarm.held)
            if unseen and after.subject in staying and name in moved:
                after = after.orphaned(f"It has since been renamed to {after.subject}.")
            self.active[after.name] = after
        self.clears_at_s = {renamed(name): at_s for name, at_s in self.clears_at_s.items()}
        self.shelved_until_s = {renamed(name): at_s for name, at_s in self.shelved_until_s.items()}
        self.pending_since_s.clear()
        return moved

    def bound_times(self, now_s: float) -> None:
        """After loading, so that a damaged time neither hides an alarm nor keeps one for ever."""
        self.pending_since_s = {name: min(s, now_s) for name, s in self.pending_since_s.items()}
        self.clears_at_s = {n: min(s, now_s + LONGEST_DELAY_S) for n, s in self.clears_at_s.items()}
        self.shelved_until_s = {
            name: end_s
            for name, end_s in self.shelved_until_s.items()
            if end_s <= now_s + LONGEST_SHELF_S and kind_and_subject(name)[0] not in OVERPRESSURE
        }
        for name, alarm in self.active.items():
            raised_s = alarm.raised_s if abs(now_s - alarm.raised_s) < LONGEST_AGE_S else now_s
            until_s = self.shelved_until_s.get(name)
            self.active[name] = replace(alarm, raised_s=raised_s, shelved_until_s=until_s)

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
