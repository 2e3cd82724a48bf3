"""Notices a PLC in STOP, which keeps serving its last values, where there is no heartbeat.

The sign is that on a turning line all signals stand still for longer than their own recent
liveliness makes credible. Coarse or slow signals therefore get longer, and calm ones no verdict.
"""

import math
from collections import deque
from collections.abc import Sequence
from operator import gt, lt

from extruder_gateway.core.frame import Reading

# The past that we judge by, in steps of about a second.
_WINDOW = 60
_STEP_S = 0.9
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
        # Each integer has a byte of 0 or 1 for each signal, so that one operation serves them all.
        self._rising = 0
        self._moves: deque[int] = deque(maxlen=_WINDOW)
        self._reversals: deque[int] = deque(maxlen=_WINDOW)
        self._gap = 0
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
        if last := self._last:
            up = int.from_bytes(map(gt, numbers, last))
            down = int.from_bytes(map(lt, numbers, last))
            still = [0] * (gap - 1)
            self._moves += [*still, up | down]
            self._reversals += [*still, up & ~self._rising | down & self._rising]
            self._rising = (self._rising | up) & ~down
        self._last, self._gap, self._moved_s = numbers, 0, now_s

    def _credible_stillness_s(self) -> float:
        moves, reversals = (
            sum(past).to_bytes(len(self._last)) for past in (self._moves, self._reversals)
        )
        # Laplace's rule, so that a short past claims no certainty. Zero is where signals come to
        # rest, as a diameter does with no tube in the gauge.
        shares = [
            (moved + 1) / (len(self._moves) + 2)
            for last, moved, turned in zip(self._last, moves, reversals, strict=True)
            if turned >= _MIN_REVERSALS and last not in (0, math.inf)
        ]
        noisy = [share for share in shares if share >= _MIN_SHARE_OF_STEPS]
        if len(noisy) < _MIN_NOISY_SIGNALS:
            return math.inf
        by_chance = math.log(_CHANCE) / sum(math.log(1 - share) for share in noisy)
        return max(by_chance, _MIN_PERIODS / max(noisy))
