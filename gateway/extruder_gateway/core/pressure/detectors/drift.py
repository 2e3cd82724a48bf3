"""A reading that is at odds with the other signals, in a way that no process upset explains."""

from dataclasses import dataclass

from extruder_gateway.core.health import Evidence, Fault, works
from extruder_gateway.core.pressure.detectors.view import View
from extruder_gateway.core.pressure.estimate import Comparison
from extruder_gateway.core.timing import held, lasted

# Longer than an upset takes to travel the barrel.
DOUBT_AFTER_S = 40.0
# A gap says nothing under this many steps of the tag's resolution.
GAP_STEPS = 3.0
AGREES = works(Fault.AT_ODDS)


@dataclass(slots=True)
class Drift:
    at_odds_s: float | None = None

    def step(self, view: View) -> Evidence | None:
        comparison = view.comparison
        if comparison is None:
            self.at_odds_s = None
            return None
        at_odds = (
            comparison.at_odds
            and abs(comparison.gap) > GAP_STEPS * (view.resolution or 0.0)
            and abs(comparison.share) > view.line.speed_step
        )
        self.at_odds_s = held(self.at_odds_s, at_odds, view.line.step_s)
        if not at_odds:
            return AGREES if view.faults else None
        if lasted(self.at_odds_s, DOUBT_AFTER_S):
            return Evidence(Fault.AT_ODDS, _describe(comparison), comparison.agreed_s_ago)
        return None


def _describe(comparison: Comparison) -> str:
    side = "above" if comparison.gap > 0 else "below"
    gap = f"Reads {abs(comparison.gap):.0f} bar ({abs(comparison.share):.0%}) {side}"
    if comparison.rivals:
        rivals = " or ".join(comparison.rivals)
        advice = f"Cannot tell whether this, {rivals} or the process has changed."
    elif comparison.stood_still:
        advice = "It has not followed them: check for a plugged port."
    elif comparison.gap < 0:
        advice = "Check for drift, a loss of fill or a plugged port."
    else:
        advice = "Check for drift or a plugged port; its zero shows at the next stop."
    return f"{gap} what the other signals imply. {advice}"
