"""How high a pressure may be behind a reading that no detector has condemned."""

from dataclasses import dataclass

from extruder_gateway.core.health import Trust
from extruder_gateway.core.pressure.estimate import Comparison
from extruder_gateway.core.pressure.transducer import Transducer
from extruder_gateway.core.timing import held, lasted

# Longer than an upset takes to travel the barrel, and than a screen changer's dip.
SHORT_S = 25.0
# Longer than it takes to review the signals again.
MISFIT_S = 6.0
# A reading falls short from this share on. No loss of fill takes more than the second.
SHORT, DEEPEST_SAG = 0.03, 0.35
# A sag goes on unseen once an upset moves the pressure.
STILL_SAGGING = 1.4


@dataclass(slots=True)
class Misgivings:
    explained_bar: float = 0.0
    """What the others claimed while its port was seen to be open, which is their own error."""
    misfit_s: float | None = None
    short_s: float | None = None
    fallen_s: float | None = None
    sag: float = 0.0
    """The share by which it once fell all alone, as a loss of fill or of gain makes it do."""

    def step(
        self,
        transducer: Transducer,
        comparison: Comparison | None,
        limit: float,
        step_s: float,
    ) -> float:
        reading, beat = transducer.reading, transducer.detectors.beat
        if reading is None:
            return 0.0
        if comparison is None:
            self.misfit_s = self.short_s = self.fallen_s = None
            return beat.level_bar / (1 - self.sag) if self.sag else 0.0
        if transducer.diagnosis.trust() in (Trust.COMPARED, Trust.NONE):
            return comparison.highest
        claimed_bar = max(comparison.highest - reading, 0.0)
        if beat.since_moved_s == 0 or claimed_bar < self.explained_bar:
            self.explained_bar = claimed_bar
        plugged_bar = comparison.highest - self.explained_bar
        misfit = plugged_bar > max(limit, reading) and not beat.port_is_open
        self.misfit_s = held(self.misfit_s, misfit, step_s)
        self.short_s = held(self.short_s, comparison.likely > (1 + SHORT) * beat.level_bar, step_s)
        self.fallen_s = held(self.fallen_s, comparison.fell_by > 0, step_s)
        if lasted(self.fallen_s, SHORT_S):
            self.sag = min(max(self.sag, STILL_SAGGING * comparison.fell_by), DEEPEST_SAG)
        return max(
            plugged_bar if lasted(self.misfit_s, MISFIT_S) else 0.0,
            comparison.likely if lasted(self.short_s, SHORT_S) else 0.0,
            beat.level_bar / (1 - self.sag) if self.sag else 0.0,
        )

    def line_changed(self) -> None:
        """A new screen, die or material explains a fall that is still there, and no earlier one."""
        if self.fallen_s is not None:
            self.sag = 0.0
