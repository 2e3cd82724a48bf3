"""A report against the simulator's truth, and how long a month's takes. All simulated.

python -m benchmarks.production_report [--seeds 10] [--days 30]
"""

import argparse
import asyncio
import logging
import resource
import subprocess
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import yaml

from benchmarks.simulated_service import START, demo_document
from extruder_gateway.service.log_setup import configure_logging
from extruder_gateway.store.history_schema import HISTORY, layouts_of
from extruder_gateway.store.layout import Packed
from extruder_sim.scenario import Scenario
from extruder_sim.simulation import Simulation, Step
from tests.gateway.cli.exporting import rows_of
from tests.gateway.rig import USER, Rig
from tests.gateway.web.site import readings_of

LIGHT = {
    "weight_per_metre": [38, 46],
    "outer_diameter": [15.5, 15.9],
    "wall_thickness": [0.85, 1.1],
}
SETUPS = {"as trained": {}, "calibrated": {"calibrated": True}, "feeder": {"feeder": True}}
SHIFT_S, CALIBRATION_S, PRODUCT_CHANGE_S, RESTART_S, DOWN_S = 3600, 180, 1800, 2900, 10


def two_products(feeder=False, **keys) -> str:
    document = demo_document() | {"state_dir": "state", **keys}
    document["products"]["light"] = document["products"]["16x1.2"] | {"tolerances": LIGHT}
    document["lines"]["tube"]["flow"]["motor"] = {
        "rated_power_kw": 30,
        "rated_current": 60,
        "rated_screw_speed_rpm": 160,
    }
    if feeder:
        line = document["lines"]["tube"]
        line["inputs"]["feeder_throughput"] = {"node": "ns=2;s=Feeder", "range": [0, 100]}
        del line["flow"]["model"]
    return yaml.safe_dump(document, sort_keys=False)


def shift(seed: int, feeder: bool) -> Simulation:
    """The haul-off runs too fast for a time, the line stops, and a lighter tube follows."""
    usual = Simulation(Scenario()).step().true
    rpm, m_min = round(usual["screw_speed"]), usual["line_speed"]
    changes = [
        {"at_s": 400, "line_speed": 1.25 * m_min},
        {"at_s": 600, "line_speed": m_min},
        {"at_s": 1000, "screw_speed": 0, "line_speed": 0},
        {"at_s": 1300, "screw_speed": rpm, "line_speed": m_min},
        {"at_s": PRODUCT_CHANGE_S + 60, "line_speed": 1.2 * m_min},
    ]
    fault = {"kind": "open_loop", "signal": "p3", "at_s": 2200, "duration_s": 240}
    return Simulation(
        Scenario.model_validate(
            {"seed": seed, "changes": changes, "faults": [fault], "feeder": {} if feeder else None}
        )
    )


async def calibrate(rig: Rig, minute: list[Step]) -> None:
    """As at commissioning: a length by tape, and a timed catch. Both are exact."""
    by_tape = sum(step.true["line_speed"] for step in minute) / 60
    by_encoder = sum(step.readings["line_speed"] for step in minute) / 60
    grams = sum(step.true["mass_flow"] for step in minute) / 3.6
    for action, entry in (
        ("EnterMeasuredLength", {"measured_m": by_tape, "indicated_m": by_encoder}),
        ("EnterTimedCatch", {"grams": grams, "seconds": len(minute)}),
    ):
        await rig.desk.perform(USER, "tube", action, entry)


