"""Which alarms a screen shows, in which order, and which of them go in its banner."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from extruder_gateway.config.plant_units import Units
from extruder_gateway.control.live_lines import Snapshot
from extruder_gateway.core.alarms import OVERPRESSURE, SEVERITY, Alarm, AlarmKind, priority_of
from extruder_gateway.core.outputs import LINE_ALARMS
from extruder_gateway.core.values import LineState
from extruder_gateway.core.wording import alarm_title

BLINDING = (AlarmKind.PlcDisconnected, AlarmKind.CycleFailed)


@dataclass(frozen=True, slots=True)
class ShownAlarm:
    line: str
    name: str
    kind: AlarmKind
    subject: str
    title: str
    reason: str
    priority: int
    raised: float
    acknowledged: bool
    may_shelve: bool
    shelved_until: float | None
    blinds: bool
    """It says why the line has no values."""
    last_known: bool
    """The line has had no values since, so nobody knows whether it still holds."""

    @property
    def urgency(self) -> tuple[int, bool, bool, int, float]:
        """Lowest first. An acknowledgement changes nothing, so that no row moves under a finger."""
        return self.priority, not self.blinds, self.last_known, -SEVERITY[self.kind], self.raised


@dataclass(frozen=True, slots=True)
class Banner:
    lead: ShownAlarm | None
    also: list[ShownAlarm]
    more: int
    """How many others sound where the lead was chosen from."""
    unseen: int
    """How many of those are not acknowledged."""
    lines_in_alarm: int
    """Not counting the line on the screen."""


def alarms_of(line: str, latest: Snapshot, units: Units) -> list[ShownAlarm]:
    """The most urgent first, and the shelved last."""
    alarms = latest.result.alarms
    is_blind = latest.result.line.state.value == LineState.Disconnected
    blinding = [alarm for alarm in alarms if is_blind and alarm.kind in BLINDING]
    blind_since_s = min((alarm.raised_s for alarm in blinding), default=float("-inf"))

    def shown(alarm: Alarm) -> ShownAlarm:
        kind, until_s = alarm.kind, alarm.shelved_until_s
        return ShownAlarm(
            line=line,
            name=alarm.name,
            kind=kind,
            subject=alarm.subject,
            title=alarm_title(alarm.name),
            reason=reason_of(alarm.subject, alarm.message, units),
            priority=priority_of(kind),
            raised=latest.time_of(alarm.raised_s).timestamp(),
            acknowledged=alarm.acknowledged,
            may_shelve=kind not in OVERPRESSURE,
            shelved_until=None if until_s is None else latest.time_of(until_s).timestamp(),
            blinds=alarm in blinding,
            last_known=alarm.raised_s < blind_since_s and kind not in LINE_ALARMS,
        )

    return sorted(map(shown, alarms), key=lambda a: (a.shelved_until is not None, a.urgency))


def reason_of(subject: str, message: str, units: Units) -> str:
    """Without the subject, which the title names."""
    return units.text(message.removeprefix(f"{subject}: "))


def sounding(alarms: Iterable[ShownAlarm]) -> list[ShownAlarm]:
    return [alarm for alarm in alarms if alarm.shelved_until is None]


def headline(alarms: Sequence[ShownAlarm]) -> list[ShownAlarm]:
    """The next to acknowledge, then any overpressure or loss of all values that it would hide."""
    waiting_first = sorted(alarms, key=lambda alarm: (alarm.acknowledged, alarm.urgency))
    chosen = (
        waiting_first[:1]
        + [alarm for alarm in waiting_first if alarm.priority == 1][:1]
        + [alarm for alarm in waiting_first if alarm.blinds][:1]
    )
    return list(dict.fromkeys(chosen))


def banner_of(line: str | None, everywhere: Sequence[ShownAlarm]) -> Banner:
    """From the sounding alarms of all lines. `line` is None for the overview."""
    here = [alarm for alarm in everywhere if line in (None, alarm.line)]
    elsewhere = [alarm for alarm in everywhere if alarm.line != line]
    first = headline(here)
    lead, also = next(iter(first), None), first[1:]
    if line is not None and elsewhere:
        also.append(min(headline(elsewhere), key=lambda alarm: alarm.priority != 1))
    rest = [alarm for alarm in here if alarm is not lead]
    unseen = sum(not alarm.acknowledged for alarm in rest)
    return Banner(lead, also, len(rest), unseen, len({alarm.line for alarm in elsewhere}))


def is_audible(everywhere: Sequence[ShownAlarm]) -> bool:
    return any(alarm.priority == 1 and not alarm.acknowledged for alarm in everywhere)
