import asyncio
import math
from contextlib import asynccontextmanager

import numpy as np
import pytest
from asyncua import Client, ua

from extruder_sim.scenario import Scenario
from extruder_sim.serving.line import serve_line
from extruder_sim.serving.recording import Recording
from extruder_sim.serving.server import NAMESPACE
from extruder_sim.simulation import Simulation
from testbed.waiting import eventually


class Visitor:
    def __init__(self, client, namespace, controls):
        self.client, self.namespace, self.controls = client, namespace, controls

    def node(self, name):
        return self.client.get_node(ua.NodeId(name, self.namespace))

    async def read(self, name):
        return (await self.node(name).read_data_value(raise_on_bad_status=False)).Value.Value

    async def call(self, method, *arguments):
        await self.controls.call_method(self.node(method).nodeid, *arguments)

    async def sees(self, name, condition):
        async def holds():
            return condition(await self.read(name))

        await eventually(holds)


@asynccontextmanager
async def visiting(port):
    async with (
        serve_line(Simulation(Scenario()), port) as line,
        Client(line.tags.endpoint, timeout=30) as client,
        asyncio.TaskGroup() as group,
    ):
        playing = group.create_task(line.tags.follow(line.values_at, 100, math.inf))
        namespace = await client.get_namespace_index(NAMESPACE)
        yield Visitor(
            client, namespace, await client.nodes.objects.get_child(f"{namespace}:Control")
        )
        playing.cancel()


async def test_a_client_drives_the_line_by_tags_and_by_methods(free_port):
    async with visiting(free_port()) as visitor:
        head = visitor.node("Pressure.Head")
        assert (await (await head.get_child("0:EURange")).read_value()).High == 700
        unit = await (await head.get_child("0:EngineeringUnits")).read_value()
        assert (unit.UnitId, unit.DisplayName.Text) == (4342098, "bar")

        await visitor.node("Control.ScrewSpeed").write_value(100.0)
        await visitor.call("SetLineSpeed", 12)
        await visitor.call("SetMandrelTurns", 4.25)
        await visitor.sees("True.Screw.Speed", lambda rpm: rpm == 100)
        await visitor.sees("True.HaulOff.Speed", lambda speed: speed == 12)
        assert await visitor.read("Mandrel.Turns") == 4.25

        await visitor.call("InjectFault", "p3", "bad_status")
        await visitor.node("Control.Fault.p2").write_value("open_loop")
        await visitor.sees("Pressure.P2", lambda bar: bar == -350)
        with pytest.raises(ua.uaerrors.BadSensorFailure):
            await visitor.node("Pressure.P3").read_value()
        assert await visitor.read("True.Pressure.P3") > 100
        await visitor.call("ClearFault", "p3")
        await visitor.node("Control.Fault.p2").write_value("")
        await visitor.sees("Pressure.P2", lambda bar: bar > 100)
        assert await visitor.read("Pressure.P3") > 100

        await visitor.call("InjectEvent", "screen_clog size=8 ramp_s=0")
        await visitor.sees("Pressure.Head", lambda bar: bar > 260)
        assert await visitor.read("Control.Event") == "screen_clog"
        await visitor.node("Control.Event").write_value("")
        await visitor.sees("Pressure.Head", lambda bar: bar < 200)


async def test_bad_requests_are_refused_with_a_reason_and_change_nothing(free_port):
    async with visiting(free_port()) as visitor:
        for request, reason in [
            (("SetScrewSpeed", 500.0), "0 to 160"),
            (("SetScrewSpeed", math.nan), "finite"),
            (("SetScrewSpeed", [1.0, 2.0]), "single value"),
            (("InjectFault", "p9", "frozen"), "p9"),
            (("InjectFault", "p3", ""), "open_loop"),
            (("InjectEvent", "starvation size=lots"), "size"),
            (("InjectEvent", "material_change material=PE"), "PP-stiff"),
            (("ClearFault", "p9"), "p9"),
            (("ClearEvent", "flood"), "flood"),
        ]:
            with pytest.raises(ua.uaerrors.BadInvalidArgument):
                await visitor.call(*request)
            assert reason in await visitor.read("Control.Refusal")
        with pytest.raises(ua.uaerrors.BadInvalidArgument):
            await visitor.node("Control.ScrewSpeed").write_value(-5.0)
        with pytest.raises(ua.uaerrors.BadNotWritable):
            await visitor.node("Pressure.P3").write_value(0.0)
        assert await visitor.read("Control.ScrewSpeed") == 80
        assert await visitor.read("Control.Event") == ""

        admin = Client(visitor.client.server_url.geturl(), timeout=30)
        admin.set_user("admin")
        admin.set_password("anything")
        with pytest.raises(ua.UaStatusCodeError):
            await admin.connect()


def test_a_recording_has_no_value_in_an_empty_cell_in_a_gap_or_after_its_end():
    time_s = np.array([100.0, 102, 104, 106, 200, 202])
    recording = Recording(time_s, {"p": np.array([1, 2, np.nan, 4, 5, 6])}, start_s=102)
    expected = {0: 2, 1.9: 2, 2: None, 4: 4, 9: 4, 11: None, 97: None, 98: 5, 101: 6, 102: None}
    assert {at_s: recording.values_at(at_s)["p"] for at_s in expected} == expected
