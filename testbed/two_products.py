"""A simulated shift of two products, with a stop and a restart, and its true figures."""

from collections import Counter, defaultdict
from datetime import timedelta
from pathlib import Path

import yaml

from extruder_sim.scenario import Scenario
from extruder_sim.simulation import Simulation, Step
from testbed.rig import USER, Rig
from testbed.simulated_service import START, demo_document
from testbed.site import readings_of

LIGHT = {
    "weight_per_metre": [38, 46],
    "outer_diameter": [15.5, 15.9],
    "wall_thickness": [0.85, 1.1],
}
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
        await rig.action_runner.perform(USER, "tube", action, entry)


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
            await rig.action_runner.perform(USER, "tube", "SelectProduct", {"product": product})
        elif second == RESTART_S:
            await rig.close()
        elif second == RESTART_S + DOWN_S:
            rig = await opened()
        if not RESTART_S <= second < RESTART_S + DOWN_S:
            rig.readings = readings_of(step)
            rig.time = START + timedelta(seconds=second)
            await rig.line_runner.step(second, rig.time)
            if second % 100 == 0:
                await rig.store.flush()
        limits = rig.config.products[product].tolerances.model_dump(exclude_none=True)
        inside = all(low <= (step.true[name] or 0) <= high for name, (low, high) in limits.items())
        metres = step.true["line_speed"] / 60 if step.true["outer_diameter"] else 0
        truth[product].update(kg=step.true["mass_flow"] / 3600, m=metres, inside_m=metres * inside)
    await rig.close()
    return rig, truth
