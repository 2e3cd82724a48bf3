"""What can happen to a line that its training logs rarely show, and how each moves the signals.

A covariance learned on clean runs has never seen a clog, and reads one wrongly. So each upset
is a further hypothesis: a pattern over the signals, of unknown size. The figures are rough
extrusion physics, and each comes with a slack wide enough for another machine.
"""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from extruder_models.network import Floats
from extruder_models.relations import Relations

CURRENT = "motor_current"
# Small, large and severe, as the relative change in head pressure.
SIZES = (0.04, 0.15, 0.6)
# Priors and factors for the learned covariance: a line has quiet hours and rough ones.
TRAINED_SCALES = ((1.0, 1.0), (0.2, 4.0), (0.005, 25.0))
# Pressures whose changes correlate this well sit in the same body of melt.
ONE_BODY = 0.93
# The mandrel shows how far back head pressure reaches only if it moved that pressure this much.
TELLING_MANDREL_EFFECT = 0.04
# A pressure follows another if it shows this share of its rise.
FOLLOWING_SHARE, FOLLOWING_SHARE_ASSUMED = 0.5, 0.7


@dataclass(frozen=True)
class Hypothesis:
    prior: float
    trained_scale: float
    """Multiplies the learned covariance."""
    added: Floats
    """Over the signals and, last, the screen's share in the rise of head pressure."""


@dataclass(frozen=True)
class Reach:
    """Each signal's relative rise for a relative rise in head pressure."""

    shares: Floats
    die: Floats
    """The same for a pressure behind the screen, where the die is what restricts."""
    learned: bool


def reach_of(relations: Relations, after_screen: Collection[str]) -> Reach:
    responses = relations.responses
    barrel = np.array([name != CURRENT and name not in after_screen for name in responses])
    if not barrel.any():
        return Reach(np.ones(len(responses)), np.ones(len(responses)), learned=False)
    typical = np.array([response.typical for response in responses.values()])
    effect = np.abs([response.per_mandrel for response in responses.values()])
    learned = bool(effect[barrel].max() > TELLING_MANDREL_EFFECT)
    # Without that, go by level: pressure builds towards the head.
    measure = np.where(barrel, effect if learned else typical**2, 0.0)
    head = int(measure.argmax())
    change = np.array(relations.change)
    as_one = change[head] > ONE_BODY * np.sqrt(change.diagonal() * change[head, head])
    shares = np.where(as_one & (not learned), 1.0, measure / measure[head])
    # Behind a blocked die, every bar added at the head is added at the die too.
    die = np.clip(effect / effect[head] if learned else 1.1 * typical[head] / typical, 1.0, 4.0)
    return Reach(np.where(barrel, shares, 1.0), die, learned or bool(as_one[barrel].all()))


def followers(relations: Relations, after_screen: Collection[str]) -> dict[str, list[str]]:
    """For each pressure, the others that would clearly show it rising."""
    reach = reach_of(relations, after_screen)
    shares = dict(zip(relations.responses, reach.shares.tolist(), strict=True))
    shares.pop(CURRENT, None)
    enough = FOLLOWING_SHARE if reach.learned else FOLLOWING_SHARE_ASSUMED
    return {
        name: [
            other
            for other, its_share in shares.items()
            if other != name
            and its_share >= enough * share
            and (name in after_screen or other not in after_screen)
        ]
        for name, share in shares.items()
    }


def hypotheses(relations: Relations, after_screen: Collection[str]) -> list[Hypothesis]:
    names = list(relations.responses)
    current = np.array([name == CURRENT for name in names])
    die_side = np.array([name in after_screen for name in names])
    reach = reach_of(relations, after_screen)
    share, upstream = reach.shares, 1 - reach.shares
    share_slack = (0.06 if reach.learned else 0.12) + (0.2 if reach.learned else 0.5) * (
        np.sqrt(share * upstream)
    )

    def pattern(
        barrel: tuple[Floats, Floats],
        die: tuple[Floats | float, Floats | float],
        motor: tuple[float, float],
        clog: float = 0.0,
    ) -> Floats:
        """Each pair is a signal's relative change and its slack."""
        change, slack = (
            np.where(current, motor[i], np.where(die_side, die[i], barrel[i])) for i in (0, 1)
        )
        change, slack = np.append(change, clog), np.append(slack, 0.0)
        covariance: Floats = np.outer(change, change) + np.diag(slack**2)
        return covariance

    clogged_screen = pattern((share, share_slack), die=(-0.2, 0.12), motor=(0.03, 0.04), clog=1.0)
    blocked_die = pattern((share, share_slack), (reach.die, 0.25 * reach.die), (0.03, 0.04))
    stiffer_melt = pattern((1 - 0.6 * upstream, 0.08 + 0.4 * upstream), (1.0, 0.08), (0.75, 0.35))
    changed_feed = pattern((1 + 4.5 * upstream, 0.15 + 1.8 * upstream), (1.0, 0.1), (2.2, 1.0))
    several = clogged_screen + 0.2 * blocked_die + 0.3 * stiffer_melt + 0.01 * changed_feed
    # Screens clog far more often than dies block, and only a die transducer tells them apart.
    upsets = [
        (3e-3, clogged_screen),
        (5e-4, blocked_die),
        (3e-3, stiffer_melt),
        (1e-3, changed_feed),
        (1e-4, several),
    ]
    nothing = np.zeros_like(several)
    as_trained = [Hypothesis(prior, scale, nothing) for prior, scale in TRAINED_SCALES]
    return as_trained + [
        Hypothesis(prior, 1.0, size**2 * shape) for prior, shape in upsets for size in SIZES
    ]
