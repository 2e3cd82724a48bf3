"""Where a reading stands in its range: the one place that tells a climb from a broken wire."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum, auto

from extruder_gateway.core.health import Evidence, Fault, works
from extruder_gateway.core.loss import BRIDGED_S
from extruder_gateway.core.pressure.detectors.standstill import HIGHEST_ZERO
from extruder_gateway.core.pressure.detectors.view import View
from extruder_gateway.core.pressure.load import Load
from extruder_gateway.core.timing import followed, held, lasted
from extruder_gateway.core.values import LineState

# Noise can put the last reading of a climb back under the limit.
EXCURSION_S = 10.0
# A melt may climb off the scale between two readings that are further apart.
JUMP_WITHIN_S = 2.5
# A reading this far above its recent mean is climbing, and the mean's time constant.
CLIMBING, RECENT_S = 1.25, 10.0
# What stays put moves by less than this share of its usual value. A screen that takes the head
# off its scale takes more than that off the die.
STAYS_PUT = 0.12
# A pressure that is much lower and before the screen is far up the barrel, and feels nothing.
COMPARABLE = 0.5
CONFIRM_S = 5.0
IN_RANGE = works(Fault.PINNED)


class Zone(StrEnum):
    IN_RANGE = auto()
    HIGH = auto()
    """Over its limit."""
    OFF_SCALE = auto()
    LOST_WHILE_HIGH = auto()
    PINNED = auto()


@dataclass(slots=True)
class Range:
    zone: Zone = Zone.IN_RANGE
    peak: float = 0.0
    """The highest reading since it left `IN_RANGE`."""
    read_s: float | None = None
    lost_s: float | None = None
    high_s: float = 0.0
    """When it last read high."""
    last: float = 0.0
    recent: float = 0.0
    before_jump: Mapping[str, float] | None = None
    """The others' readings, where it left its scale in one step from a calm reading."""
    others: Mapping[str, float] = field(default_factory=dict)
    contradicted_s: float | None = None

    def step(self, view: View) -> Evidence | None:
        reading, signal, line = view.reading, view.signal, view.line
        unseen = reading is None and line.state is LineState.Disconnected
        self.lost_s = held(self.lost_s, reading is None and not unseen, line.step_s)
        if reading is None:
            if self.zone in (Zone.HIGH, Zone.OFF_SCALE):
                self.zone = Zone.LOST_WHILE_HIGH
        else:
            self.zone = self._zone_of(reading, view)
            gap_s = RECENT_S if self.read_s is None else line.now_s - self.read_s
            self.recent = followed(self.recent, reading, gap_s, RECENT_S)
            self.read_s, self.last, self.others = line.now_s, reading, line.readings
        if self.zone is Zone.IN_RANGE or self.zone is Zone.HIGH:
            return IN_RANGE if view.faults and reading is not None else None

        contradicted = self.before_jump is not None and _stay_put(self.before_jump, view)
        self.contradicted_s = held(self.contradicted_s, contradicted, line.step_s)
        if self.zone is Zone.PINNED or lasted(self.contradicted_s, CONFIRM_S):
            self.zone = Zone.PINNED
            return Evidence(
                Fault.PINNED,
                f"Jumped to {self.peak:.0f} bar, off its scale, while the other pressures "
                "stayed put. Check for a broken wire or an R-cal shunt left on.",
                CONFIRM_S,
            )
        if self.zone is Zone.OFF_SCALE:
            what = f"At or above the top of its range, {signal.high:g} bar."
        elif not (
            self.peak >= signal.high
            or Fault.OFF_SCALE in view.faults
            or lasted(self.lost_s, BRIDGED_S)
        ):
            return None
        else:
            what = f"Lost after reaching {self.peak:.0f} bar."
        return Evidence(Fault.OFF_SCALE, f"{what} It may be higher still: treat it as real.")

    @property
    def held_peak(self) -> float | None:
        return self.peak if self.zone in (Zone.OFF_SCALE, Zone.LOST_WHILE_HIGH) else None

    def release_peak(self) -> None:
        """An operator has seen the highest reading of a transducer that is lost."""
        if self.zone is Zone.LOST_WHILE_HIGH:
            self.zone = Zone.IN_RANGE

    def _zone_of(self, reading: float, view: View) -> Zone:
        signal, now_s, was = view.signal, view.line.now_s, self.zone
        # Some PLCs clamp a reading at the top of its range.
        off_scale = reading >= signal.high
        if not off_scale and (signal.alarm_high is None or reading <= signal.alarm_high):
            lingers = was is Zone.HIGH and now_s - self.high_s <= EXCURSION_S
            return Zone.HIGH if lingers else Zone.IN_RANGE
        if off_scale and was is Zone.PINNED:
            return was
        self.high_s = now_s
        if was in (Zone.IN_RANGE, Zone.PINNED):
            self.peak, self.contradicted_s = reading, None
            self.before_jump = self.others if off_scale and self._was_calm(view) else None
        self.peak = max(self.peak, reading)
        if not off_scale:
            self.before_jump = None
        return Zone.OFF_SCALE if off_scale else Zone.HIGH

    def _was_calm(self, view: View) -> bool:
        signal = view.signal
        return (
            self.read_s is not None
            and view.line.now_s - self.read_s <= JUMP_WITHIN_S
            and self.last < signal.low + signal.span / 2
            and self.last < CLIMBING * self.recent + HIGHEST_ZERO * signal.span
        )


def _stay_put(before: Mapping[str, float], view: View) -> bool:
    """Whether there are pressures that would feel a real rise here, and none has moved."""
    line, name = view.line, view.signal.name
    others = {other: bar for other, bar in line.readings.items() if other != name}
    if line.state is LineState.Stopped:
        shares = [bar / line.signals[other].span for other, bar in others.items()]
        return bool(shares) and max(shares) < HIGHEST_ZERO
    # A real cold start drives one transducer far up while its neighbours stay put.
    if line.state is not LineState.Running:
        return False
    witnesses = [other for other in before if other != name and _feels(other, view, line.load)]
    # One that has failed since may have been driven off its own scale.
    return bool(witnesses) and all(
        other in others
        and abs(others[other] - before[other]) < STAYS_PUT * line.load.expected[other]
        for other in witnesses
    )


def _feels(other: str, view: View, load: Load) -> bool:
    usual, own = load.expected.get(other, 0.0), load.expected.get(view.signal.name)
    if own is None or usual <= 0:
        return False
    return view.line.signals[other].after_screen or usual >= COMPARABLE * own
