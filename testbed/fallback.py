"""Simulated faults and upsets, and what the fallback makes of them."""

import math

from extruder_gateway.core.values import Source
from testbed.simulated_line import (
    fault,
    first_s,
    relative_error,
    unalarmed_s,
    watch,
)

FAULT_AT_S = 500
SEVERE_CLOG = {"kind": "screen_clog", "at_s": 700, "size": 7, "ramp_s": 1000}
UPSETS = {
    "clog": {"events": [SEVERE_CLOG]},
    "blocked die": {"events": [{"kind": "blocked_die", "at_s": 700}]},
    "starvation": {"events": [{"kind": "starvation", "at_s": 700}]},
    "hopper bridge": {"events": [{"kind": "hopper_bridge", "at_s": 700}]},
    "cold start": {"events": [{"kind": "cold_start", "at_s": 0}]},
    "stiffer resin": {"events": [{"kind": "material_change", "at_s": 700, "material": "PP-stiff"}]},
    "screw wear": {"events": [{"kind": "screw_wear", "at_s": 300, "ramp_s": 1200}]},
    "mandrel closed": {"changes": [{"at_s": 700, "mandrel_turns": 4.08}]},
    "mandrel closed, not entered": {
        "changes": [{"at_s": 700, "mandrel_turns": 4.08}],
        "faults": [fault("frozen", "mandrel_turns", 600)],
    },
    "haul-off faster": {"changes": [{"at_s": 700, "line_speed": 10.6}]},
}
BEFORE_SCREEN = ("p1", "p2", "p3", "head")
OVERPRESSURES = {
    "clog, head dead": ("head", "clog", [fault("dead_bridge", "head", 600)]),
    "clog, head plugged": ("head", "clog", [fault("plugged_port", "head", 600)]),
    "clog, head plugged from the start": ("head", "clog", [fault("plugged_port", "head", 0)]),
    "clog, head losing fill": ("head", "clog", [fault("fill_loss", "head", 900)]),
    "clog, all lost": ("head", "clog", [fault("bad_status", p, 600) for p in BEFORE_SCREEN]),
    "blocked die, p4 dead": ("p4", "blocked die", [fault("dead_bridge", "p4", 600)]),
    "climb ending in Bad": ("head", "clog", [fault("bad_status", "head", 1690)]),
}


def replacement(settings, kind, pressure, seed):
    """Seconds until it is replaced, and the estimate's RMS error through two changes of speed."""
    changes = [{"at_s": 700, "screw_speed": 115}, {"at_s": 1000, "screw_speed": 55}]
    faults = [fault(kind, pressure, FAULT_AT_S)]
    table = watch(settings, seed=seed, duration_s=1400, changes=changes, faults=faults)
    delay_s = first_s(table[f"{pressure}.Source"] == Source.Estimated, FAULT_AT_S)
    errors = relative_error(table, pressure)[FAULT_AT_S + min(delay_s, 100) :]
    return delay_s, math.sqrt((errors**2).mean(skipna=False))


def false_verdicts(settings, upset, rpm, seed):
    """Seconds in which a healthy transducer is replaced, and doubted."""
    table = watch(settings, seed=seed, duration_s=2000, start={"screw_speed": rpm}, **UPSETS[upset])
    replaced = table.filter(like=".Source") != Source.Measured
    return int(replaced.sum().sum()), int((table.filter(like=".Health") != 0).sum().sum())


def clog_error(settings, pressure, at_s, seed):
    faults = [fault("bad_status", pressure, at_s)]
    table = watch(settings, seed=seed, duration_s=2000, faults=faults, **UPSETS["clog"])
    return float(relative_error(table, pressure).abs().max(skipna=False))


def missed_overpressure(settings, case, seed):
    pressure, upset, faults = OVERPRESSURES[case]
    table = watch(settings, seed=seed, duration_s=2000, faults=faults, **UPSETS[upset])
    return unalarmed_s(table, pressure, settings.pressures[pressure].alarm_high)
