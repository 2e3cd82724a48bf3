"""Simulated: how soon each fault is named, how good the estimate is, and what upsets do.

python -m benchmarks.fallback [FIRST_SEED]
"""

import math
import sys
from dataclasses import replace

import numpy as np
from joblib import Parallel, delayed

from benchmarks.simulated_line import (
    example_settings,
    fault,
    first_s,
    relative_error,
    trained_model,
    unalarmed_s,
    watch,
)
from extruder_gateway.core.values import Health, Source

SEEDS = 3
FAULT_AT_S = 500
REPLACED = ("bad_status", "open_loop", "over_range", "dead_bridge", "ruptured_diaphragm", "frozen")
# How long each is watched. The drifts reach their full size in two hours.
REPORTED = {
    "shunt_left_on": 700,
    "spikes": 1200,
    "plugged_port": 1800,
    "fill_loss": 1800,
    "zero_drift": 8400,
    "gain_drift": 8400,
}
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


def report_delay(settings, kind, pressure, seed):
    faults = [fault(kind, pressure, FAULT_AT_S)]
    table = watch(settings, seed=seed, duration_s=REPORTED[kind], faults=faults)
    return first_s(table[f"{pressure}.Health"] != Health.Normal, FAULT_AT_S)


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


def main(first_seed):
    model = trained_model("tube-line-45", (first_seed + 100, first_seed + 101))
    settings = replace(example_settings(), pressure_model=model)
    seeds, pressures = range(first_seed, first_seed + SEEDS), list(settings.pressures)

    def over_seeds(trial, *arguments):
        return np.array(Parallel(2)(delayed(trial)(settings, *arguments, seed) for seed in seeds))

    print(
        f"SIMULATED. The worst of seeds {list(seeds)}.\n\nSeconds until replaced / RMS error after"
    )
    for kind in REPLACED:
        worst = [over_seeds(replacement, kind, p).max(axis=0) for p in pressures]
        print(
            f"  {kind:20}",
            *(f"{p} {s:3.0f} / {e:.1%}  " for p, (s, e) in zip(pressures, worst, strict=True)),
        )
    print("\nSeconds until reported, at a steady speed")
    for kind in REPORTED:
        print(
            f"  {kind:20}",
            *(f"{p} {over_seeds(report_delay, kind, p).max():5.0f}  " for p in pressures),
        )
    print("\nSeconds of healthy readings replaced and doubted, at 45, 80 and 130 rpm together")
    for upset in UPSETS:
        counts = sum(over_seeds(false_verdicts, upset, rpm).sum(axis=0) for rpm in (45, 80, 130))
        print(f"  {upset:30}", *counts)
    print("\nLargest error through a severe clog: failed before it, and dead from the start")
    for pressure in ("head", "p4"):
        print(
            f"  {pressure:6}",
            *(f"{over_seeds(clog_error, pressure, s).max():.1%}" for s in (600, 0)),
        )
    print("\nSeconds of overpressure with no alarm, of all such seconds")
    for case in OVERPRESSURES:
        print(f"  {case:36}", *over_seeds(missed_overpressure, case).sum(axis=0))


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 9400)
