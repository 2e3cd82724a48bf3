"""A reading that stands exactly still when it should move."""

from dataclasses import dataclass, field

from extruder_gateway.core.health import UNCONFIRMED, Evidence, Fault, works
from extruder_gateway.core.pressure.detectors.view import TELLING_SPAN, View
from extruder_gateway.core.stillness import FROZEN_S, Stillness
from extruder_gateway.core.timing import held, lasted

# The estimate must have left the reading by all of: a share of it, steps of the tag's resolution,
# and a common deadband as a share of the span, where the tag has never shown its own.
MOVED_SHARE, MOVED_STEPS, DEADBAND_SPAN = 0.08, 4.0, 0.02
# Longer than a healthy tag lags behind its estimate.
CONFIRM_S = 10.0
# Four times what a freeze takes to find, since this tag has never shown its noise.
NEVER_MOVED_S = 120.0


@dataclass(slots=True)
class Frozen:
    stillness: Stillness = field(default_factory=Stillness)
    left_behind_s: float | None = None
    estimate_at_first: float | None = None
    frozen_at: float | None = None

    def step(self, view: View) -> Evidence | None:
        reading, signal, stillness = view.reading, view.signal, self.stillness
        if reading is None:
            return None
        # At either end of its range a healthy tag is clamped.
        if not (view.line.producing and TELLING_SPAN * signal.span < reading < signal.high):
            stillness.rest()
            return None
        stillness.update(reading, view.line.step_s)
        if stillness.repeats and (evidence := self._judge(reading, view)):
            return evidence
        if not stillness.repeats:
            self.left_behind_s = self.estimate_at_first = None
        if not view.faults or reading == self.frozen_at:
            return None
        self.frozen_at = None
        return works(Fault.NEVER_MOVED if Fault.NEVER_MOVED in view.faults else Fault.FROZEN)

    def _judge(self, reading: float, view: View) -> Evidence | None:
        stillness, trained = self.stillness, view.trained
        self.left_behind_s = held(
            self.left_behind_s, self._left_behind(reading, view), view.line.step_s
        )
        # A round number may be a coarse tag that is merely steady.
        noisy = trained.noisy if trained else round(reading, 1) != reading
        fault, why = Fault.FROZEN, None
        if stillness.lost_its_noise(trained.most_repeats if trained else None):
            why = "though it is normally noisy"
        elif stillness.still_s >= FROZEN_S and lasted(self.left_behind_s, CONFIRM_S):
            why = "while the other signals say it should have moved"
        elif view.resolution is None and stillness.still_s > NEVER_MOVED_S and noisy:
            fault, why = Fault.NEVER_MOVED, "from the start, unless the tag has a deadband"
        if why is None:
            return UNCONFIRMED if stillness.is_unusual() else None
        self.frozen_at = reading
        reason = f"Frozen at {reading:.1f} bar, {why}. Check the amplifier and the PLC's tag."
        return Evidence(fault, reason, stillness.still_s)

    def _left_behind(self, reading: float, view: View) -> bool:
        """The estimate must both have moved since the reading stood still, and lie far from it."""
        estimate = view.estimate
        if estimate is None or estimate.guessed:
            return False
        if self.estimate_at_first is None:
            self.estimate_at_first = estimate.bar
        own = MOVED_STEPS * view.resolution if view.resolution else DEADBAND_SPAN * view.signal.span
        needed = max((MOVED_SHARE + view.line.speed_step) * reading, own) + estimate.half_width_bar
        return min(abs(estimate.bar - reading), abs(estimate.bar - self.estimate_at_first)) > needed
