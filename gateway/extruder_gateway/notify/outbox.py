"""What one recipient has been told, and when it is time to tell more. No I/O and no clock.

It holds one notice for each alarm, however often that comes and goes, so an outage of any length
takes no more memory, and ends in one message.
"""

from collections import deque
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

# A burst is over once no alarm has joined it for this long, and is sent by the second in any case.
QUIET_S, LONGEST_BURST_S = 10.0, 30.0
# An overpressure waits only for what the same few cycles raise.
URGENT_S = 3.0
# An alarm that is back within this time never ended, as after a restart.
SETTLED_S = 30.0
# How long the end of one alarm waits for the rest of its burst to end.
STRAGGLER_S = 600.0
# Past this many messages in an hour, they are spaced: by the first, or the second if urgent.
MESSAGES_PER_HOUR, SPACING_S, URGENT_SPACING_S = 10, 900.0, 60.0
# A retry waits a tenth of the outage so far, within these.
SOONEST_RETRY_S, LATEST_RETRY_S = 5.0, 120.0

Key = tuple[str, str]


@dataclass(frozen=True, slots=True)
class Notice:
    line: str
    alarm: str
    priority: int
    message: str
    """In standard units."""
    raised: datetime
    simulated: bool = False
    acknowledged: bool = False
    times: int = 1
    ended: datetime | None = None
    is_unwatched: bool = False
    """It did not end: its line left the config."""
    burst: int | None = None
    """The number of the message that told of it."""

    @property
    def key(self) -> Key:
        return self.line, self.alarm

    @property
    def state(self) -> tuple[str, bool, bool]:
        """What may change while the alarm lasts."""
        return self.message, self.simulated, self.acknowledged


class Outbox:
    def __init__(self, notices: Iterable[Notice], now_s: float) -> None:
        self.notices = {notice.key: notice for notice in notices}
        self._changed_s = dict.fromkeys(self.notices, now_s)
        """When each became news: its first rise if it is untold, and otherwise its end."""
        self._sent_s: deque[float] = deque(maxlen=MESSAGES_PER_HOUR)
        self._failing_since_s: float | None = None
        self._retry_at_s = now_s

    def follow(
        self,
        active: Mapping[Key, Notice],
        is_wanted: Callable[[Notice], bool],
        lines: Container[str],
        now: datetime,
        now_s: float,
    ) -> bool:
        """Whether anything changed that a restart must not forget. An alarm that is no longer
        wanted, as when it is shelved, is still followed to its end once it has been told of."""
        changed = False
        for key, seen in active.items():
            old = self.notices.get(key)
            if (old is None or old.burst is None) and not is_wanted(seen):
                changed |= self._forget(key)
            elif old is None:
                self.notices[key], self._changed_s[key], changed = seen, now_s, True
            elif old.ended or old.state != seen.state:
                is_back = old.ended is not None
                self.notices[key] = replace(
                    seen, raised=old.raised, times=old.times + is_back, burst=old.burst
                )
                changed |= is_back
        for key, notice in self.notices.items():
            if key not in active and notice.ended is None:
                self.notices[key] = replace(
                    notice, ended=now, is_unwatched=notice.line not in lines
                )
                changed = True
                if notice.burst is not None:
                    self._changed_s[key] = now_s
        return changed

    def due(self, now_s: float) -> list[Notice]:
        """What a message sent now would be about. Empty unless one is due."""
        ages_s = {key: now_s - changed_s for key, changed_s in self._changed_s.items()}
        untold = [e for e in self.notices.values() if e.burst is None]
        told = [e for e in self.notices.values() if e.burst is not None]
        over = [e for e in told if e.ended and ages_s[e.key] >= SETTLED_S]
        is_urgent = any(e.priority == 1 and ages_s[e.key] >= URGENT_S for e in untold)
        if untold:
            waits_s = [ages_s[e.key] for e in untold]
            is_ripe = is_urgent or min(waits_s) >= QUIET_S or max(waits_s) >= LONGEST_BURST_S
        else:
            lasting = {e.burst for e in told if not (e.ended and ages_s[e.key] >= SETTLED_S)}
            is_ripe = any(e.burst not in lasting or ages_s[e.key] >= STRAGGLER_S for e in over)
        return [*untold, *over] if is_ripe and self._may_send(now_s, is_urgent) else []

    def delivered(self, news: Sequence[Notice], now_s: float) -> None:
        """Alarms may have come and gone while the message was on its way."""
        self._sent_s.append(now_s)
        self._failing_since_s = None
        burst = 1 + max((notice.burst or 0 for notice in self.notices.values()), default=0)
        for sent in news:
            if (notice := self.notices.get(sent.key)) is None:
                continue
            self._changed_s[sent.key] = now_s
            if sent.ended is None:
                self.notices[sent.key] = replace(notice, burst=burst)
            elif notice.times == sent.times:
                self._forget(sent.key)
            else:
                again = replace(notice, raised=sent.ended, times=notice.times - sent.times)
                self.notices[sent.key] = replace(again, burst=None)

    def failed(self, now_s: float) -> None:
        if self._failing_since_s is None:
            self._failing_since_s = now_s
        wait_s = (now_s - self._failing_since_s) / 10
        self._retry_at_s = now_s + min(max(wait_s, SOONEST_RETRY_S), LATEST_RETRY_S)

    def retry_at_once(self, now_s: float) -> None:
        self._retry_at_s = now_s

    def _may_send(self, now_s: float, is_urgent: bool) -> bool:
        sent_s = self._sent_s
        is_flood = len(sent_s) == MESSAGES_PER_HOUR and now_s - sent_s[0] < 3600
        spacing_s = URGENT_SPACING_S if is_urgent else SPACING_S
        return now_s >= self._retry_at_s and not (is_flood and now_s - sent_s[-1] < spacing_s)

    def _forget(self, key: Key) -> bool:
        self._changed_s.pop(key, None)
        return self.notices.pop(key, None) is not None
