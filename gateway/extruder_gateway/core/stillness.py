"""Tells a frozen tag from one that is merely steady."""

from dataclasses import dataclass

# A lively tag moves by more than its resolution in most samples. Real transducers that log whole
# numbers stay under this share, and repeat one value for up to 16 minutes in good health.
LIVELY_SHARE = 0.65
SAMPLES_REMEMBERED = 100
SAMPLES_TO_JUDGE = 15
# Both, so that neither a fast nor a slow log makes a few repeats look frozen.
FROZEN_S = 30.0
FROZEN_REPEATS = 15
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
            self.lively_share = (1 - gain) ** count * self.lively_share + gain * lively
            self.still_s, self.repeats = 0.0, 0
        self.value = value

    @property
    def is_still(self) -> bool:
        return self.still_s >= FROZEN_S and self.repeats >= FROZEN_REPEATS

    @property
    def lost_its_noise(self) -> bool:
        return (
            self.is_still and self.samples >= SAMPLES_TO_JUDGE and self.lively_share > LIVELY_SHARE
        )
