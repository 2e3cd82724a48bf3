"""The words of a message. Its subject alone must do on a phone's lock screen."""

import socket
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Literal, NamedTuple

from extruder_gateway.config.plant_units import Units
from extruder_gateway.core.alarms import SEVERITY, kind_and_subject
from extruder_gateway.core.wording import alarm_title
from extruder_gateway.notify.outbox import Entry

# Under each heading. A network that fails takes every signal of every line with it.
MOST_LISTED = 20


class Message(NamedTuple):
    subject: str
    body: str
    kind: Literal["failure", "warning", "success", "info"]
    """Apprise's types, which give a chat message its colour."""


def compose(news: Sequence[Entry], everything: Iterable[Entry], units: Units) -> Message:
    """`everything` includes the alarms that were told of earlier."""
    ordered = sorted(news, key=_urgency)
    untold = [entry for entry in ordered if entry.burst is None]
    earlier = sorted((e for e in everything if e.burst is not None and not e.ended), key=_urgency)
    sections = {
        "New": [entry for entry in untold if not entry.ended],
        "Came and went": [entry for entry in untold if entry.ended and not entry.is_unwatched],
        "No longer watched, since the line left the config": [e for e in ordered if e.is_unwatched],
        "Ended": [e for e in ordered if e.burst is not None and not e.is_unwatched],
        "Still active": earlier,
    }
    parts = [_section(title, entries, units) for title, entries in sections.items() if entries]

    first, *others = untold or ordered
    state = "No longer watched" if first.is_unwatched else "Came and went" if untold else "Ended"
    subject = f"{first.line}: {alarm_title(first.alarm)}"
    if first.ended:
        subject = f"{state}: {subject}"
    if others:
        subject += f", and {len(others)} more"
    if earlier and not untold:
        subject += f" ({len(earlier)} still active)"
    if all(entry.simulated for entry in news):
        subject = f"[Simulated] {subject}"
    body = "\n\n".join([*parts, _signature()])
    if not untold:
        return Message(subject, body, "info" if earlier or first.is_unwatched else "success")
    return Message(subject, body, "failure" if first.priority == 1 else "warning")


def trial(name: str, priority: int) -> Message:
    body = f"This is a test of notify.{name}, which gets alarms down to priority {priority}."
    return Message("Test of the extruder gateway", f"{body}\n\n{_signature()}", "info")


def _urgency(entry: Entry) -> tuple[int, bool, int]:
    kind, _ = kind_and_subject(entry.alarm)
    return entry.priority, entry.ended is not None, -SEVERITY[kind]


def _section(title: str, entries: Sequence[Entry], units: Units) -> str:
    lines = [f"{title}:"]
    for entry in entries[:MOST_LISTED]:
        facts = [f"priority {entry.priority}"]
        facts.append(f"{'from' if entry.ended else 'since'} {_local(entry.raised)}")
        if entry.ended:
            facts[-1] += f" to {_local(entry.ended)}"
        facts += [f"{entry.times} times"] * (entry.times > 1)
        facts += ["acknowledged"] * entry.acknowledged + ["simulated"] * entry.simulated
        lines.append(f"- {entry.line}: {alarm_title(entry.alarm)} ({', '.join(facts)})")
        if entry.burst is None:
            lines.append(f"  {units.text(entry.message)}")
    if len(entries) > MOST_LISTED:
        lines.append(f"- and {len(entries) - MOST_LISTED} more")
    return "\n".join(lines)


def _local(time: datetime) -> str:
    return f"{time.astimezone():%Y-%m-%d %H:%M:%S %Z}"


def _signature() -> str:
    return f"From the extruder gateway on {socket.gethostname()}."
