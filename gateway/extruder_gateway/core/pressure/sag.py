"""A transducer that once fell all alone may read low from then on, and lag behind a climb."""

import math
from dataclasses import dataclass

from extruder_gateway.core.timing import followed, held, lasted

# Longer than an upset takes to travel the barrel, and than a screen changer's dip takes to fade.
FALLEN_S = 45.0
# No loss of fill takes more than this share.
DEEPEST = 0.35
# A sag goes on unseen once an upset moves the pressure: by a share of itself, up to the second.
STILL_SAGGING, AT_MOST = 0.5, 0.05
# Nothing shows that a sag has ended, since a clog also takes the reading back up. So it fades.
FADES_S = 2 * 3600.0
# A transducer that is losing its fill answers this late. Only a deep sag suggests that.
LAG_S, SLUGGISH = 40.0, 0.11
# A climb is a run of new highs, which the end of a dip is not. The times of that high and its pace.
HIGH_FADES_S, PACE_S = 600.0, 8.0
NEW_SETTINGS = 0.02


@dataclass(slots=True)
class Sag:
    share: float = 0.0
    fallen_s: float | None = None
    high: float = 0.0
    recent_high: float = 0.0
    baseline: float = 1.0
    """Those two are shares of this, and start afresh with it, so that more speed is no climb."""

    def follow(self, fell_by: float, step_s: float) -> None:
        """`fell_by` is the share by which it is now down, where nothing else is."""
        self.share *= math.exp(-step_s / FADES_S)
        self.fallen_s = held(self.fallen_s, 0 < fell_by < 1.5 * DEEPEST, step_s)
        if lasted(self.fallen_s, FALLEN_S):
            feared = fell_by + min(STILL_SAGGING * fell_by, AT_MOST)
            self.share = min(max(self.share, feared), DEEPEST)

    def highest_bar(
        self, level_bar: float, reading: float, baseline: float, step_s: float
    ) -> float:
        """Zero for a transducer that has not sagged."""
        if self.share < AT_MOST:
            self.high = 0.0
            return 0.0
        now = (reading + level_bar) / 2 / baseline
        if not self.high or abs(baseline / self.baseline - 1) > NEW_SETTINGS:
            self.high = self.recent_high = now
            self.baseline = baseline
        self.high = max(now, self.high * math.exp(-step_s / HIGH_FADES_S))
        self.recent_high = followed(self.recent_high, self.high, step_s, PACE_S)
        behind_bar = LAG_S / PACE_S * max(self.high - self.recent_high, 0.0) * baseline
        return (now * baseline + behind_bar * (self.share > SLUGGISH)) / (1 - self.share)

    def line_changed(self) -> None:
        """A new screen, die or material explains a fall that is still there, and no earlier one."""
        if self.fallen_s is not None:
            self.share, self.fallen_s = 0.0, None
