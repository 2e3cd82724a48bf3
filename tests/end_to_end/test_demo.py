import os
import signal
import socket

import aiohttp
import pytest

from extruder_gateway.cli.simulation.demo import Ports, demo_config
from extruder_gateway.cli.simulation.demo_controls import demo_controls
from extruder_gateway.cli.simulation.head_start import HEAD_START_S
from extruder_gateway.cli.simulation.scenarios import choose
from extruder_gateway.config.settings import load_settings
from extruder_gateway.core.cycle import Cycle
from extruder_gateway.core.frame import Frame
from extruder_gateway.core.values import Source
from extruder_sim.simulation import Simulation
from testbed.programs import run_command
from testbed.waiting import eventually
from tests.end_to_end.processes import STARTUP_S, connected, running


def options(ports):
    return [f"--{name}-port={port}" for name, port in ports._asdict().items()]


class Rehearsal:
    """The demo's plant, config and models, without the clock and the network."""

    def __init__(self, state_dir, **options):
        self.simulation = Simulation(choose("demo", None, None, None))
        config = demo_config(Ports(1, 2, 3), str(state_dir), **options)
        self._cycle = Cycle(load_settings(config, "tube"))

    def play(self, seconds):
        for _ in range(seconds):
            step = self.simulation.step()
            result = self._cycle.step(Frame(step.time_s, step.readings))
            pairs = zip(self._cycle.outputs, result.values, strict=True)
            yield step, {output.name: value.value for output, value in pairs}

    async def press(self, label, then_s):
        await {each.label: each for each in demo_controls(self.simulation)}[label].press()
        return list(self.play(then_s))[-1]


@pytest.mark.parametrize("untrained", [False, True])
def test_the_viewer_sees_learning_then_cover_and_a_failure_within_30_s(tmp_path, untrained):
    played = list(Rehearsal(tmp_path, untrained=untrained).play(240))
    blind = [(step, out) for step, out in played if out["p3.Source"] == Source.Estimated]
    covered_s = next(step.time_s for step, out in played if out["p3.RehearsedError"] is not None)
    assert HEAD_START_S + 5 < covered_s < blind[0][0].time_s - 5 < HEAD_START_S + 20
    assert {out["p3.Network"] is None for _, out in blind} == {untrained}
    assert all(out["flow.Mass"] for _, out in blind)
    assert all(out["p3.Best"] == pytest.approx(step.true["p3"], rel=0.05) for step, out in blind)
    assert {out["Alarms"] for _, out in played} == {"", "TransducerFailed:p3"}
    assert (played[-1][1]["p3.Source"], played[-1][1]["Alarms"]) == (Source.Measured, "")


async def test_the_buttons_do_what_they_say(tmp_path):
    demo = Rehearsal(tmp_path)
    list(demo.play(240))
    step, _ = await demo.press("Slower", 60)
    assert step.true["screw_speed"] == 80
    _, out = await demo.press("Break the head transducer", 15)
    assert out["Alarms"] == "TransducerFailed:head"
    _, out = await demo.press("Repair transducers", 120)
    assert out["Alarms"] == ""
    _, out = await demo.press("Clog the screen", 100)
    assert "HighPressure:head" in out["Alarms"]
    _, out = await demo.press("Clean the screen", 120)
    assert "HighPressure:head" not in out["Alarms"]


async def test_the_demo_serves_hmi_and_page_and_leaves_nothing_behind(tmp_path, free_port):
    ports, output = Ports(free_port(), free_port(), free_port()), tmp_path / "demo.txt"
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    async with running(
        output, "demo", *options(ports), stop=signal.SIGINT, cwd=tmp_path, env=environment
    ):
        async with connected(ports.hmi, "urn:extruder-gateway", "tube.") as hmi:
            await hmi.once("p3.Best", "UncertainSubstituteValue")
        async with aiohttp.request("GET", f"http://127.0.0.1:{ports.web}") as page:
            assert page.status == 200
        await eventually(lambda: "TransducerFailed:p3" in output.read_text(), STARTUP_S)
    text = output.read_text()
    assert f"opc.tcp://127.0.0.1:{ports.hmi}" in text
    assert f"http://127.0.0.1:{ports.web}" in text
    story = ["SIMULATION", "high speed", "Learning the line", "Covered, ±", "Estimate stands in"]
    assert sorted(story, key=text.index) == story
    assert "\x1b" not in text
    assert list(tmp_path.iterdir()) == [output]


def test_a_port_in_use_is_named_with_its_option(free_port):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        ports = Ports(free_port(), free_port(), taken.getsockname()[1])
        done = run_command("demo", *options(ports))
    assert done.returncode == 2
    [message] = done.stderr.splitlines()
    assert f"Port {ports.web}" in message
    assert "--web-port" in message
