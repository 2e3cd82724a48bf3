"""What "the same readings" means. These numbers were fixed before any miss was tried."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from extruder_sim.scenario import Scenario
from testbed.campaign.cache import Simulated, simulate
from testbed.campaign.plants import Plant

MINUTE_S = 60
# The largest difference of a mean over so many seconds, in wobbles. Chance goes as 1/√seconds.
_SAME_MEANS = {MINUTE_S: 1.0, 10: 2.5}
# Two independent minutes of one noise differ by this factor about once in a hundred.
_SAME_SCATTER = 1.5
# The wobble of a tag that has none, as a share of its span.
_LEAST_WOBBLE = 1e-5
# The standard deviation of rounding to whole numbers.
_ROUNDING_NOISE = 12**-0.5


class Difference(NamedTuple):
    tag: str
    excess: float
    """Over what counts as the same, so that up to 1 is the same."""
    words: str


class Likeness:
    """Holds other runs against the readings of one."""

    def __init__(self, plant: Plant, scenario: Scenario) -> None:
        self._readings = simulate(scenario).readings
        still = scenario.plant.model_copy(update={"noise": 0, "beat": 0, "surge": 0})
        calm = simulate(unrounded(scenario).model_copy(update={"plant": still})).readings
        self._least, self.wobbles = {}, {}
        for tag in plant.signals:
            rounded = tag in scenario.tags and scenario.tags[tag].whole_numbers
            self._least[tag] = _ROUNDING_NOISE if rounded else _LEAST_WOBBLE * plant.spans[tag]
            squares = _means(np.nan_to_num(self._readings[tag] - calm[tag]) ** 2, MINUTE_S)
            # What noise, beat, rounding and the feed's surge add to a reading in a usual minute.
            self.wobbles[tag] = max(float(np.sqrt(np.median(squares))), self._least[tag])

    def differences(self, other: Simulated) -> list[Difference]:
        """The worst of each tag, and the worst tag first."""
        worst = [self._difference(tag, other.readings[tag]) for tag in self.wobbles]
        return sorted(worst, key=lambda difference: -difference.excess)

    def _difference(self, tag: str, theirs: np.ndarray) -> Difference:
        ours = self._readings[tag]
        if (np.isnan(ours) != np.isnan(theirs)).any():
            return Difference(tag, np.inf, "in status")
        ours, theirs, found = np.nan_to_num(ours), np.nan_to_num(theirs), []
        for seconds, wobbles in _SAME_MEANS.items():
            apart = np.abs(_means(ours - theirs, seconds)).max()
            allowed = wobbles * self.wobbles[tag]
            words = f"by {apart:.3g} over {seconds} s, where {allowed:.3g} is allowed"
            found.append(Difference(tag, apart / allowed, words))
        scatters = [
            np.hypot(_windows(np.diff(each), MINUTE_S).std(axis=1), self._least[tag])
            for each in (ours, theirs)
        ]
        log_ratio = np.abs(np.log(scatters[0] / scatters[1])).max()
        words = f"in scatter by a factor of {np.exp(log_ratio):.2f}"
        found.append(Difference(tag, log_ratio / np.log(_SAME_SCATTER), words))
        return max(found, key=lambda difference: difference.excess)


def unrounded(scenario: Scenario) -> Scenario:
    tags = {n: tag.model_copy(update={"whole_numbers": False}) for n, tag in scenario.tags.items()}
    return scenario.model_copy(update={"tags": tags})


def _windows(values: np.ndarray, seconds: int) -> np.ndarray:
    return sliding_window_view(values, min(seconds, len(values)))


def _means(values: np.ndarray, seconds: int) -> np.ndarray:
    return _windows(values, seconds).mean(axis=1)
