"""Flow through loss of feed, wear and failing instruments, on the simulator.

python -m benchmarks.flow_trouble [feeder] [feed] [wear] [quiet] [--first-seed N] [--seeds N]
"""

import argparse
import math
from random import Random

import numpy as np

from extruder_gateway.core.actions import CatchWeighed
from extruder_sim.scenario import Scenario
from extruder_sim.simulation import Simulation, run
from testbed.campaign.plants import PLANTS_PER_BLOCK, draw_plant
from testbed.product_line import (
    demo_flow_model,
    holds_true_weight,
    play,
    rms,
    total_error_percent,
    weight_error_percent,
)
from testbed.simulated_line import fault, first_s, has_alarm

HOUR_S = 3600


def show(title, rows):
    print(f"\n{title}: mean, least, most")
    for name in rows[0]:
        values = [row[name] for row in rows]
        print(f"  {name:44}{np.mean(values):8.2f}{min(values):8.2f}{max(values):8.2f}")


def other_plant(seed):
    """Its constants and tags as a scenario, with a haul-off that suits it, and its transducers."""
    plant = draw_plant(*divmod(seed, PLANTS_PER_BLOCK))
    usual = plant.usual.model_dump() | {"seed": seed}
    true = Simulation(plant.usual).step().true
    g_m = 51 if plant.usual.profile == "tube-line-45" else 85
    usual["start"]["line_speed"] = round(true["mass_flow"] / 0.06 / g_m, 1)
    return usual, plant.pressures


def first_catch(scenario):
    """Gives a line with no model its output per revolution."""
    steps = run(Scenario.model_validate(scenario | {"duration_s": 100}))
    grams = sum(step.true["mass_flow"] for step in steps) / 3.6
    return {100: CatchWeighed(grams, 100, 0)}


