"""How far a pressure has fallen while the other signals have not, as a failing transducer does."""

from collections.abc import Collection, Sequence

import numpy as np

from extruder_gateway.core.pressure.estimator.levels import Level, Slots
from extruder_gateway.core.pressure.estimator.outlook import Outlook
from extruder_models.arrays import Floats

# Lots and wear take less than this share off one pressure alone. Outside a model's training, so
# much more for each factor e.
FELL, UNTRAINED = 0.06, 0.2
# The others keep together within this share of the fall.
TOGETHER = 0.4
# Where all are down by this share the feed is lost, and no pressure keeps its proportion.
STARVED = 0.25
# A tap that feels this much of the head's pressure is its neighbour, and one that feels less than
# the second share answers to the feed.
NEIGHBOUR, WITNESS = 0.6, 0.5


def falls(
    outlook: Outlook,
    row: int,
    smoothed: Floats,
    slots: Slots,
    after_screen: Collection[int],
    home: Level | None,
    untrained_by: float,
) -> dict[int, float]:
    """Since the reference level, which is that row's, or against the line's `home` level.

    Only the second shows a transducer that was low already when the run began.
    """
    prior, given = outlook.beliefs.prior, outlook.given[row]
    views = [(outlook.deviations[row], outlook.settings[row], given)]
    witnesses = prior.upsets.upstream < 1 - WITNESS
    at_home = np.zeros(len(given), bool)
    if home is not None:
        then = np.maximum(home.vector[slots.readings] - prior.zeros, prior.least)
        expected = then * smoothed[slots.baselines] / home.vector[slots.baselines]
        deviations = (smoothed[slots.readings] - prior.zeros) / expected - 1
        settings = smoothed[slots.settings] - home.vector[slots.settings]
        views.append((deviations, settings, given & home.known))
        # A fall that ends in the usual proportions is the end of an upset that the reference holds.
        highest = deviations[given & home.known & witnesses].max(initial=-1.0)
        at_home = home.known & (np.abs(deviations - highest) < FELL) & (deviations < 1.5 * FELL)
    feels = (1 - prior.upsets.upstream).tolist()
    found: dict[int, float] = {}
    for deviations, settings, known in views:
        unknown = np.sqrt(settings**2 @ prior.slope_covariances.diagonal(0, 1, 2)).tolist()
        own, compared = deviations.tolist(), np.flatnonzero(known).tolist()
        barrel = [i for i in compared if i < slots.pressures and i not in after_screen]
        head = max((i for i in barrel if feels[i] == 1), default=None)
        for index in (i for i in compared if i < slots.pressures and not at_home[i]):
            fall = _fell_alone(
                own[index], [own[i] for i in compared if i != index and witnesses[i]]
            )
            if index == head:
                near = [own[i] for i in barrel if i != index and feels[i] > NEIGHBOUR]
                fall = max(fall, _fell_behind(own[index], near))
            if fall > FELL + unknown[index] + UNTRAINED * untrained_by:
                found[index] = max(fall, found.get(index, 0.0))
    return found


def _fell_alone(own: float, others: Sequence[float]) -> float:
    """The share by which a signal has fallen beyond what all have, if the rest keep together."""
    shared = min(*others, 0.0) if others else -1.0
    if shared < -STARVED:
        return 0.0
    fall = shared - own
    return fall / (1 + shared) if max(*others, shared) - shared < TOGETHER * fall else 0.0


def _fell_behind(head: float, neighbours: Sequence[float]) -> float:
    """Whatever raises its neighbours raises the head as far, so this also holds in a clog."""
    least = min(neighbours, default=-1.0)
    return 1 - (1 + head) / (1 + least) if least > -FELL else 0.0
