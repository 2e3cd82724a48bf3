"""Which reading is at odds with the rest since the reference level, and how high each may be."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from extruder_gateway.core.pressure.estimate import Comparison
from extruder_gateway.core.pressure.estimator.outlook import Outlook
from extruder_gateway.core.signals import MOTOR_CURRENT

# Minus the log density of a reading, given the others: about 4.5 standard deviations, and rarer
# than any upset.
SURPRISING = 7.0
# Suspects this close in surprise cannot be told apart. One this far behind may still be the one.
AS_LIKELY, STILL_POSSIBLE = 2.0, 8.0
# A gap too small to matter: a share of the reading, and of the change that the others imply.
SMALL_SHARE, SMALL_OF_CHANGE = 0.07, 0.15
# Once a signal has moved by the first share, no pattern fits every screw so far up the barrel.
UPSET, UP_THE_BARREL = 0.15, 0.3
# A doubt lasts on less than it took to raise it: a share of the gap, and a head start in surprise.
DEADBAND, ONCE_DOUBTED = 0.6, 4.0
# Readings do not quite fit together from this surprise on.
MISFIT = 3.5
# Past this change in a pressure, the current's relation to it was never seen.
FAR_FROM_USUAL = 0.3


def compare(
    outlook: Outlook,
    row: int,
    names: Sequence[str],
    after_screen: Collection[int],
    doubted: Collection[str],
    agreed_s_ago: Sequence[float],
    fallen: Mapping[int, float],
) -> dict[str, Comparison]:
    """Starts afresh from all signals each time, so that an early mistake does not stick."""
    compared = np.flatnonzero(outlook.given[row]).tolist()
    pressures = [index for index in compared if names[index] != MOTOR_CURRENT]
    before_screen = [index for index in pressures if index not in after_screen]
    if len(compared) < 2:
        return {}
    answers = outlook.answers
    own, implied = outlook.deviations[row].tolist(), answers.estimates[row].tolist()
    surprises = answers.surprises[row].tolist()
    misfit = max(surprises[index] for index in compared)
    blame = {i: surprises[i] + ONCE_DOUBTED * (names[i] in doubted) for i in compared}
    suspects = [i for i in compared if blame[i] > max(SURPRISING, max(blame.values()) - AS_LIKELY)]
    scales, expected = outlook.scales[row].tolist(), outlook.expected[row].tolist()
    upstream = outlook.beliefs.prior.upsets.upstream.tolist()
    current = sum(own[index] for index in compared if index not in pressures)

    comparisons = {}
    for index in compared:
        name, gap, scale = names[index], own[index] - implied[index], scales[index]
        small = SMALL_SHARE * (1 + implied[index]) + SMALL_OF_CHANGE * abs(implied[index])
        upset = any(abs(own[other]) > UPSET for other in compared if other != index)
        at_odds = (
            index in suspects
            # With one pressure, drift cannot be told from a clog, wear or another lot.
            and len(pressures) > 1
            and not (upset and upstream[index] > UP_THE_BARREL)
            and abs(gap) > small * (DEADBAND if name in doubted else 1)
            and not _is_the_process(index, gap, own, implied, current, before_screen, after_screen)
        )
        likely = highest = own[index]
        possible = (
            len(pressures) > 1 and misfit > MISFIT and surprises[index] > misfit - STILL_POSSIBLE
        )
        if index in after_screen:
            # Any clog could be a blocked die behind a plugged port, so it takes a doubt.
            possible &= name in doubted
        elif len(before_screen) > 1:
            # A neighbour says it well enough, where the die only hints at it.
            possible = False
            if -gap > answers.half_widths[row, index] / 2:
                likely = highest = implied[index]
        if possible:
            highest = float(answers.highest[row, index])
        comparisons[name] = Comparison(
            at_odds=at_odds,
            gap=gap * scale,
            share=gap / max(1 + implied[index], 0.1),
            stood_still=abs(own[index]) < abs(implied[index]) / 3,
            rivals=tuple(names[other] for other in suspects if other != index),
            agreed_s_ago=agreed_s_ago[index],
            fell_by=fallen.get(index, 0.0),
            likely=expected[index] + likely * scale,
            highest=expected[index] + highest * scale,
        )
    return comparisons


def _is_the_process(
    index: int,
    gap: float,
    own: Sequence[float],
    implied: Sequence[float],
    current: float,
    before_screen: Sequence[int],
    after_screen: Collection[int],
) -> bool:
    """What several signals do together is the process, and a clog wins over drift."""
    if gap * implied[index] > 0 and abs(implied[index]) > SMALL_SHARE:
        return True
    if index in after_screen:
        # A clog takes it down and a blocked die up, and both raise the head.
        risen = max((own[other] for other in before_screen), default=0.0)
        risen -= min(current, 0.0)
        return risen > max(SMALL_SHARE, abs(own[index]) / 4) and abs(own[index]) > SMALL_SHARE
    if index not in before_screen:
        return any(abs(own[other]) > FAR_FROM_USUAL for other in before_screen)
    return gap > 0 and list(before_screen) == [index]