def instrument_lost(seed, profile="tube-line-45", signal="feeder_throughput"):
    """The screw wears for an hour. Then the instrument fails for another."""
    table = play(
        {
            "profile": profile,
            "seed": seed,
            "duration_s": 2 * HOUR_S,
            "feeder" if signal == "feeder_throughput" else "wall_gauge": {},
            "events": [{"kind": "screw_wear", "size": 4, "ramp_s": HOUR_S}],
            "faults": [fault("bad_status", signal, HOUR_S)],
        }
    )
    error, held = weight_error_percent(table), holds_true_weight(table)
    lost = error[HOUR_S:]
    return {
        "working: RMS after ten minutes, %": rms(error[600:HOUR_S]),
        "working: inside the interval, % of the time": 100 * held[600:HOUR_S].mean(),
        "lost: RMS, %": rms(lost),
        "lost: worst minute's mean, %": lost.groupby(lost.index // 60).mean().abs().max(),
        "lost: worst second, %": lost.abs().max(),
        "lost: every second within 2%, share of runs": lost.abs().max() <= 2,
        "lost: within 2%, % of the time": 100 * (lost.abs() <= 2).mean(),
        "lost: inside the interval, % of the time": 100 * held[HOUR_S:].mean(),
    }


def feeder(seeds):
    for profile, signal in (
        ("tube-line-45", "feeder_throughput"),
        ("pvc-tube-60", "feeder_throughput"),
        ("tube-line-45", "wall_thickness"),
    ):
        show(f"{profile}, {signal}", [instrument_lost(seed, profile, signal) for seed in seeds])


def feed(seeds):
    for share in (0.97, 0.6, 0.25):
        rows = []
        for seed in seeds:
            usual, pressures = other_plant(seed)
            events = [{"kind": "starvation", "at_s": 400, "size": share}]
            scenario = usual | {"duration_s": 1500, "events": events}
            table = play(scenario, first_catch(scenario), pressures=pressures)[100:]
            miss = (table["flow.Mass"].astype(float) - table["true.mass_flow"]).abs()[400:]
            alarm_s = first_s(has_alarm(table, "FeedLost"), 300)
            rows.append(
                {
                    "FeedLost raised, share of plants": math.isfinite(alarm_s),
                    "seconds to FeedLost": alarm_s,
                    "error of the total, %": total_error_percent(table),
                    "flow inside the interval, % of the time": 100
                    * (miss <= table["flow.MassUncertainty"].astype(float)[400:]).mean(),
                }
            )
        show(f"Other plants lose {share:.0%} of their feed", rows)


def wear(seeds):
    for pressures, without in (
        (("head", "p4"), ()),
        (("head",), ()),
        (("head", "p4"), ("outer_diameter",)),
    ):
        rows = []
        for seed in seeds:
            events = [{"kind": "screw_wear", "at_s": 100, "size": 6, "ramp_s": HOUR_S}]
            scenario = {"seed": seed, "duration_s": 4000, "events": events}
            table = play(scenario, model=demo_flow_model(), pressures=pressures, without=without)
            good = table["tube.WeightPerMetre:status"] == 0
            rows.append(
                {
                    "largest error while Good, %": weight_error_percent(table)[good].abs().max(),
                    "inside the interval, % of the time": 100 * holds_true_weight(table).mean(),
                }
            )
        show(f"Wear, with {' and '.join(pressures)}{', no laser' if without else ''}", rows)


def healthy_shift(seed):
    """Two hours of set points and upsets in which the screw is fed and does not wear."""
    usual, pressures = other_plant(seed)
    random, start, changes = Random(f"healthy {seed}"), usual["start"], []
    for at_s in range(600, 2 * HOUR_S, 900):
        speed = random.choice((0, 1, 1, random.uniform(0.5, 1.3), random.uniform(0.5, 1.3)))
        change = {"screw_speed": speed * start["screw_speed"], "at_s": at_s}
        change["line_speed"] = speed * start["line_speed"] * random.choice((1, 1, 0.9, 1.1))
        if start["mandrel_turns"] and random.random() < 0.3:
            change["mandrel_turns"] = round(random.uniform(4.08, 4.46), 2)
        changes.append(change)
    other = random.choice(Scenario(profile=usual["profile"]).line().materials[1:])
    events = [
        {"kind": "cold_start", "at_s": 0},
        {"kind": "screen_clog", "at_s": random.uniform(0, HOUR_S)},
        {"kind": "screen_change", "at_s": random.uniform(HOUR_S, 2 * HOUR_S)},
        {"kind": "material_change", "at_s": random.uniform(0, 2 * HOUR_S), "material": other},
    ]
    keys = {"duration_s": 2 * HOUR_S, "changes": changes, "events": random.sample(events, 2)}
    return usual | keys, pressures


def quiet(seeds):
    rows = []
    for seed in seeds:
        scenario, pressures = healthy_shift(seed)
        modelled = play(scenario, model=demo_flow_model(), pressures=pressures)
        fitted = play(scenario | {"feeder": {}, "wall_gauge": {}}, pressures=pressures)
        blamed = has_alarm(fitted, "InputFailed:feeder_throughput", "InputFailed:wall_thickness")
        reasons = modelled["flow.Reason"].str
        rows.append(
            {
                "FeedLost, s": has_alarm(modelled, "FeedLost").sum(),
                "may be starved, % of the time": 100 * reasons.contains("starved").mean(),
                "second opinion, % of the time": 100 * reasons.contains("weigh a sample").mean(),
                "feeder or gauge blamed, s": blamed.sum(),
            }
        )
    show("Other plants that are fed and do not wear", rows)


def main():
    parts = {part.__name__: part for part in (feeder, feed, wear, quiet)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--first-seed", type=int, default=8201)
    parser.add_argument("--seeds", type=int, default=12)
    arguments = parser.parse_args()
    for name in arguments.parts:
        parts[name](range(arguments.first_seed, arguments.first_seed + arguments.seeds))


if __name__ == "__main__":
    main()