async def play(
    folder: Path, seed: int, calibrated=False, feeder=False
) -> tuple[Rig, dict[str, Counter]]:
    """The rig, closed, and what was truly made of each product, the restart's seconds included."""

    async def opened() -> Rig:
        rig = Rig(folder, two_products(feeder))
        rig.is_simulated, rig.time = True, START + timedelta(seconds=second)
        return await rig.open()

    simulation, truth, second, product = shift(seed, feeder), defaultdict(Counter), 0, "16x1.2"
    rig, steps = await opened(), []
    for second in range(SHIFT_S):
        steps.append(step := simulation.step())
        if second == CALIBRATION_S and calibrated:
            await calibrate(rig, steps[-61:-1])
        elif second == PRODUCT_CHANGE_S:
            product = "light"
            await rig.desk.perform(USER, "tube", "SelectProduct", {"product": product})
        elif second == RESTART_S:
            await rig.close()
        elif second == RESTART_S + DOWN_S:
            rig = await opened()
        if not RESTART_S <= second < RESTART_S + DOWN_S:
            rig.readings = readings_of(step)
            rig.time = START + timedelta(seconds=second)
            await rig.stepper.step(second, rig.time)
            if second % 100 == 0:
                await rig.store.flush()
        limits = rig.config.products[product].tolerances.model_dump(exclude_none=True)
        inside = all(low <= (step.true[name] or 0) <= high for name, (low, high) in limits.items())
        metres = step.true["line_speed"] / 60 if step.true["outer_diameter"] else 0
        truth[product].update(kg=step.true["mass_flow"] / 3600, m=metres, inside_m=metres * inside)
    await rig.close()
    return rig, truth


def report(config: Path, name: str, *options: str) -> tuple[float, float]:
    """Seconds on the clock and of CPU, for the whole command."""
    command = [sys.executable, "-m", "extruder_gateway", "report", config, *options]
    started_s, before = time.perf_counter(), resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([*command, "--out", config.with_name(name)], check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.perf_counter() - started_s, sum(after[:2]) - sum(before[:2])


def errors(seed: int, **setup: bool) -> Iterator[list[float]]:
    """For each run: of its mass, length and share in tolerance, in percent of the truth."""
    with TemporaryDirectory() as folder:
        rig, truth = asyncio.run(play(Path(folder), seed, **setup))
        report(rig.path, "runs.csv")
        for row in rows_of(Path(folder, "runs.csv")):
            made = truth[row["product"]]
            true = {
                "mass_kg": made["kg"],
                "length_m": made["m"],
                "in_tolerance_percent": 100 * made["inside_m"] / made["m"],
            }
            yield [100 * (float(row[name]) / value - 1) for name, value in true.items()]


async def month(folder: Path, days: float) -> None:
    """The same hour over and over, with its stop, its alarms and its two products."""
    rig, _ = await play(folder, 1)
    with HISTORY.reading(rig.config.state_dir) as connection:
        layouts = layouts_of(connection, None)
        stored = connection.execute("SELECT layout, numbers, marks FROM readings ORDER BY id")
        rows = [Packed(layouts[key], *rest) for key, *rest in stored]
    rig = await Rig(folder, two_products(history={"days": days})).open()
    for hour in range(1, round(24 * days)):
        for second, row in enumerate(rows, hour * SHIFT_S):
            rig.store.record_cycle(START + timedelta(seconds=second), [row])
        await rig.store.flush()
    await rig.close()
    summed = rig.config.state_dir / "production.db"
    print(f"{days:g} days: {summed.name} has {summed.stat().st_size / 1e6:.1f} MB")
    day = f"{START + timedelta(days=1):%Y-%m-%d}"
    for what, *arguments in (
        ("all as HTML", "all.html"),
        ("all as CSV", "all.csv"),
        ("one day as HTML", "day.html", "--from", day, "--to", day),
    ):
        print("  {}: {:.1f} s ({:.1f} s of CPU)".format(what, *report(rig.path, *arguments)))
    aside = summed.rename(summed.with_suffix(".aside"))
    print("  all, not summed up: {:.1f} s ({:.1f} s of CPU)".format(*report(rig.path, "raw.html")))
    aside.rename(summed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--days", type=float, default=30)
    options = parser.parse_args()
    configure_logging(logging.ERROR)
    for name, setup in SETUPS.items() if options.seeds else ():
        found = [run for n in range(options.seeds) for run in errors(101 + n, **setup)]
        print(f"{len(found)} runs, {name}; errors in %:")
        for what, each in zip(("mass", "length", "in tolerance"), np.transpose(found), strict=True):
            within = np.sum(np.abs(each) <= 2)
            print(f"  {what}: {each.min():+.2f} to {each.max():+.2f}, {within} within 2")
    if options.days:
        with TemporaryDirectory() as folder:
            asyncio.run(month(Path(folder), options.days))


if __name__ == "__main__":
    main()
