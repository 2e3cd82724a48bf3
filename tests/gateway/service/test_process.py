import asyncio
import signal
from datetime import UTC, datetime

import psutil
import pytest
import yaml

from extruder_gateway.core.values import Health
from extruder_gateway.store.record_export import audit_table
from extruder_gateway.store.record_reader import Selection
from extruder_sim.scenario import Scenario
from extruder_sim.simulation import Simulation
from testbed.programs import ROOT, run_command
from testbed.rig import CONFIG, Rig
from testbed.waiting import eventually, running
from tests.gateway.service.plant import Plant, shows

READINGS = {"screw_speed": 0.0, "motor_current": 0.0, "p3": 20.0, "head": 15.0}


@pytest.fixture
def plant(tmp_path, free_port):
    return Plant(tmp_path / "gateway.yaml", free_port(), free_port())


async def test_it_runs_under_systemd_reloads_and_stops_cleanly(plant):
    document = yaml.safe_load(CONFIG)
    document["lines"]["tube"]["pressure_model"] = "not-trained-yet.json"
    plant.write_config(document)
    async with plant.serving(READINGS):
        await plant.start()
        await eventually(lambda: len(plant.told("WATCHDOG=1")) >= 2)
        assert plant.logged("no_model_yet")
        loaded = " ".join(part.path for part in psutil.Process(plant.process.pid).memory_maps())
        assert not [name for name in ("/pandas/", "/scipy/", "/aiohttp/") if name in loaded]

        async with plant.hmi() as tags:
            await shows(tags, "p3.Best", 20)
            plant.path.write_text(plant.path.read_text().replace("alarm_high", "alarm_hihg"))
            plant.process.send_signal(signal.SIGHUP)
            await eventually(lambda: plant.told("STATUS=Running the old config"))
            [refusal] = await eventually(lambda: plant.logged("reload_refused"))
            assert "alarm_hihg" in refusal["problem"]
            await plant.set(p3=30.0)
            await shows(tags, "p3.Best", 30)

            document["lines"]["tube"]["pressures"]["p3"]["alarm_high"] = 25
            plant.write_config(document | {"state_dir": "elsewhere"})
            plant.process.send_signal(signal.SIGHUP)
            await shows(tags, "Alarms", "HighPressure:p3")
            assert (len(plant.told("RELOADING=1")), len(plant.told("READY=1"))) == (2, 3)
            assert plant.logged("restart_needed")[0]["sections"] == ["state_dir"]

        plant.write_config(document)
        second = await asyncio.to_thread(run_command, "run", plant.path)
        assert second.returncode == 2
        assert "another gateway is using this state folder" in second.stderr
        assert await plant.stop() == 0
        assert plant.told("STOPPING=1")
        assert plant.logged("stopped")
    _, *audit = audit_table(plant.path.with_name("state"), Selection("tube"))
    assert [row[3:6] for row in audit] == [
        ["RefuseReload", "", ""],
        ["Reload", "", ""],
        ["ChangeSetting", "350.0", "25.0"],
    ]


async def test_a_kill_in_the_middle_of_faults_keeps_levels_health_and_latched_alarms(plant):
    document = yaml.safe_load((ROOT / "config" / "tube-line.yaml").read_bytes())
    line = document["lines"]["tube"]
    line["pressure_model"] = str(ROOT / "models" / "demo" / "pressure.json")
    del document["web"], line["flow"], line["tube"]
    plant.write_config(document)
    simulation = Simulation(Scenario(seed=11))

    def readings():
        # An offset that only a learned level can know of.
        step = simulation.step()
        return step.readings | {"p3": step.readings["p3"] + 15}

    async def produce():
        while True:
            await plant.set(**readings() | faults)
            await asyncio.sleep(0.5)

    faults = {}
    async with plant.serving(readings()):
        rig = await Rig(plant.path.parent, plant.path.read_text()).open()
        for _ in range(600):
            await rig.step(**readings())
        level = rig.value("p3.Estimated").value
        assert abs(level - rig.value("p3.Network").value) > 1
        rig.time = datetime.now(UTC)
        await rig.close()
        async with running(produce()):
            await plant.start()
            async with plant.hmi() as tags:
                await tags.once("p3.Best", "Good")
                faults.update(p3=None, p4=230.0)
                await shows(tags, "Alarms", "HighPressure:p4")
                faults.update(p4=None)
                await shows(tags, "p4.Health", Health.OffSpec)
                before = await tags.once("p3.Best", "UncertainSubstituteValue")
                doubt, _ = await tags.read("p3.Uncertainty")
                fed = len(plant.told("WATCHDOG"))
                await eventually(lambda: len(plant.told("WATCHDOG")) > fed + 1)
            await plant.kill()

            del faults["p3"]
            await plant.start()
            async with plant.hmi() as tags:
                after = await tags.once("p3.Best", "UncertainSubstituteValue")
                assert after == pytest.approx(before, rel=0.02)
                assert (await tags.read("p3.Uncertainty"))[0] < 1.5 * doubt
                assert (await tags.read("p3.Health"))[0] == Health.Failure
                assert "HighPressure:p4" in (await tags.read("Alarms"))[0].split()
            assert await plant.stop(signal.SIGINT) == 0


async def test_a_stop_of_the_plc_outlasts_a_kill_and_the_removal_of_its_heartbeat(plant):
    document = yaml.safe_load(CONFIG)
    plant.write_config(document)
    document["lines"]["tube"]["plc"] |= {"heartbeat": "ns=1;s=beat", "heartbeat_timeout_s": 0.5}
    plant.path.write_text(yaml.safe_dump(document))
    async with plant.serving(READINGS | {"beat": 0.0}):
        await plant.start()
        await eventually(lambda: plant.logged("alarm_raised"))
        fed = len(plant.told("WATCHDOG"))
        await eventually(lambda: len(plant.told("WATCHDOG")) > fed)
        await plant.kill()

        plant.write_config(document)
        await plant.start()
        await eventually(lambda: plant.logged("plc_connected"))
        fed = len(plant.told("WATCHDOG"))
        await eventually(lambda: len(plant.told("WATCHDOG")) > fed + 1)
        async with plant.hmi() as tags:
            assert await tags.read("p3.Best") == (None, "BadNoCommunication")
            assert not plant.logged("alarm_cleared")
            await plant.set(head=16.0)
            await shows(tags, "p3.Best", 20)
