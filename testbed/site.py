"""The operator page on a rig, and a simulated tube line to show on it."""

import asyncio
from contextlib import AsyncExitStack
from datetime import UTC, datetime, timedelta

import yaml

from extruder_gateway.core.frame import Absence, NoReading
from extruder_gateway.web.page import OperatorPage
from extruder_sim.scenario import Scenario
from extruder_sim.simulation import Simulation
from testbed.programs import ROOT
from testbed.rig import PASSWORD, USER
from testbed.waiting import running


class Site:
    def __init__(self, rig, demo_controls=None):
        self.rig = rig
        self.demo_controls = demo_controls
        self.url = rig.config.web.url
        self.client = None
        self._stack = AsyncExitStack()

    async def start(self):
        rig = self.rig
        parts = rig.config, rig.live_lines, rig.action_runner, rig.accounts, rig.store, rig.metrics
        page = await self._stack.enter_async_context(OperatorPage(*parts, self.demo_controls))
        await self._stack.enter_async_context(running(page.run()))
        await asyncio.sleep(0)

    async def stop(self):
        await self._stack.aclose()

    async def sign_in(self, **options):
        credentials = {"user": USER, "password": PASSWORD}
        return await self.client.post("/api/sign-in", json=credentials, **options)

    async def get(self, path, **query):
        response = await self.client.get(path, params=query, raise_for_status=True)
        return await response.json()

    async def act(self, action, note="", headers=None, **parameters):
        entry = {"parameters": parameters, "note": note}
        return await self.client.post(
            f"/api/lines/tube/actions/{action}", json=entry, headers=headers
        )


def tube_line(*, untrained=False):
    """The demo's config as text, with its models or with that of the flow alone."""
    text = (ROOT / "config" / "tube-line.yaml").read_text()
    document = yaml.safe_load(text.replace("../models", str(ROOT / "models")))
    if untrained:
        del document["lines"]["tube"]["pressure_model"]
    return yaml.safe_dump(document | {"state_dir": "state"}, sort_keys=False)


async def produce(rig, seconds, **scenario):
    """Runs the simulator up to the present. The rig then holds its last readings."""
    simulation = Simulation(Scenario.model_validate({"seed": 11, "duration_s": 10**6, **scenario}))
    rig.time = datetime.now(UTC) - timedelta(seconds=seconds)
    for _ in range(seconds):
        await rig.step(**readings_of(simulation.step()))
    return simulation


def readings_of(step):
    bad = NoReading(Absence.BAD, "the PLC reports BadSensorFailure")
    return {name: bad if value is None else value for name, value in step.readings.items()}


def producing(rig, simulation):
    async def keep_producing():
        while True:
            rig.time = datetime.now(UTC)
            await rig.step(**readings_of(simulation.step()))
            await asyncio.sleep(0.5)

    return running(keep_producing())
