"""Five simulated lines with long names, each of which can have its own trouble."""

import asyncio
from datetime import UTC, datetime, timedelta

import yaml

from extruder_gateway.core.frame import Absence, Frame, NoReading
from extruder_sim.scenario import Scenario
from extruder_sim.simulation import Simulation
from testbed.site import readings_of, tube_line
from testbed.waiting import running

LINES = [f"north_hall_medical_tubing_line_{number}" for number in range(1, 6)]
PRESSURES = {
    "p1": "zone1_melt_pressure",
    "p2": "zone2_melt_pressure",
    "p3": "zone3_melt_pressure",
    "head": "head",
    "p4": "after_screen_melt_pressure",
}
ZONE1, ZONE2, ZONE3, HEAD, DIE = PRESSURES.values()
BROKEN = NoReading(Absence.BAD, "the PLC reports BadSensorFailure")
NO_PLC = NoReading(Absence.NO_CONNECTION, "the PLC does not answer")


def five_lines():
    """Only the first makes a tube, which keeps the cycle cheap."""
    document = yaml.safe_load(tube_line(untrained=True))
    tube = document["lines"].pop("tube")
    tube["pressures"] = {PRESSURES[name]: each for name, each in tube["pressures"].items()}
    document["products"]["16x1.5"] = document["products"]["16x1.2"] | {
        "tolerances": {"weight_per_metre": [58, 66]}
    }
    for number, name in enumerate(LINES):
        line = {key: tube[key] for key in ("inputs", "pressures")} if number else tube
        plc = {"endpoint": f"opc.tcp://127.0.0.1:{4850 + number}"}
        document["lines"][name] = yaml.safe_load(yaml.safe_dump(line, sort_keys=False)) | {
            "plc": plc
        }
    return yaml.safe_dump(document, sort_keys=False)


class Plant:
    """One simulation feeds every line. `forced` holds, by line, the readings that differ."""

    def __init__(self, rig):
        self.rig = rig
        self.forced = {name: {} for name in LINES}
        self.simulation = Simulation(Scenario(seed=11, duration_s=10**6))
        rig.frame = lambda line, now_s: Frame(now_s, rig.readings | self.forced[line])
        rig.readings = {}

    def disconnect(self, line):
        self.forced[line] = dict.fromkeys(self.rig.readings, NO_PLC)

    async def play(self, seconds, ago=None):
        """Up to the present, or from the time `ago`."""
        self.rig.time = datetime.now(UTC) - (ago or timedelta(seconds=seconds))
        await self.go_on(seconds)

    async def go_on(self, seconds):
        for _ in range(seconds):
            readings = readings_of(self.simulation.step())
            await self.rig.step(**{PRESSURES.get(n, n): value for n, value in readings.items()})

    def running(self, period_s=0.4):
        async def keep_producing():
            while True:
                self.rig.time = datetime.now(UTC)
                await self.go_on(1)
                await asyncio.sleep(period_s)

        return running(keep_producing())

    def act(self, line, action, user="ben", **parameters):
        return self.rig.action_runner.perform(user, line, action, parameters)
