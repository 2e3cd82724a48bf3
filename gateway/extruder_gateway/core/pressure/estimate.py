"""What the estimator is given, and what it tells the rest of the cycle about a signal."""

from collections.abc import Mapping
from typing import NamedTuple


class Moment(NamedTuple):
    """One cycle of a running line."""

    now_s: float
    step_s: float
    trusted: Mapping[str, float]
    doubted: Mapping[str, float]
    """Readings whose only fault is that they disagreed."""
    fault_began_s: Mapping[str, float]
    baselines: Mapping[str, float]
    settings: tuple[float, float]
    networks: Mapping[str, float]
    untrained_by: float
    producing: bool


class Estimate(NamedTuple):
    bar: float
    half_width_bar: float
    highest_bar: float
    """The interval's top, which is lower where the doubt is all on the other side."""
    guessed: bool
    """It does not rest on this transducer's own recent readings."""


class Comparison(NamedTuple):
    """A reading's change since the reference level, against what the other signals imply."""

    at_odds: bool
    gap: float
    """In the signal's own unit."""
    share: float
    stood_still: bool
    rivals: tuple[str, ...]
    """Signals that could as well be the wrong one."""
    agreed_s_ago: float
    fell_by: float
    """The share by which it has fallen, where nothing else has."""
    likely: float
    highest: float
    """What the truth is, and how high it may be, if this reading is not taken on trust."""


class ScreenRise(NamedTuple):
    """All relative to the reference level."""

    share: float
    """What the screen has added to head pressure."""
    half_width: float
    die_change: float | None
    step_s: float
    """Since the last one."""
