"""Slows the guessing of a password, however many connections the guesser opens."""

from dataclasses import dataclass

# An HMI opens a few sessions at once, and an operator mistypes.
FREE_ATTEMPTS = 3
FIRST_GAP_S, LONGEST_GAP_S = 0.5, 4.0
# Clients give up on a login after about this long.
LONGEST_WAIT_S = 8.0
FORGET_AFTER_S = 900.0
MOST_NAMES = 10_000


@dataclass(slots=True)
class _Attempts:
    count: int = 0
    next_turn_s: float = 0.0


class LoginBrake:
    """Each attempt counts as a failure until it is forgiven. Nobody is locked out for good."""

    def __init__(self) -> None:
        self._by_name: dict[str, _Attempts] = {}

    def take_turn(self, name: str, now_s: float) -> float | None:
        """How long this attempt must wait, or None if too many are waiting."""
        attempts = self._by_name.pop(name, None)
        if attempts is None or now_s - attempts.next_turn_s > FORGET_AFTER_S:
            attempts = _Attempts(0, now_s)
        self._by_name[name] = attempts
        if len(self._by_name) > MOST_NAMES:
            del self._by_name[next(iter(self._by_name))]
        wait_s = max(attempts.next_turn_s - now_s, 0.0)
        if wait_s > LONGEST_WAIT_S:
            return None
        attempts.count += 1
        if attempts.count >= FREE_ATTEMPTS:
            doublings = min(attempts.count - FREE_ATTEMPTS, 10)
            attempts.next_turn_s = now_s + wait_s + min(FIRST_GAP_S * 2**doublings, LONGEST_GAP_S)
        return wait_s

    def forgive(self, name: str) -> None:
        self._by_name.pop(name, None)
