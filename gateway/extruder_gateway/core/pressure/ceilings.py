"""How high each pressure may be, if its own reading is not taken on trust.

A plugged port reads low before it is doubted, and a doubt may fall on the wrong transducer. So
while pressure rises or signals disagree, each is held against all that the others say.
"""

from collections.abc import Collection

from extruder_gateway.core.pressure.estimator import Estimator
from extruder_gateway.core.pressure.levels import Level


def ceilings_bar(
    estimator: Estimator,
    reference: Level | None,
    now_s: float,
    candidates: tuple[bool, ...],
    unproven: Collection[int],
) -> dict[str, float]:
    """`unproven` are the pressures whose reading rules out nothing."""
    targets = [index for index in range(len(estimator.pressures)) if candidates[index]]
    if len(targets) < 2:
        return {}
    answers, changes = estimator.compare(now_s, targets, reference, candidates)
    _, half_widths = answers.linearised()
    ceilings = {}
    for index, implied, width in zip(targets, answers.estimates(), half_widths, strict=True):
        # The further it falls short, the less its reading rules out the interval's top.
        shortfall = implied - changes[index]
        margin = width if index in unproven else min(width, max(shortfall, 0.0))
        residual = float(estimator.smoothed[index] + shortfall + margin)
        bar = estimator.baselines[index] + residual * estimator.scales[index]
        ceilings[estimator.names[index]] = bar
    return ceilings
