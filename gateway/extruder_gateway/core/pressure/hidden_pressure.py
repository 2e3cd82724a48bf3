"""How high a pressure may be behind a reading that no detector has condemned."""

import math
from dataclasses import dataclass, field

from extruder_gateway.core.health import Trust
from extruder_gateway.core.pressure.estimate import Comparison
from extruder_gateway.core.pressure.sag import Sag
from extruder_gateway.core.pressure.transducer import Transducer
from extruder_gateway.core.timing import held, lasted

# Longer than an upset takes to travel the barrel, and than a screen changer's dip.
SHORT_S = 25.0
# Longer than it takes to review the signals again.
MISFIT_S = 6.0
# The others may stop hinting at a plugged port, which is no sign that the pressure fell.
PLUGGED_FADES_S = 300.0
# A reading falls short from this share on.
SHORT = 0.03


@dataclass(slots=True)
class HiddenPressure:
    explained_bar: float = 0.0
    """What the others claimed while its port was seen to be open, which is their own error."""
    misfit_s: float | None = None
    plugged: float = 0.0
    """What may be behind a plugged port, as a share of the baseline, so that speed counts."""
    short_s: float | None = None
    sag: Sag = field(default_factory=Sag)

    def step(
        self,
        transducer: Transducer,
        comparison: Comparison | None,
        limit: float,
        baseline: float,
        step_s: float,
    ) -> float:
        reading, beat = transducer.reading, transducer.detectors.beat
        if reading is None:
            return 0.0
        self.sag.follow(comparison.fell_by if comparison else 0.0, step_s)
        sagged_bar = self.sag.highest_bar(beat.level_bar, reading, baseline, step_s)
        if comparison is None:
            self.misfit_s, self.short_s, self.plugged = None, None, 0.0
            return sagged_bar
        self.plugged *= 0.0 if beat.port_is_open else math.exp(-step_s / PLUGGED_FADES_S)
        if transducer.diagnosis.trust() in (Trust.COMPARED, Trust.NONE):
            return max(comparison.highest, sagged_bar)
        claimed_bar = max(comparison.highest - reading, 0.0)
        if beat.since_moved_s == 0 or claimed_bar < self.explained_bar:
            self.explained_bar = claimed_bar
        plugged_bar = comparison.highest - self.explained_bar
        misfit = plugged_bar > max(limit, reading) and not beat.port_is_open
        self.misfit_s = held(self.misfit_s, misfit, step_s)
        if lasted(self.misfit_s, MISFIT_S):
            self.plugged = plugged_bar / baseline
        self.short_s = held(self.short_s, comparison.likely > (1 + SHORT) * beat.level_bar, step_s)
        return max(
            self.plugged * baseline,
            comparison.likely if lasted(self.short_s, SHORT_S) else 0.0,
            sagged_bar,
        )
