"""When the guard notes the readings that it later holds a pressure against."""

from collections.abc import Mapping

from extruder_gateway.core.pressure.guard.proof import Proof
from extruder_gateway.core.pressure.guard.track import Track
from extruder_gateway.core.pressure.guard.witnesses import FELL, FOLLOWS
from extruder_gateway.core.signals import MOTOR_CURRENT, PressureSignal


def renewed(
    noted: dict[str, float],
    signal: PressureSignal,
    proof: Proof,
    tracks: Mapping[str, Track],
    *,
    outrun: bool,
) -> dict[str, float]:
    """Only the transducer's own movement renews them, so no record of an action can.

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
