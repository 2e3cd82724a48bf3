"""What process events do to the plant."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from extruder_sim.dynamics import progress
from extruder_sim.scenario import Event, EventKind

_DEFAULT_SIZE_AND_RAMP_S = {
    EventKind.SCREEN_CLOG: (3.0, 1800.0),
    EventKind.BLOCKED_DIE: (3.0, 60.0),
    EventKind.STARVATION: (0.25, 0.0),
    EventKind.HOPPER_BRIDGE: (0.95, 0.0),
    EventKind.COLD_START: (15.0, 0.0),
    EventKind.MATERIAL_CHANGE: (0.0, 0.0),
    EventKind.SCREW_WEAR: (4.0, 3600.0),
    EventKind.SCREEN_CHANGE: (0.6, 0.0),
}
_DEFAULT_DURATION_S = {
    EventKind.HOPPER_BRIDGE: 60.0,
    EventKind.COLD_START: 1200.0,
    EventKind.SCREEN_CHANGE: 10.0,
}


@dataclass(slots=True)
class Conditions:
    hopper: str
    """The material being fed."""
    screen_factor: float = 1.0
    die_factor: float = 1.0
    clearance_factor: float = 1.0
    feed: float = 1.0
    chill_k: float = 0.0
    sealed: float = 1.0
    """Share of the outlet's resistance that is left while a slide plate lets melt escape."""


def duration_s(event: Event) -> float:
    return event.duration_s or _DEFAULT_DURATION_S.get(event.kind, math.inf)


def conditions(events: Iterable[Event], time_s: float, material: str) -> Conditions:
    """The joint effect of the events under way. Of two of a kind, the worse one counts."""
    now = Conditions(material)
    for event in events:
        size, ramp_s = _DEFAULT_SIZE_AND_RAMP_S[event.kind]
        size = size if event.size is None else event.size
        elapsed_s = time_s - event.at_s
        grown = progress(elapsed_s, ramp_s if event.ramp_s is None else event.ramp_s)
        match event.kind:
            case EventKind.SCREEN_CLOG:
                # Open area is lost at a steady rate, so resistance accelerates.
                now.screen_factor = max(now.screen_factor, 1 / (1 - grown * (1 - 1 / size)))
            case EventKind.BLOCKED_DIE:
                now.die_factor = max(now.die_factor, size**grown)
            case EventKind.STARVATION | EventKind.HOPPER_BRIDGE:
                now.feed = min(now.feed, 1 - size * grown)
            case EventKind.COLD_START:
                faded = progress(elapsed_s, duration_s(event))
                now.chill_k = max(now.chill_k, size * grown * (1 - faded))
            case EventKind.MATERIAL_CHANGE:
                now.hopper = event.material or material
            case EventKind.SCREW_WEAR:
                now.clearance_factor = max(now.clearance_factor, 1 + (size - 1) * grown)
            case EventKind.SCREEN_CHANGE:
                now.sealed = min(now.sealed, 1 - size * grown)
    return now
