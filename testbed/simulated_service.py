"""The demo's line, simulated, through the service's own line runner and store, with no OPC UA."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

import yaml

from extruder_gateway.config.gateway import GatewayConfig
from extruder_gateway.control.live_lines import LiveLines
from extruder_gateway.core.frame import Absence, Frame, NoReading, Reading
from extruder_gateway.service.line_runner import LineRunner
from extruder_gateway.service.loaded_config import load_models
from extruder_gateway.service.log_setup import configure_logging
from extruder_gateway.store.store import Store
from extruder_sim.scenario import Scenario
from extruder_sim.signals import FEEDER, SIGNALS, WALL_GAUGE
from extruder_sim.simulation import Simulation

CONFIG = Path(__file__).parents[1] / "config" / "tube-line.yaml"
START = datetime(2026, 1, 1, tzinfo=UTC)
EQUIPPED = {"feeder": {}, "wall_gauge": {}}
"""What a scenario needs to serve `equipped_document`."""
WATCHED = "die_zone"
_BAD = NoReading(Absence.BAD, "the PLC reports BadSensorFailure")


def demo_document() -> dict:
    """The demo's config, fit to be written to any folder."""
    document = yaml.safe_load(CONFIG.read_bytes())
    line = document["lines"]["tube"]
    line["pressure_model"] = str(CONFIG.parent / line["pressure_model"])
    line["flow"]["model"] = str(CONFIG.parent / line["flow"]["model"])
    return document


def equipped_document() -> dict:
    """The demo's config with a feeder, a wall gauge, a watched tag, a low limit and US units."""
    document = demo_document() | {"units": "us"}
    line = document["lines"]["tube"]
    for name, top in ((FEEDER, 150), (WALL_GAUGE, 5)):
        node = f"nsu=urn:extruder-sim;s={SIGNALS[name].node}"
        line["inputs"][name] = {"node": node, "range": [0, top], "unit": SIGNALS[name].unit}
    line["tube"]["die_to_wall_gauge_m"] = line["tube"]["die_to_laser_m"]
    line["watched"] = {WATCHED: line["inputs"]["melt_temperature"] | {"alarm_high": 228}}
    line["pressures"]["p4"]["alarm_low"] = 20
    return document


class SimulatedService:
    """Every line gets the same readings."""

    def __init__(self, config: GatewayConfig, store: Store, equipped: bool = False) -> None:
        self.config, self.store, self.seconds = config, store, 0
        self.simulation = Simulation(Scenario(seed=7, **EQUIPPED if equipped else {}))
        self._equipped = equipped
        self.live_lines = LiveLines(config, {})
        self.line_runner = LineRunner(self.live_lines, store, self)
        self.line_runner.configure(config, load_models(config).settings, START)
        self._readings: dict[str, Reading] = {}

    @property
    def now(self) -> datetime:
        return START + timedelta(seconds=self.seconds)

    def frame(self, line: str, now_s: float) -> Frame:
        return Frame(now_s, self._readings)

    def simulated(self, line: str) -> bool:
        return True

    async def step(self) -> None:
        readings = self.simulation.step().readings
        self._readings = {name: _BAD if r is None else float(r) for name, r in readings.items()}
        if self._equipped:
            self._readings[WATCHED] = self._readings["melt_temperature"]
        await self.line_runner.step(self.seconds, self.now)
        self.seconds += 1


@asynccontextmanager
async def simulated_service(
    folder: str, lines: int, equipped: bool = False, **history: float
) -> AsyncIterator[SimulatedService]:
    configure_logging(logging.ERROR)
    document = equipped_document() if equipped else demo_document()
    document["lines"] = {f"line{n}": document["lines"]["tube"] for n in range(lines)}
    document |= {"state_dir": folder, "history": history}
    config = GatewayConfig.model_validate(document, context={"folder": CONFIG.parent})
    async with Store(config.state_dir, config.history) as store:
        yield SimulatedService(config, store, equipped)
