"""The ways in which a twin may differ from the missed shift."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from testbed.campaign.drawing import WEAR_RAMP_S
from testbed.campaign.plants import FACTORS
from testbed.campaign.shifts import Shift

# One standard deviation of the consistency of the simulator's lots.
_LOT = 0.03
_PLANT_FACTORS = ("screen_resistance", "die_resistance", "consistency", "torque", "channel_depth")
_BARREL_FACTORS = ("barrel_pressure", "head_share")
_SIZED_FAULTS = ("gain_drift", "scaled", "fill_loss", "zero_drift", "offset")
# From no effect to the largest that the campaign draws as a mild upset or a fault.
_FURTHER_EVENTS = {
    "screw_wear": (1, 4),
    "starvation": (0, 0.35),
    "screen_clog": (1, 2.2),
    "blocked_die": (1, 1.3),
}
_GAIN_DRIFT = 0.25
_MANDREL_TURNS = 0.17


class Freedom(NamedTuple):
    name: str
    low: float
    high: float
    missed: float
    """The value that leaves the missed shift as it is."""
    apply: Callable[[dict, float], None]
    """Changes a dumped scenario."""


def own_freedoms(shift: Shift, pressure: str, until_s: int) -> list[Freedom]:
    """The plant or the lot, the upsets that raise pressure, and that transducer's faults."""
    scenario, factors = shift.scenario, shift.scenario.plant
    if shift.trained:
        ranges = {"consistency": [factors.consistency * (1 + by) for by in (-_LOT, _LOT)]}
    else:
        names = _PLANT_FACTORS + (_BARREL_FACTORS if "p3" in shift.plant.pressures else ())
        ranges = {name: FACTORS[name] for name in names}
    freedoms = [
        Freedom(name, *ends, getattr(factors, name), partial(_set_factor, name))
        for name, ends in ranges.items()
    ]
    for index, event in enumerate(scenario.events):
        name = f"{event.kind}@{event.at_s:g}"
        if event.at_s >= until_s:
            continue
        if event.kind in ("screen_clog", "blocked_die"):
            freedoms.append(Freedom(f"{name} pace", 0, 1, 1, partial(_slow, index)))
            if event.ramp_s:
                freedoms.append(Freedom(f"{name} length", 0, 1, 1, partial(_cut_short, index)))
        elif event.kind == "cold_start":
            freedoms.append(Freedom(f"{name} share", 0, 1, 1, partial(_shrink, "events", index)))
    for index, fault in enumerate(scenario.faults):
        if fault.signal == pressure and fault.kind in _SIZED_FAULTS and fault.at_s < until_s:
            name = f"{pressure}:{fault.kind} share"
            freedoms.append(Freedom(name, 0, 1, 1, partial(_shrink, "faults", index)))
    return freedoms


def further_freedoms(shift: Shift, pressure: str, until_s: int) -> list[Freedom]:
    """A twin may have one of these. Each grows with the transducer's fault or the last upset."""
    scenario, freedoms = shift.scenario, []
    faults = [f for f in scenario.faults if f.signal == pressure and f.at_s < until_s]
    upsets = [e for e in scenario.events if e.ramp_s is not None and e.at_s < until_s]
    others = [name for name in ("motor_current", *shift.plant.pressures) if name != pressure]
    for cause in faults[:1] + upsets[-1:]:
        for kind, (none, most) in _FURTHER_EVENTS.items():
            ramp_s = cause.ramp_s or 0
            # A screw may be worn from the start, but it never wears in a moment.
            if kind == "screw_wear" and (cause.at_s or ramp_s):
                ramp_s = WEAR_RAMP_S
            add = partial(_add, "events", {"kind": kind, "at_s": cause.at_s, "ramp_s": ramp_s})
            freedoms.append(Freedom(f"further {kind}@{cause.at_s:g}", none, most, none, add))
    for cause in upsets[-1:]:
        for signal in others:
            drift = {"kind": "gain_drift", "signal": signal, "at_s": cause.at_s}
            add = partial(_add, "faults", drift | {"ramp_s": cause.ramp_s})
            name = f"further {signal}:gain_drift@{cause.at_s:g}"
            freedoms.append(Freedom(name, -_GAIN_DRIFT, _GAIN_DRIFT, 0, add))
    if faults and "mandrel_turns" in shift.plant.inputs:
        name, opening = f"unread mandrel turns@{faults[0].at_s:g}", partial(_open, faults[0].at_s)
        freedoms.append(Freedom(name, 0, _MANDREL_TURNS, 0, opening))
    return freedoms


def _set_factor(name: str, scenario: dict, value: float) -> None:
    scenario["plant"][name] = value


def _shrink(key: str, index: int, scenario: dict, share: float) -> None:
    scenario[key][index]["size"] *= share


def _slow(index: int, scenario: dict, share: float) -> None:
    """The upset ends at the size that it had after this share of its ramp."""
    event = scenario["events"][index]
    if event["kind"] == "screen_clog":
        event["size"] = 1 / (1 - share * (1 - 1 / event["size"]))
    else:
        event["size"] **= share


def _cut_short(index: int, scenario: dict, share: float) -> None:
    """The upset grows as fast, but only for this share of the time."""
    event = scenario["events"][index]
    share *= min((scenario["duration_s"] - event["at_s"]) / event["ramp_s"], 1)
    _slow(index, scenario, share)
    event["ramp_s"] *= share


def _add(key: str, episode: dict, scenario: dict, size: float) -> None:
    scenario[key].append(episode | {"size": size})


def _open(at_s: float, scenario: dict, turns: float) -> None:
    """The mandrel opens, and its tag does not show it."""
    moves = [change for change in scenario["changes"] if change["mandrel_turns"] is not None]
    before = [scenario["start"], *(move for move in moves if move["at_s"] <= at_s)][-1]
    opened = {"mandrel_turns": before["mandrel_turns"] + turns}
    for move in moves:
        move["mandrel_turns"] += turns * (move["at_s"] > at_s)
    scenario["changes"].append({"at_s": at_s, **opened})
    if at_s == 0:
        scenario["start"] |= opened
    _add("faults", {"kind": "offset", "signal": "mandrel_turns", "at_s": at_s}, scenario, -turns)
