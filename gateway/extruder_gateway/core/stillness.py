"""Tells a frozen tag from one that is merely steady."""

from dataclasses import dataclass

# A lively tag moves by more than its resolution in most samples. Real transducers that log whole
# numbers stay under this share, and repeat one value for up to 16 minutes in good health.
LIVELY_SHARE = 0.65
SAMPLES_REMEMBERED = 100
SAMPLES_TO_JUDGE = 15
# Noise turns back in half of its steps or more, and a ramp never does.
TURNING_SHARE = 0.3
FROZEN_S = 30.0
UNUSUAL_REPEATS = 5
# A run of repeats is a freeze when chance would give it less often than this.
UNLIKELY = 1e-10
# However seldom a tag was seen to repeat, and however often it may and still be judged so.
FEWEST_REPEATS, MOST_REPEATS = 0.03, 0.45
# A coarse tag that sits in the middle of a step repeats far longer than chance suggests, so its
# run must also be this many times the longest in training.
UNHEARD_OF = 2.5
# Lets the resolution recover from one odd value between two steps.
RESOLUTION_CREEP = 1.002


@dataclass(slots=True)
class Stillness:
    value: float | None = None
    still_s: float = 0.0
    repeats: int = 0
    resolution: float | None = None
    """The smallest step seen. None until the tag has moved."""
    samples: int = 0
    lively_share: float = 0.0
    moving_share: float = 0.0
    rising: bool = False
    turning_share: float = 0.0

    def rest(self) -> None:
        """For now, nothing says that it should move."""
        self.value, self.still_s, self.repeats = None, 0.0, 0

    def update(self, value: float, step_s: float) -> None:
        if value == self.value:
            self.still_s += step_s
            self.repeats += 1
        elif self.value is not None:
            step = abs(value - self.value)
            crept = step if self.resolution is None else self.resolution * RESOLUTION_CREEP
            self.resolution = resolution = step if step < crept else crept
            # The repeats count only now, so that a freeze is judged by the time before it.
            count = self.repeats + 1
            if self.samples < SAMPLES_REMEMBERED:
                self.samples = min(self.samples + count, SAMPLES_REMEMBERED)
            gain = 1 / self.samples
            lively = step > 1.9 * resolution
            rising, self.rising = self.rising, value > self.value
            self.turning_share += gain * ((rising != self.rising) - self.turning_share)
            kept = (1 - gain) ** count
            self.lively_share = kept * self.lively_share + gain * lively
            self.moving_share = kept * self.moving_share + gain
            self.still_s, self.repeats = 0.0, 0
        self.value = value

    def is_unusual(self) -> bool:
        """Whether a lively tag has repeated more often than it does by chance."""
        return (
            self.repeats >= UNUSUAL_REPEATS
            and self.lively_share > LIVELY_SHARE
            and self._has_shown_noise()
        )

    def lost_its_noise(self, most_repeats_trained: int | None = None) -> bool:
        if self.still_s < FROZEN_S or not self._has_shown_noise():
            return False
        repeating = max(1 - self.moving_share, FEWEST_REPEATS)
        unheard_of = (
            most_repeats_trained is not None and self.repeats > UNHEARD_OF * most_repeats_trained
        )
        fine_enough = self.lively_share > LIVELY_SHARE or (unheard_of and repeating < MOST_REPEATS)
        return fine_enough and repeating**self.repeats < UNLIKELY

    def _has_shown_noise(self) -> bool:
        return self.samples >= SAMPLES_TO_JUDGE and self.turning_share > TURNING_SHARE
