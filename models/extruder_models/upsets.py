"""What can happen to a line that its healthy hours rarely show, and how each moves the signals.

A covariance learned on clean runs has never seen a clog, and reads one wrongly. So each upset
is a further hypothesis: a pattern over the signals, of a rough size. The figures are rough
extrusion physics, and each comes with a slack wide enough for another machine.
"""

from collections.abc import Collection, Sequence
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from extruder_models.arrays import Flags, Floats

CURRENT = "motor_current"
# Pressures whose changes correlate this well sit in the same body of melt.
ONE_BODY = 0.93
# The mandrel shows how far back head pressure reaches only if it moved that pressure this much.
TELLING_MANDREL_EFFECT = 0.04
# The head reads at least this share of the barrel's highest tap. No other tap shows much more than
# the second share of the bars that are added at the head.
HIGH_TAP, LAST_TAP = 0.6, 0.8
# What a clog takes off the die's pressure for each share that it adds at the head. Screws differ
# by a factor of two or three either way.
DIE_DROP, DIE_DROP_RANGE, DEEPEST_DROP = 0.16, (0.06, 0.45), 0.75


class Cause(Enum):
    NONE = auto()
    SCREEN = auto()
    DIE = auto()
    MELT = auto()
    MELT_ALONE = auto()
    """The same, where all taps sit in one body of melt and the drive hardly feels it."""
    FEED = auto()


class Hypothesis(NamedTuple):
    cause: Cause
    prior: float
    prior_after_a_stop: float
    """While a line stands, anyone may change its screen, die or material."""
    spread: float = 0.0
    mean: float = 0.0
    """Those two of the relative change in head pressure."""
    roughness: float = 1.0
    """Multiplies the calm covariance: a line has quiet hours and rough ones."""
    with_others: bool = False
    """The other causes are at work as well."""


# Screens clog far more often than dies block, and only a die transducer tells them apart.
# So the two come in the same sizes, which the barrel cannot favour one of.
HYPOTHESES = (
    Hypothesis(Cause.NONE, 1.0, 1.0),
    Hypothesis(Cause.NONE, 0.2, 0.2, roughness=4.0),
    Hypothesis(Cause.NONE, 2e-3, 2e-3, roughness=25.0),
    Hypothesis(Cause.SCREEN, 1e-2, 0.05, 0.05),
    Hypothesis(Cause.SCREEN, 5e-3, 0.03, 0.15, mean=0.12),
    Hypothesis(Cause.SCREEN, 3e-3, 0.02, 0.18, mean=0.5),
    Hypothesis(Cause.SCREEN, 3e-3, 0.02, 0.5, mean=1.2),
    Hypothesis(Cause.SCREEN, 3e-4, 0.03, 0.15, mean=-0.35),
    Hypothesis(Cause.SCREEN, 1e-4, 3e-3, 0.2, mean=0.1, with_others=True),
    Hypothesis(Cause.SCREEN, 1e-4, 3e-3, 0.5, mean=0.7, with_others=True),
    Hypothesis(Cause.DIE, 5e-4, 0.01, 0.15, mean=-0.12),
    Hypothesis(Cause.DIE, 1e-3, 0.01, 0.15, mean=0.12),
    Hypothesis(Cause.DIE, 5e-4, 4e-3, 0.18, mean=0.5),
    Hypothesis(Cause.DIE, 5e-4, 4e-3, 0.5, mean=1.2),
    Hypothesis(Cause.MELT, 1e-2, 0.1, 0.05),
    Hypothesis(Cause.MELT, 1e-2, 0.1, 0.15),
    Hypothesis(Cause.MELT, 1e-3, 0.01, 0.5),
    Hypothesis(Cause.MELT_ALONE, 1e-3, 5e-3, 0.25),
    Hypothesis(Cause.FEED, 1e-3, 1e-3, 0.05),
    Hypothesis(Cause.FEED, 1e-3, 1e-3, 0.2),
    Hypothesis(Cause.FEED, 1e-3, 1e-3, 0.8),
)
ROUGHNESS = np.array([each.roughness for each in HYPOTHESES])
LOG_PRIORS = np.log([each.prior for each in HYPOTHESES])
LOG_PRIORS_AFTER_A_STOP = np.log([each.prior_after_a_stop for each in HYPOTHESES])
IS_CALM = np.array([each.cause is Cause.NONE for each in HYPOTHESES])
IS_CLOG = np.array([each.cause is Cause.SCREEN and each.mean > 0 for each in HYPOTHESES])
IS_PRODUCTION = IS_CALM | [each.cause in (Cause.MELT, Cause.MELT_ALONE) for each in HYPOTHESES]
"""A new lot is ordinary production. A clog or a loss of feed is not."""


class Upsets(NamedTuple):
    """All in relative changes of the signals."""

    means: Floats
    covariances: Floats
    """By hypothesis, over the signals and, last, the screen's share in head pressure."""
    clogged_screen: Floats
    blocked_die: Floats
    """Those two for a small rise at the head, over that rise."""
    upstream: Floats
    """How little of the head's pressure each one feels: 0 at the head, 1 in the feed zone."""


