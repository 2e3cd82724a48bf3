"""The demo's first minute, played through the service's own cycle and store without waiting."""

from datetime import UTC, datetime, timedelta

from extruder_gateway.config.gateway import GatewayConfig
from extruder_gateway.control.live_lines import LiveLines
from extruder_gateway.core.frame import Frame
from extruder_gateway.service.line_runner import LineRunner
from extruder_gateway.service.loaded_config import load_models
from extruder_gateway.store.store import Store
from extruder_gateway.training.replay import MISSING
from extruder_sim.simulation import Simulation

# It ends a little before the first rehearsal, so that the viewer sees that happen.
HEAD_START_S = 65


class _SimulatedReadings:
    def __init__(self, simulation: Simulation) -> None:
        self._simulation = simulation

    def frame(self, _: str, now_s: float, /) -> Frame:
        readings = self._simulation.step().readings
        return Frame(now_s, {n: MISSING if x is None else x for n, x in readings.items()})

    def simulated(self, _: str, /) -> bool:
        return True


async def play_head_start(config: GatewayConfig, simulation: Simulation) -> None:
    """The service then finds its state and history in `state_dir`, as after a restart."""
    settings = load_models(config).settings
    async with Store(config.state_dir, config.history) as store:
        line_runner = LineRunner(LiveLines(config, {}), store, _SimulatedReadings(simulation))
        began = datetime.now(UTC) - timedelta(seconds=HEAD_START_S)
        line_runner.configure(config, settings, began)
        for second in range(HEAD_START_S):
            await line_runner.step(second, began + timedelta(seconds=second))
        line_runner.save_states(datetime.now(UTC))
