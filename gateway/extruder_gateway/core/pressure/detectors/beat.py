"""A reading that loses the screw's beat: a plugged port, or a transducer losing its fill.

At a steady speed this is the only sign of either, and it comes long before any disagreement. The
beat is measured by how sharply the reading bends, which ramps and slow surges leave alone.
"""

from dataclasses import dataclass

from extruder_gateway.core.health import Evidence, Fault, works
from extruder_gateway.core.pressure.detectors.view import View
from extruder_gateway.core.timing import followed

# The mean bend of the first samples is known to about 13%, and in the end to 3%.
SETTLING_SAMPLES, LEARNED_SAMPLES, USUAL_SAMPLES, RECENT_SAMPLES = 12, 50, 1200, 40
# Shares of the usual bend. Electronic noise alone leaves about half of it.
LOST, BACK = 0.72, 0.85
# The summed shortfall, in usual bends, that chance gives about once a month.
ENOUGH = 22.0
# The beat's size depends on pressure and, by aliasing, on speed.
SAME_SPEED, SAME_PRESSURE = 0.02, 0.15
# A start, a surge or a spike is no measure of the beat.
LARGEST_BEND = 3.0
# A tag that moves in fewer of its samples has a beat too near its resolution, and can rest.
MOVING_SHARE = 0.68
# What is left must bend by this much of the resolution, or the tag has only come to rest.
RESOLVED = 0.6
# A plugged port cannot move a quick mean this far from a slow one.
MOVED, LEVEL_S, SLOW_S = 0.04, 10.0, 40.0
ALIVE = works(Fault.LOST_BEAT)


@dataclass(slots=True)
class Beat:
    previous: float | None = None
    previous_step: float = 0.0
    level_bar: float = 0.0
    slow_bar: float | None = None
    since_moved_s: float | None = None
    at_rpm: float = 0.0
    at_bar: float = 0.0
    samples: int = 0
    usual_bar: float = 0.0
    moving_share: float = 0.0
    recent_bar: float = 0.0
    shortfall: float = 0.0
    short_since_s: float = 0.0

    @property
    def share(self) -> float | None:
        """Of its usual size. None where the tag shows no beat, or has not yet."""
        shows = self.samples > LEARNED_SAMPLES and self.moving_share > MOVING_SHARE
        return self.recent_bar / self.usual_bar if shows and self.usual_bar else None

    @property
    def port_is_open(self) -> bool:
        """It has just moved, or has kept its beat since it last did."""
        if self.since_moved_s is None:
            return False
        return self.since_moved_s < SLOW_S or (self.share or 0.0) > BACK

    def step(self, view: View) -> Evidence | None:
        reading, line = view.reading, view.line
        previous, self.previous = self.previous, reading
        if reading is None or previous is None:
            return None
        self._follow_level(reading, line.step_s)
        if not line.producing:
            self.at_rpm = 0.0
            return None
        step = reading - previous
        bend, self.previous_step = abs(step - self.previous_step), step
        doubted = Fault.LOST_BEAT in view.faults
        if not doubted:
            if self._is_outdated(view):
                self.at_rpm, self.at_bar = line.speed_rpm, self.level_bar
                self.samples, self.shortfall = -SETTLING_SAMPLES, 0.0
                if self.since_moved_s is not None and self.since_moved_s > SLOW_S:
                    self.since_moved_s = None
                return None
            if view.faults and Fault.AT_ODDS not in view.faults:
                return None
        self.samples += 1
        if self.samples <= LEARNED_SAMPLES:
            if self.samples > 0:
                self._learn(bend, step)
            self.recent_bar = self.usual_bar
            return ALIVE if doubted else None
        bend = min(bend, LARGEST_BEND * self.usual_bar)
        self.recent_bar += (bend - self.recent_bar) / RECENT_SAMPLES
        # At a lower pressure a healthy beat is smaller too.
        due_bar = self.usual_bar * (
            min(self.level_bar / self.at_bar, 1.0) if self.at_bar > 0 else 0
        )
        if doubted:
            return ALIVE if self.recent_bar > BACK * due_bar else None
        if self.shortfall < ENOUGH / 5:
            self._learn(bend, step)
        if self.moving_share < MOVING_SHARE or due_bar <= 0:
            return None
        if not self.shortfall:
            self.short_since_s = line.now_s
        least = LOST * (1 - self.samples**-0.5)
        self.shortfall = max(self.shortfall + least - bend / due_bar, 0.0)
        if self.shortfall <= ENOUGH:
            return None
        samples = (line.now_s - self.short_since_s) / (line.step_s or 1.0) + 1
        if (least - self.shortfall / samples) * due_bar < RESOLVED * (view.resolution or 0.0):
            self.at_rpm = 0.0
            return None
        return self._verdict(view)

    def _follow_level(self, reading: float, step_s: float) -> None:
        if self.slow_bar is None:
            self.slow_bar = self.level_bar = reading
        self.level_bar = followed(self.level_bar, reading, step_s, LEVEL_S)
        self.slow_bar = followed(self.slow_bar, self.level_bar, step_s, SLOW_S)
        if abs(self.level_bar - self.slow_bar) > MOVED * abs(self.slow_bar):
            self.since_moved_s = 0.0
        elif self.since_moved_s is not None:
            self.since_moved_s += step_s

    def _is_outdated(self, view: View) -> bool:
        line, change = view.line, self.level_bar - self.at_bar
        if abs(line.speed_rpm - self.at_rpm) > (SAME_SPEED + line.speed_step) * line.speed_rpm:
            return True
        if self.samples <= LEARNED_SAMPLES:
            return abs(change) > SAME_PRESSURE / 2 * abs(self.at_bar)
        # A surge that dies down takes the pressure with it, faster than a loss of fill does.
        fell_quickly = self.since_moved_s == 0 and self.level_bar < (self.slow_bar or 0.0)
        return fell_quickly or -change > SAME_PRESSURE * self.at_bar

    def _learn(self, bend: float, step: float) -> None:
        gain = 1 / min(self.samples, USUAL_SAMPLES)
        self.usual_bar += gain * (bend - self.usual_bar)
        self.at_bar += gain * (self.level_bar - self.at_bar)
        self.moving_share += gain * ((step != 0) - self.moving_share)

    def _verdict(self, view: View) -> Evidence | None:
        others = [share for name, share in view.line.beats.items() if name != view.signal.name]
        # Where the others calm down too, the feed has steadied or the PLC filters differently.
        if others and sum(others) < BACK * len(others):
            self.shortfall, self.usual_bar = ENOUGH / 2, BACK * self.usual_bar
            return None
        self.shortfall = 0.0
        reason = "No longer shows the screw's beat. Check for a plugged port or a loss of fill."
        return Evidence(Fault.LOST_BEAT, reason, view.line.now_s - self.short_since_s + LEVEL_S)
