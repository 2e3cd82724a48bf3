"""What the rise of other signals says of a pressure that has not followed them."""

import math
from collections.abc import Mapping

from extruder_gateway.core.pressure.guard.proof import Proof
from extruder_gateway.core.pressure.guard.track import Track
from extruder_gateway.core.signals import MOTOR_CURRENT, SCREW_SPEED, PressureSignal

# A witness has risen far by this share, and is followed by a pressure that makes this part of it.
FAR, FOLLOWS = 0.2, 0.6
# A tap that reads under this share of a pressure is far up the barrel, and answers to the feed.
SAME_PATH = 0.7
# The last tap of a barrel shows about three quarters of a rise at the head.
# Behind a blocked die the drop over the screen shrinks, so the die gains more than the head.
BARREL_GAIN, DIE_GAIN = 1.3, 1.15
# A faster screw raises all pressures in proportion, by at least this power of its speed.
SPEED_EXPONENT = 0.27
# Past the screen, a clog takes more than the first share off a pressure. A plugged port creeps up
# by less than the second, and a steady current rises by less than the third.
FELL, CREPT, STEADY = 0.007, 0.1, 0.05
# Before a stiff screw, only a clog that raises the head by this factor shows past the screen.
TELLING_CLOG = 1.35


def implied_bar(
    signal: PressureSignal,
    reading: float | None,
    noted: Mapping[str, float],
    witnesses: Mapping[str, Track],
    signals: Mapping[str, PressureSignal],
    *,
    suspected: bool,
) -> tuple[float, str]:
    """The highest pressure that a witness implies and the reading does not show, and that witness.

    `noted` holds every signal from when this one last proved itself. `reading` is None where
    there is none to vouch for. Once it is `suspected`, no clog excuses it until it has fallen.
    """
    highest, named, own_then = 0.0, "", noted.get(signal.name, 0.0)
    for name, track in witnesses.items():
        now, then, implied = track.now, noted.get(name, 0.0), 0.0
        other = signals.get(name)
        downhill = other is not None and other.after_screen and not signal.after_screen
        if other and downhill and (reading is None or now > (1 + FAR) * reading):
            # Melt flows downhill, unless this tap lies where pressure is still building up.
            by_limits = (other.alarm_high or math.inf) <= (signal.alarm_high or 0.0)
            implied = now if by_limits or own_then >= then else 0.0
        if now > (1 + FAR) * then > 0 and own_then > 0 and name not in (signal.name, SCREW_SPEED):
            in_proportion = own_then * (now / then - 1)
            if other is None:
                rise = least = in_proportion
            elif then < SAME_PATH * own_then and not other.after_screen:
                continue
            else:
                least = min(now - then, in_proportion)
                gain = DIE_GAIN if signal.after_screen else BARREL_GAIN
                by_speed = min(_speed_factor(noted, witnesses), now / then)
                rise = (now - by_speed * then) * (1.0 if other.after_screen else gain)
                rise += (by_speed - 1) * own_then
            if reading is None or (
                reading - own_then < FOLLOWS * least
                and (
                    other is None
                    or suspected
                    or _stood_still(signal, reading, now / then, noted, witnesses)
                )
            ):
                implied = max(implied, own_then + rise)
        if implied > highest:
            highest, named = implied, name
    return highest, named


def _speed_factor(noted: Mapping[str, float], witnesses: Mapping[str, Track]) -> float:
    speed, then = witnesses.get(SCREW_SPEED), noted.get(SCREW_SPEED, 0.0)
    return math.pow(speed.now / then, SPEED_EXPONENT) if speed and speed.now > then > 0 else 1.0


def _stood_still(
    signal: PressureSignal,
    reading: float,
    risen: float,
    noted: Mapping[str, float],
    witnesses: Mapping[str, Track],
) -> bool:
    """Behind a clogging screen a healthy transducer rightly falls, or would but for the load."""
    if not signal.after_screen:
        return True
    current, then = witnesses.get(MOTOR_CURRENT), noted.get(MOTOR_CURRENT, 0.0)
    no_heavier = current is None or current.recent < (1 + STEADY) * then
    return risen > TELLING_CLOG and no_heavier and -FELL < reading / noted[signal.name] - 1 < CREPT


def renewed(
    noted: dict[str, float],
    signal: PressureSignal,
    proof: Proof,
    tracks: Mapping[str, Track],
    *,
    outrun: bool,
) -> dict[str, float]:
    """The readings to hold a pressure against. Only its own movement renews them, never an action.

    `outrun` says that another pressure has left this one behind.
    """
    own, then = tracks.get(signal.name), noted.get(signal.name)
    if own is None or not 0 < own.now < (signal.alarm_high or 0.0):
        return noted
    rose = proof.rose if signal.after_screen else proof.climbs
    if (
        then is None
        # Alive far under what was noted, those notes were of another process.
        or (rose and (not outrun or own.now < FOLLOWS * then))
        # Past the screen, a fall shows as well as a climb that the port is open.
        or (signal.after_screen and own.recent < (1 - FELL) * then)
    ):
        every = {name: track.recent for name, track in tracks.items()}
        return every | {signal.name: min(own.recent, own.now)}
    if proof.rose and MOTOR_CURRENT in noted and MOTOR_CURRENT in tracks:
        # The load also rises while a barrel warms up, so any clear rise answers it.
        answered = tracks[MOTOR_CURRENT].recent * then / own.now
        return noted | {MOTOR_CURRENT: max(noted[MOTOR_CURRENT], answered)}
    return noted
