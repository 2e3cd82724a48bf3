"""Time and memory of `train pressure` with no log, on a month of history at a row a second.

python -m benchmarks.train_history [--days 30] [--keep FOLDER]. The demo's line is simulated.
"""

import argparse
import asyncio
import itertools
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

from benchmarks.train_pressure import measure
from extruder_gateway.config.gateway import GatewayConfig, load_config
from extruder_gateway.config.settings import load_settings
from extruder_gateway.core.cycle import Cycle
from extruder_gateway.core.frame import Frame
from extruder_gateway.store.layout import Packed, RowLayout
from extruder_gateway.store.store import Store
from extruder_gateway.store.wiring import wiring_of
from extruder_gateway.training.replay import MISSING
from extruder_sim.simulation import Simulation
from testbed.simulated_logs import training_scenario
from testbed.simulated_service import START, demo_document

# These are stored over and over, since the cycle would take an hour for a month of its own.
SHIFTS, SHIFT_S = 5, 14_400


def shift(config: GatewayConfig, seed: int) -> list[Packed]:
    cycle = Cycle(load_settings(config, "tube"))
    wiring = wiring_of(config.lines)["tube"]
    layout = RowLayout("tube", list(wiring.signals), cycle.outputs, wiring)
    simulation, rows = Simulation(training_scenario("tube-line-45", seed)), []
    for second in range(SHIFT_S):
        given = simulation.step().readings
        readings = {name: MISSING if r is None else float(r) for name, r in given.items()}
        rows.append(layout.pack(readings, cycle.step(Frame(second, readings)).values, True))
    return rows


async def record(config: GatewayConfig, seconds: int) -> None:
    rows = itertools.cycle([row for seed in range(SHIFTS) for row in shift(config, seed)])
    config.state_dir.mkdir()
    async with Store(config.state_dir, config.history) as store:
        for second in range(seconds):
            store.record_cycle(START + timedelta(seconds=second), [next(rows)])
            if second % 4000 == 0:
                await store.flush()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--days", type=float, default=30)
    parser.add_argument("--keep", type=Path, help="Keep the history here, or use the one there.")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        folder.mkdir(exist_ok=True)
        path, document = folder / "gateway.yaml", demo_document() | {"state_dir": "state"}
        path.write_text(yaml.safe_dump(document, sort_keys=False))
        history = folder / "state" / "history.db"
        if not history.exists():
            asyncio.run(record(load_config(path), round(options.days * 86_400)))
        document["lines"]["tube"]["pressure_model"] = str(Path(scratch, "pressure.json"))
        path.write_text(yaml.safe_dump(document, sort_keys=False))
        measure(f"{options.days:g} days, {history.stat().st_size / 1e6:,.0f} MB of history", path)


if __name__ == "__main__":
    main()
