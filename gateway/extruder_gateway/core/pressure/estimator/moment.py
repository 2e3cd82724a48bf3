"""What the estimator is given."""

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
