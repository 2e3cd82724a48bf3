"""Finds the signal that is at odds with the rest, in a way that no process upset explains.

Trusted levels follow a slow drift, so this goes by one reference level, taken early in the run.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

from extruder_gateway.core.pressure.estimator import Estimator
from extruder_gateway.core.pressure.levels import Level, LevelKeeper
from extruder_gateway.core.signals import Signal

REFERENCE_S = 120.0
# Minus the log density of a reading, given the others: about 4.5 standard deviations, and rarer
# than any upset.
SURPRISING = 7.0
# Suspects this close in surprise cannot be told apart.
AS_LIKELY = 2.0
# Too small to matter: as a share of the reading, and of the span. A zero moves between runs by
# up to 2% of the span on real transducers, which counts where there is no fresh reference.
SMALL_SHARE = 0.07
SMALL_SPAN, SMALL_SPAN_BETWEEN_RUNS = 0.003, 0.025
# A doubt lasts on less than it took to raise it: a share of the gap, and a head start in surprise.
DEADBAND, ONCE_DOUBTED = 0.6, 4.0
# A very noisy pressure is never surprising. It is doubted once it has moved this far from a
# fresh reference, and this many times as far as any other signal.
ALONE_SHARE, ALONE_RATIO, FRESH_ENOUGH = 0.1, 4.0, 0.8
MOST_SUSPECTS = 2


@dataclass(frozen=True, slots=True)
class Disagreement:
    gap: float
    """The reading less what the others imply, in its own unit."""
    share: float
    stood_still: bool
    """The others moved, and this one stayed where it was."""
    rivals: tuple[str, ...]
    """Signals that could as well be the wrong one."""


@dataclass(slots=True)
class Reference:
    keeper: LevelKeeper = field(default_factory=LevelKeeper)
    learned_s: float = 0.0

    @property
    def level(self) -> Level | None:
        return self.keeper.trusted


def find_disagreements(
    estimator: Estimator,
    reference: Level | None,
    now_s: float,
    *,
    candidates: tuple[bool, ...],
    doubted: tuple[bool, ...],
    signals: Mapping[str, Signal],
    extrapolation: float,
) -> dict[str, Disagreement]:
    """Starts afresh from all candidates each time, so that an early mistake does not stick."""
    names, found = estimator.names, dict[str, Disagreement]()
    memory = reference.memory(now_s) if reference else 0.0
    small_span = SMALL_SPAN + SMALL_SPAN_BETWEEN_RUNS * (1 - memory) ** 2
    settled = reference and memory >= FRESH_ENOUGH and now_s - reference.taken_s > REFERENCE_S
    for _ in range(MOST_SUSPECTS):
        targets = [index for index, use in enumerate(candidates) if use]
        # With one pressure, drift cannot be told from a clog, wear or another lot.
        if sum(candidates[: len(estimator.pressures)]) < 2:
            break
        answers, deviations = estimator.compare(now_s, targets, reference, candidates)
        implied = answers.estimates()
        surprises = answers.surprise(deviations[targets]).tolist()
        surprises = [s + ONCE_DOUBTED * doubted[i] for i, s in zip(targets, surprises, strict=True)]
        moves = sorted((abs(float(deviations[i])), place) for place, i in enumerate(targets))
        (second, _), (furthest, place) = moves[-2:]
        lenience = DEADBAND if doubted[targets[place]] else 1.0
        if settled and furthest > lenience * max(ALONE_SHARE, ALONE_RATIO * second):
            surprises[place] = max(surprises[place], SURPRISING + AS_LIKELY)
        suspects = {}
        for index, surprise, change in zip(targets, surprises, implied.tolist(), strict=True):
            scale, own = estimator.scales[index], float(deviations[index])
            gap = scale * (own - change)
            reading = estimator.baselines[index] + scale * estimator.smoothed[index]
            expected = max(reading - gap, 0.1 * scale)
            small = (SMALL_SHARE + 0.3 * extrapolation) * expected
            small = max(small, small_span * signals[names[index]].span)
            if surprise > SURPRISING and abs(gap) > (DEADBAND if doubted[index] else 1) * small:
                suspects[index] = surprise, gap, gap / expected, abs(own) < abs(change) / 3
        if not suspects or max(s[0] for s in suspects.values()) < max(surprises) - AS_LIKELY:
            break
        blamed = [index for index, s in suspects.items() if s[0] >= max(surprises) - AS_LIKELY]
        for index in blamed:
            rivals = tuple(names[other] for other in blamed if other != index)
            found[names[index]] = Disagreement(*suspects[index][1:], rivals)
        candidates = tuple(use and index not in blamed for index, use in enumerate(candidates))
    return found


def describe(disagreement: Disagreement) -> str:
    side = "above" if disagreement.gap > 0 else "below"
    gap = f"Reads {abs(disagreement.gap):.0f} bar ({abs(disagreement.share):.0%}) {side}"
    if disagreement.rivals:
        rivals = " or ".join(disagreement.rivals)
        advice = f"Cannot tell whether this, {rivals} or the process has changed."
    elif disagreement.stood_still:
        advice = "It has not followed them: check for a plugged port."
    elif disagreement.gap < 0:
        advice = "Check for drift, a loss of fill or a plugged port."
    else:
        advice = "Check for drift or a plugged port; its zero shows at the next stop."
    return f"{gap} what the other signals imply. {advice}"
