"""A reading that falls to nothing: a dead bridge, a ruptured diaphragm, or a loss of feed."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from extruder_gateway.core.health import UNCONFIRMED, Evidence, Fault, works
from extruder_gateway.core.pressure.detectors.view import TELLING_SPAN, View
from extruder_gateway.core.pressure.load import CURRENT_HOLDS, PRESSURE_HOLDS
from extruder_gateway.core.timing import held

# Shares of the usual reading. A ruptured diaphragm leaves about 5%.
COLLAPSED, LOADED = 0.22, 0.6
# Transducers die within seconds, and at a steady speed. A slower fall may be the process.
ABRUPT_S, STEADY_SPEED = 20.0, 0.25
# By then a loss of feed has reached the current; without one, the other pressures.
CONFIRM_S, CONFIRM_WITHOUT_CURRENT_S = 6.0, 15.0
# Longer than a screen changer's dip; and than the head takes to fill after a loss of feed.
DOUBT_S, CONFIRM_SLOWLY_S = 20.0, 60.0
# A blocked screen really does empty the die, while the pressures before it soar.
SOARED = 2.0
LIVES = works(Fault.COLLAPSED)


@dataclass(slots=True)
class Collapse:
    since_loaded_s: float | None = None
    """None until it has been seen under load in this run."""
    loaded_at_rpm: float = 0.0
    shares_when_loaded: Mapping[str, float] = field(default_factory=dict)
    current_when_loaded: float | None = None
    low_s: float | None = None
    alone_s: float | None = None
    """How long it has been low while the others show load."""
    abrupt: bool = False
    behind_a_clog: bool = False
    with_another: bool = False
    """Both sides of the screen have emptied at once, as they do when a burst disc opens."""

    def step(self, view: View) -> Evidence | None:
        reading, line = view.reading, view.line
        expected = line.load.expected.get(view.signal.name)
        if not line.producing or expected is None:
            self.since_loaded_s = self.low_s = self.alone_s = None
            return None
        if reading is None:
            return None
        if view.estimate is not None and view.estimate.bar < expected:
            expected = max(view.estimate.bar, LOADED * expected)
        telling = TELLING_SPAN * view.signal.span
        if reading > LOADED * expected:
            self.since_loaded_s, self.loaded_at_rpm = 0.0, line.speed_rpm
            self.shares_when_loaded = line.load.shares
            self.current_when_loaded = line.load.current_share
            self.low_s = self.alone_s = None
            return LIVES if view.faults and reading > LOADED * telling else None
        if self.since_loaded_s is not None:
            self.since_loaded_s += line.step_s
        if reading >= COLLAPSED * expected or expected <= telling:
            self.low_s = self.alone_s = None
            return None
        if self.low_s is None:
            steady = abs(line.speed_rpm - self.loaded_at_rpm) < STEADY_SPEED * self.loaded_at_rpm
            since_s, self.behind_a_clog, self.with_another = self.since_loaded_s, False, False
            self.abrupt = steady and since_s is not None and since_s <= max(ABRUPT_S, line.step_s)
        self.low_s = held(self.low_s, True, line.step_s)
        return self._judge(view, f"Reads {reading:z.0f} bar where about {expected:.0f} is usual")

    def _judge(self, view: View, what: str) -> Evidence | None:
        load, others, low_s = view.line.load, view.others(), self.low_s or 0.0
        began_s_ago = low_s + ABRUPT_S
        current_holds = load.current_holds
        # What several signals do together is the process.
        changes = [share / (self.shares_when_loaded.get(n) or 1.0) for n, share in others.items()]
        if self.abrupt and load.current_share is not None and self.current_when_loaded:
            current_holds = load.current_share > CURRENT_HOLDS * self.current_when_loaded
        self.with_another |= self.abrupt and any(
            change < COLLAPSED and view.line.signals[n].after_screen != view.signal.after_screen
            for n, change in zip(others, changes, strict=True)
        )
        if min(changes, default=1.0) < PRESSURE_HOLDS**2:
            self.abrupt = False
        if not others:
            if current_holds is False:
                return None
            reason = (
                f"{what}. With no other pressure left, a loss of feed cannot be told from a dead "
                "transducer: check the hopper first."
            )
            doubt = Evidence(Fault.UNEXPLAINED_COLLAPSE, reason, began_s_ago)
            return doubt if low_s >= DOUBT_S else UNCONFIRMED

        highest = max(changes if self.abrupt else others.values())
        if view.signal.after_screen:
            # Until the screen is cleared, and the pressures before it fall again.
            self.behind_a_clog = highest > (1.0 if self.behind_a_clog else SOARED)
        alone = highest > PRESSURE_HOLDS and current_holds is not False and not self.behind_a_clog
        self.alone_s = held(self.alone_s, alone, view.line.step_s)
        if self.alone_s is None:
            return None
        if self.with_another and low_s >= DOUBT_S:
            reason = f"{what}, and another pressure fell with it. Check for a burst disc or a leak."
            return Evidence(Fault.UNEXPLAINED_COLLAPSE, reason, began_s_ago)
        confirm_s = CONFIRM_S if current_holds else CONFIRM_WITHOUT_CURRENT_S
        if self.alone_s < (confirm_s if self.abrupt else CONFIRM_SLOWLY_S):
            return UNCONFIRMED
        reason = f"{what}, while the other pressures hold: a dead bridge or a ruptured diaphragm."
        return Evidence(Fault.COLLAPSED, f"{reason} Replace the transducer.", began_s_ago)
