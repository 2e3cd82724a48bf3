"""Notices a PLC in STOP, which keeps serving its last values, where there is no heartbeat.

The sign is that on a turning line all signals stand still for longer than their own recent
liveliness makes credible. Coarse or slow signals therefore get longer, and calm ones no verdict.
"""

import math
from collections.abc import Sequence

from extruder_gateway.core.frame import Reading

# The past that we judge by, in steps of about a second, as the bits of an integer.
_WINDOW = 60
_STEP_S = 0.9
_ALL = (1 << _WINDOW) - 1
# Noise goes up and down, which a ramp or a change of setpoint does not.
_MIN_REVERSALS = 3
_MIN_SHARE_OF_STEPS = 0.25
# One alone may be a frozen sensor, which is for the cycle to judge.
_MIN_NOISY_SIGNALS = 2
# Of a stillness this long arising by chance: about once in 30 years of steps.
_CHANCE = 1e-9
# A source that updates in bursts may repeat a whole row, as the Recyplast logs do.
_MIN_PERIODS = 2.5
# One long stillness must not wipe out what we knew.
_LONGEST_GAP = 10


class FreezeWatch:
    def __init__(self, shortest_s: float) -> None:
        self._shortest_s = shortest_s
        self._forget()

    def frozen(
        self, now_s: float, readings: Sequence[Reading], changed_s: float, turning: bool
    ) -> bool:
        """`changed_s` is when any of the readings last changed."""
        if not turning:
            self._forget()
            return False
        if now_s - self._stepped_s >= _STEP_S:
            self._step(now_s, readings)
        still_s = now_s - max(changed_s, self._moved_s - self._step_s)
        frozen = still_s > self._shortest_s and still_s > self._credible_stillness_s()
        self._froze |= frozen
        return frozen

    def _forget(self) -> None:
        self._last: list[float] = []
        self._rising: list[bool] = []
        self._moves: list[int] = []
        self._reversals: list[int] = []
        self._steps = self._gap = 0
        self._stepped_s = self._moved_s = -math.inf
        self._step_s = 1.0
        self._froze = self._froze_before = False

    def _step(self, now_s: float, readings: Sequence[Reading]) -> None:
        numbers = [r if type(r) is float else math.inf for r in readings]
        self._step_s = min(now_s - self._stepped_s, self._shortest_s)
        self._stepped_s = now_s
        self._gap = gap = min(self._gap + 1, _LONGEST_GAP)
        if numbers == self._last:
            return
        # One STOP says nothing of how lively the signals are. Two in a row mean a slower source.
        if self._froze and not self._froze_before:
            gap = 1
        self._froze_before, self._froze = self._froze, False
        if not self._last:
            count = len(numbers)
            self._rising, self._moves, self._reversals = [False] * count, [0] * count, [0] * count
        else:
            rising, moves, reversals = self._rising, self._moves, self._reversals
            for i, (old, new) in enumerate(zip(self._last, numbers, strict=True)):
                moved = new != old
                reversed_ = moved and (new > old) != rising[i]
                rising[i] ^= reversed_
                moves[i] = (moves[i] << gap | moved) & _ALL
                reversals[i] = (reversals[i] << gap | reversed_) & _ALL
            self._steps = min(self._steps + gap, _WINDOW)
        self._last, self._gap, self._moved_s = numbers, 0, now_s

    def _credible_stillness_s(self) -> float:
        # Laplace's rule, so that a short past claims no certainty. Zero is where signals come to
        # rest, as a diameter does with no tube in the gauge.
        shares = [
            (moves.bit_count() + 1) / (self._steps + 2)
            for last, moves, reversals in zip(self._last, self._moves, self._reversals, strict=True)
            if reversals.bit_count() >= _MIN_REVERSALS and last not in (0, math.inf)
        ]
        noisy = [share for share in shares if share >= _MIN_SHARE_OF_STEPS]
        if len(noisy) < _MIN_NOISY_SIGNALS:
            return math.inf
        by_chance = math.log(_CHANCE) / sum(math.log(1 - share) for share in noisy)
        return max(by_chance, _MIN_PERIODS / max(noisy))
