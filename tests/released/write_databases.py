"""Writes this release's databases, once, before it is tagged. The line is simulated.

python -m tests.released.write_databases
"""

import asyncio
import json
import shutil
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from extruder_sim.scenario import Fault, Scenario
from extruder_sim.simulation import Simulation
from testbed.rig import USER, Rig
from testbed.site import readings_of, tube_line
from tests.released.database_contents import FILES, FOLDER, contents


async def write(scratch, target):
    simulation = Simulation(Scenario(seed=11))

    async def opened(time):
        rig = Rig(scratch, tube_line())
        rig.time, rig.is_simulated = time, True
        return await rig.open()

    async def play(seconds, **overrides):
        for _ in range(seconds):
            await rig.step(**readings_of(simulation.step()) | overrides)

    async def perform(action, note="", **parameters):
        await rig.action_runner.perform(USER, "tube", action, parameters, note)

    rig = await opened(datetime(2027, 1, 1, tzinfo=UTC))
    await play(400)
    grams = round(2 * rig.value("tube.WeightPerMetre").value, 1)
    await perform("EnterWeighedLength", "Düse gereinigt", length_m=2, grams=grams + 1)
    await perform("EnterWeighedLength", length_m=2, grams=grams - 1)
    await perform("UndoSample")
    await rig.close()
    # Only the last minute or so is kept, for the sake of the size.
    (rig.config.state_dir / "history.db").unlink()

    rig = await opened(rig.time)
    await play(40)
    simulation.apply(Fault(kind="open_loop", signal="p3"))
    await play(22)
    await perform("Acknowledge", alarm="TransducerFailed:p3")
    await perform("TakeOutOfService", pressure="p1")
    await play(3, p4=230.0)
    target.mkdir(parents=True, exist_ok=True)
    (target / "contents.json").write_text(json.dumps(await contents(rig.store)) + "\n")
    await rig.close()
    for name in FILES:
        shutil.copy(rig.config.state_dir / name, target)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        asyncio.run(write(Path(scratch), FOLDER / version("extruder-gateway")))
