"""One signal as the guard sees it."""

from dataclasses import dataclass

RECENT_S = 10.0
# Readings further apart say nothing of how the signal moved in between.
GAP_S = 15.0
# No melt moves half a range in one step, and R-cal shunts and broken wires do.
LEAP_SPAN = 0.5


@dataclass(slots=True)
class Track:
    read_s: float | None = None
    last: float = 0.0
    before_last: float = 0.0
    now: float = 0.0
    """The middle one of the last three readings, which no spike moves."""
    recent: float = 0.0
    leapt_above: float | None = None
    """While it is above this, it is where one leap took it."""

    def update(self, reading: float, now_s: float, span: float) -> bool:
        """Returns whether it follows on from the last reading."""
        gap_s = GAP_S + 1 if self.read_s is None else now_s - self.read_s
        last, self.read_s = self.last, now_s
        if self.leapt_above is not None and reading < self.leapt_above:
            self.leapt_above, gap_s = None, GAP_S + 1
        if gap_s > GAP_S:
            self.last = self.before_last = self.now = self.recent = reading
            return False
        if reading - last > LEAP_SPAN * span:
            self.leapt_above = (reading + last) / 2
        low, high = (last, reading) if last < reading else (reading, last)
        earlier = self.before_last
        self.now = low if earlier < low else high if earlier > high else earlier
        self.recent += gap_s / (RECENT_S + gap_s) * (self.now - self.recent)
        self.before_last, self.last = last, reading
        return True
