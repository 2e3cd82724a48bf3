"""Simulated: how soon each fault is named, how good the estimate is, and what upsets do.

python -m benchmarks.fallback [FIRST_SEED]
"""

import sys
from dataclasses import replace

import numpy as np
from joblib import Parallel, delayed

from extruder_gateway.core.values import Health
from testbed.fallback import (
    FAULT_AT_S,
    OVERPRESSURES,
    UPSETS,
    clog_error,
    false_verdicts,
    missed_overpressure,
    replacement,
)
from testbed.simulated_line import (
    example_settings,
    fault,
    first_s,
    trained_model,
    watch,
)

SEEDS = 3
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


def report_delay(settings, kind, pressure, seed):
    faults = [fault(kind, pressure, FAULT_AT_S)]
    table = watch(settings, seed=seed, duration_s=REPORTED[kind], faults=faults)
    return first_s(table[f"{pressure}.Health"] != Health.Normal, FAULT_AT_S)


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
