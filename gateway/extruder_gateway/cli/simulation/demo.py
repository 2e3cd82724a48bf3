"""The simulator and the service in one process, on the bundled config and models."""

import asyncio
import logging
import math
import socket
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import yaml

import extruder_gateway
from extruder_gateway.cli.simulation.demo_controls import demo_controls
from extruder_gateway.cli.simulation.demo_view import show
from extruder_gateway.cli.simulation.head_start import HEAD_START_S, play_head_start
from extruder_gateway.cli.simulation.scenarios import choose
from extruder_gateway.cli.simulation.serving import run_until_stopped
from extruder_gateway.config.gateway import GatewayConfig
from extruder_gateway.config.units import INCH_MM
from extruder_gateway.errors import UserError
from extruder_gateway.service.daemon import Daemon
from extruder_gateway.service.log_setup import configure_logging
from extruder_sim.serving.line import serve_line
from extruder_sim.simulation import Simulation

_HOST = "127.0.0.1"


class Ports(NamedTuple):
    simulator: int
    hmi: int
    web: int


def run_demo(ports: Ports, *, untrained: bool, us_units: bool) -> None:
    _check_free(ports)
    configure_logging(logging.ERROR)
    with TemporaryDirectory(prefix="extruder-demo-") as state_dir:
        config = demo_config(ports, state_dir, untrained=untrained, us_units=us_units)
        run_until_stopped(_run(config, ports), "--simulator-port")


def demo_config(
    ports: Ports, state_dir: str, *, untrained: bool = False, us_units: bool = False
) -> GatewayConfig:
    package = Path(extruder_gateway.__file__).parent
    # An editable install has no bundle, and uses the checkout.
    root = package / "bundled" if (package / "bundled").is_dir() else package.parents[1]
    path = root / "config" / "tube-line.yaml"
    document = yaml.safe_load(path.read_bytes())
    document["lines"]["tube"]["plc"]["endpoint"] = f"opc.tcp://{_HOST}:{ports.simulator}"
    document["server"]["endpoint"] = f"opc.tcp://{_HOST}:{ports.hmi}"
    document["web"]["listen"] = f"{_HOST}:{ports.web}"
    document["state_dir"] = state_dir
    if untrained:
        del document["lines"]["tube"]["pressure_model"]
    if us_units:
        document["units"] = "us"
        for limits in (product["tolerances"] for product in document["products"].values()):
            for size in limits.keys() - {"weight_per_metre"}:
                limits[size] = [round(mm / INCH_MM, 3) for mm in limits[size]]
    return GatewayConfig.model_validate(document, context={"folder": path.parent})


def _check_free(ports: Ports) -> None:
    """The service's own message would point to a config, which a visitor has not got."""
    with ExitStack() as held:
        for name, port in ports._asdict().items():
            try:
                held.enter_context(socket.create_server((_HOST, port)))
            except OSError as error:
                raise UserError(
                    f"Port {port} is in use or not allowed. Is another demo running? "
                    f"Stop it, or choose another port with --{name}-port."
                ) from error


async def _run(config: GatewayConfig, ports: Ports) -> None:
    simulation = Simulation(choose("demo", None, None, None))
    await play_head_start(config, simulation)
    daemon = Daemon(config, demo_controls(simulation))
    addresses = {
        "Operator page": f"http://{_HOST}:{ports.web}",
        "Point an HMI at": config.server.endpoint,
    }
    async with serve_line(simulation, ports.simulator) as line:
        try:
            async with asyncio.TaskGroup() as group:
                group.create_task(daemon.run())
                await daemon.ready.wait()
                group.create_task(
                    line.tags.follow(
                        lambda live_s: line.values_at(HEAD_START_S + live_s), 1, math.inf
                    )
                )
                await show(daemon.live_lines, line, addresses)
        except* UserError as errors:
            raise errors.exceptions[0] from None
