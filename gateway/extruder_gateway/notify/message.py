"""The words of a message. Its subject alone must do on a phone's lock screen."""

import socket
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Literal, NamedTuple

from extruder_gateway.config.plant_units import Units
from extruder_gateway.core.alarms import SEVERITY, kind_and_subject
from extruder_gateway.core.wording import alarm_title
from extruder_gateway.notify.outbox import Notice

# Under each heading. A network that fails takes every signal of every line with it.
MOST_LISTED = 20


class Message(NamedTuple):
    subject: str
    body: str
    kind: Literal["failure", "warning", "success", "info"]
    """Apprise's types, which give a chat message its colour."""


def compose(news: Sequence[Notice], everything: Iterable[Notice], units: Units) -> Message:
    """`everything` includes the alarms that were told of earlier."""
    ordered = sorted(news, key=_urgency)
    untold = [notice for notice in ordered if notice.burst is None]
    earlier = sorted((e for e in everything if e.burst is not None and not e.ended), key=_urgency)
    sections = {
        "New": [notice for notice in untold if not notice.ended],
        "Came and went": [notice for notice in untold if notice.ended and not notice.is_unwatched],
        "No longer watched, since the line left the config": [e for e in ordered if e.is_unwatched],
        "Ended": [e for e in ordered if e.burst is not None and not e.is_unwatched],
        "Still active": earlier,
    }
    parts = [_section(title, notices, units) for title, notices in sections.items() if notices]

    first, *others = untold or ordered
    state = "No longer watched" if first.is_unwatched else "Came and went" if untold else "Ended"
    subject = f"{first.line}: {alarm_title(first.alarm)}"
    if first.ended:
        subject = f"{state}: {subject}"
    if others:
        subject += f", and {len(others)} more"
    if earlier and not untold:
        subject += f" ({len(earlier)} still active)"
    if all(notice.simulated for notice in news):
        subject = f"[Simulated] {subject}"
    body = "\n\n".join([*parts, _signature()])
    if not untold:
        return Message(subject, body, "info" if earlier or first.is_unwatched else "success")
    return Message(subject, body, "failure" if first.priority == 1 else "warning")


def trial(name: str, priority: int) -> Message:
    body = f"This is a test of notify.{name}, which gets alarms down to priority {priority}."
    return Message("Test of the extruder gateway", f"{body}\n\n{_signature()}", "info")


def _urgency(notice: Notice) -> tuple[int, bool, int]:
    kind, _ = kind_and_subject(notice.alarm)
    return notice.priority, notice.ended is not None, -SEVERITY[kind]


def _section(title: str, notices: Sequence[Notice], units: Units) -> str:
    lines = [f"{title}:"]
    for notice in notices[:MOST_LISTED]:
        facts = [f"priority {notice.priority}"]
        facts.append(f"{'from' if notice.ended else 'since'} {_local(notice.raised)}")
        if notice.ended:
            facts[-1] += f" to {_local(notice.ended)}"
        facts += [f"{notice.times} times"] * (notice.times > 1)
        facts += ["acknowledged"] * notice.acknowledged + ["simulated"] * notice.simulated
        lines.append(f"- {notice.line}: {alarm_title(notice.alarm)} ({', '.join(facts)})")
        if notice.burst is None:
            lines.append(f"  {units.text(notice.message)}")
    if len(notices) > MOST_LISTED:
        lines.append(f"- and {len(notices) - MOST_LISTED} more")
    return "\n".join(lines)


def _local(time: datetime) -> str:
    return f"{time.astimezone():%Y-%m-%d %H:%M:%S %Z}"


def _signature() -> str:
    return f"From the extruder gateway on {socket.gethostname()}."