def upsets_of(
    names: Sequence[str],
    after_screen: Collection[str],
    limited: Collection[str],
    levels: Floats,
    mandrel_effects: Floats,
    change: Floats | None,
) -> Upsets:
    """`limited` have an overpressure limit. `change` is the covariance of the signals' changes,
    where one has been learned."""
    current = np.array([name == CURRENT for name in names])
    die_side = np.array([name in after_screen for name in names])
    barrel = ~current & ~die_side
    guarded = np.array([name in limited for name in names])
    share, at_die, learned = _reach(barrel, guarded, levels, np.abs(mandrel_effects), change)
    upstream = 1 - share
    slack = (0.06 if learned else 0.1) + (0.2 if learned else 0.5) * np.sqrt(share * upstream)
    drop = _die_drop(barrel, die_side, levels, mandrel_effects)

    def over(in_barrel: Floats, at_the_die: Floats | float, motor: float) -> Floats:
        return np.append(np.where(current, motor, np.where(die_side, at_the_die, in_barrel)), 0.0)

    ones = np.ones(len(names))
    screen = np.arange(len(names) + 1) == len(names)
    # Each pair is every signal's relative change, and its slack.
    patterns = {
        Cause.NONE: (0.0 * screen, 0.0 * screen),
        Cause.SCREEN: (over(share, -drop, 0.025) + screen, over(slack, 0.5 * drop, 0.02)),
        Cause.DIE: (over(share, at_die, 0.025), over(slack, 0.25 * at_die, 0.02)),
        Cause.MELT: (over(1 - 0.6 * upstream, 1.0, 0.85), over(0.06 + 0.4 * upstream, 0.06, 0.25)),
        Cause.MELT_ALONE: (over(ones, 1.0, 0.1), over(0.08 * ones, 0.08, 0.1)),
        Cause.FEED: (over(1 + 4.5 * upstream, 1.0, 2.2), over(0.1 + 1.8 * upstream, 0.1, 1.0)),
    }
    shapes = {cause: np.outer(p, p) + np.diag(s * s) for cause, (p, s) in patterns.items()}
    others = 0.02 * shapes[Cause.DIE] + 0.03 * shapes[Cause.MELT] + 0.002 * shapes[Cause.FEED]
    past_screen = np.append(die_side, False)
    means, covariances = [], []
    for each in HYPOTHESES:
        moves, slacks = patterns[each.cause]
        size = np.hypot(each.mean, each.spread)
        if not (each.mean and each.cause is Cause.SCREEN):
            means.append(each.mean * moves)
            covariances.append(
                each.spread**2 * np.outer(moves, moves) + np.diag((size * slacks) ** 2)
            )
            continue
        low, middle, high = (die_change(drop, each.mean + z * each.spread) for z in (-1, 0, 1))
        means.append(np.where(past_screen, middle, each.mean * moves))
        spread = np.where(past_screen, (high - low) / 2, each.spread * moves)
        own = np.where(past_screen, 0.5 * np.hypot(middle, spread), size * slacks)
        covariances.append(np.outer(spread, spread) + np.diag(own**2) + each.with_others * others)
    return Upsets(
        np.array(means),
        np.array(covariances),
        patterns[Cause.SCREEN][0][:-1],
        patterns[Cause.DIE][0][:-1],
        np.where(barrel, upstream, 0.0),
    )


def die_change(drop: float, rise: float) -> float:
    """Past the screen, for this rise before it. A screw loses output ever faster as it rises."""
    if rise < 0:
        return -die_change(drop, -rise / (1 + rise))
    return -min(drop * rise * (1 + 0.35 * rise + 0.45 * rise**2), DEEPEST_DROP)


def _die_drop(barrel: Flags, die_side: Flags, levels: Floats, effects: Floats) -> float:
    """Closing the mandrel costs output as a clog does, and the drop over the screen shows it."""
    if not (barrel.any() and die_side.any()):
        return DIE_DROP
    head = int(np.where(barrel, np.abs(effects), 0.0).argmax())
    die = int(np.where(die_side, levels, 0.0).argmax())
    over_screen = levels[head] - levels[die]
    if abs(effects[head]) < TELLING_MANDREL_EFFECT or over_screen < 0.1 * levels[head]:
        return DIE_DROP
    drop = (effects[die] / effects[head] * levels[die] - levels[head]) / over_screen
    # A tap short of the head gives nonsense.
    return float(drop) if DIE_DROP_RANGE[0] < drop < DIE_DROP_RANGE[1] else DIE_DROP


def _reach(
    barrel: Flags, guarded: Flags, levels: Floats, effects: Floats, change: Floats | None
) -> tuple[Floats, Floats, bool]:
    """Each signal's relative rise for one at the head; the same behind the screen, where the die
    is what restricts; and whether data has shown them."""
    if not barrel.any():
        return np.ones(len(levels)), np.ones(len(levels)), False
    learned = bool(effects[barrel].max() > TELLING_MANDREL_EFFECT)
    if learned:
        head = int(np.where(barrel, effects, 0.0).argmax())
        reach = effects / effects[head]
    else:
        # Pressure builds towards the head, but may peak before it. Of the high taps, the head is
        # the last in the config that has a limit.
        high = barrel & (levels > HIGH_TAP * levels[barrel].max())
        head = int(np.flatnonzero(high & guarded if (high & guarded).any() else high)[-1])
        reach = np.minimum((levels / levels[head]) ** 2, LAST_TAP * levels[head] / levels)
    as_one = np.arange(len(levels)) == head
    if change is not None and not learned:
        as_one |= change[head] > ONE_BODY * np.sqrt(change.diagonal() * change[head, head])
    shares = np.where(barrel & ~as_one, reach, 1.0)
    # Behind a blocked die, every bar added at the head is added at the die too.
    die = np.clip(effects / effects[head] if learned else 1.1 * levels[head] / levels, 1.0, 4.0)
    return shares, die, learned or bool(as_one[barrel].all())
