"""node-opcua, which shares no code with asyncua, as the PLC and the HMI of the real service."""

import asyncio
import json
from contextlib import asynccontextmanager
from pathlib import Path

import pytest
import yaml

from extruder_gateway.config.source import SourceConfig
from extruder_gateway.control.accounts import Accounts
from extruder_gateway.errors import UserError
from extruder_gateway.opcua.certificates import own_identity
from extruder_gateway.opcua.plc.discovery.survey import Survey
from extruder_gateway.opcua.trust import Peer, TrustList, fingerprint
from extruder_sim.scenario import Scenario
from extruder_sim.simulation import run
from testbed.programs import ROOT, missing, require, run_command
from testbed.rig import PASSWORD, USER
from testbed.waiting import eventually
from tests.end_to_end.processes import STARTUP_S, running

HERE = Path(__file__).parent
ANSWER = b"answer "
ALARM = "AlarmConditionType"


class NodeError(Exception):
    pass


@asynccontextmanager
async def script(name):
    """Gives a function that calls the script's own."""
    if not (HERE / "node_modules").is_dir():
        missing("node-opcua is not installed: run `npm ci` in tests/node_opcua")
    pipe = asyncio.subprocess.PIPE
    node = await asyncio.create_subprocess_exec(
        require("node"), HERE / name, stdin=pipe, stdout=pipe, limit=2**20
    )
    turn = asyncio.Lock()

    async def call(*arguments):
        async with turn:
            node.stdin.write(json.dumps(arguments).encode() + b"\n")
            while not (line := await node.stdout.readline()).startswith(ANSWER):
                assert line, f"{name} ended"
                print(line.decode(), end="")
        answer = json.loads(line.removeprefix(ANSWER))
        if "error" in answer:
            raise NodeError(answer["error"])
        return answer["result"]

    try:
        yield call
    finally:
        node.kill()
        await node.wait()


def write_config(folder, plc_port, endpoint):
    line = yaml.safe_load((ROOT / "config/tube-line.yaml").read_text())["lines"]["tube"]
    for name, signal in (line["inputs"] | line["pressures"]).items():
        signal["node"] = f"nsu=urn:node-plc;s={name}"
    tube = {
        "plc": {"endpoint": f"opc.tcp://127.0.0.1:{plc_port}", "security": "encrypt"},
        "inputs": line["inputs"],
        "pressures": line["pressures"],
        "pressure_model": str(ROOT / "models/demo/pressure.json"),
    }
    server = {"endpoint": endpoint, "security": "trusted"}
    path = folder / "gateway.yaml"
    path.write_text(yaml.safe_dump({"server": server, "lines": {"tube": tube}}, sort_keys=False))
    return path


async def test_node_opcua_works_encrypted_as_the_plc_and_as_the_hmi(tmp_path, free_port):
    plc_port, endpoint = free_port(), f"opc.tcp://127.0.0.1:{free_port()}"
    config, state = write_config(tmp_path, plc_port, endpoint), tmp_path / "state"
    ours = own_identity(state).certificate_der.hex()
    Accounts(state).add(USER, PASSWORD)
    plant = run(Scenario.model_validate({"duration_s": 3600}))
    steady, overrides = next(plant), {}

    async def drive(plc):
        for step in plant:
            await plc("set", step.readings | overrides)
            await asyncio.sleep(1)

    async def shows(name, status, value=None):
        async def seen():
            found = await hmi("latest", name)
            return found and found[1] == status and value in (None, found[0]) and found

        return (await eventually(seen, STARTUP_S))[0]

    async def hears(*event):
        async def heard():
            return list(event) in await hmi("events")

        await eventually(heard)

    async with script("plc.js") as plc, script("hmi.js") as hmi, asyncio.TaskGroup() as group:
        theirs, _ = await asyncio.gather(
            plc("start", plc_port, str(tmp_path / "plc"), ours, list(steady.readings)),
            hmi("prepare", str(tmp_path / "hmi"), ours),
        )
        TrustList(state, Peer.PLC).trust(bytes.fromhex(theirs))
        driving = group.create_task(drive(plc))
        async with running(log := tmp_path / "gateway.log", "run", config):
            await eventually(lambda: "server_listening" in log.read_text(), STARTUP_S)
            with pytest.raises(NodeError, match="BadCertificateUntrusted"):
                await hmi("connect", endpoint, USER, PASSWORD)
            (rejected,) = TrustList(state, Peer.HMI).entries()
            trust = ("certificates", "trust", config, fingerprint(rejected.der))
            assert (await asyncio.to_thread(run_command, *trust)).returncode == 0
            await hmi("connect", endpoint, USER, PASSWORD)

            await hmi("watch", ["State", "Alarms", "p3.Best", "p2.Health"])
            assert await hmi("scale", "p3.Best") == [True, 0, 1400]
            await shows("State", "Good", 2)
            assert await shows("p3.Best", "Good") == pytest.approx(steady.true["p3"], rel=0.1)

            overrides["p3"] = None
            estimate = await shows("p3.Best", "UncertainSubstituteValue")
            assert estimate == pytest.approx(steady.true["p3"], rel=0.2)

            # The estimate may take over a cycle or two before the alarm is raised.
            await eventually(lambda: "TransducerFailed:p3" in log.read_text(), STARTUP_S)
            assert await hmi("joinAlarms") == "Good"
            await hears("RefreshEndEventType", None, None, None, None)
            events = await hmi("events")
            refreshed = events[[event[0] for event in events].index("RefreshStartEventType") :]
            assert [ALARM, "TransducerFailed:p3", True, False, False] in refreshed
            overrides["head"] = 300.0
            await hears(ALARM, "HighPressure:head", True, False, False)
            assert await hmi("acknowledge", "HighPressure:head", "Seen") == "Good"
            await hears(ALARM, "HighPressure:head", True, True, False)

            status, message = await hmi("call", "TakeOutOfService", "p2")
            assert status == "Good"
            assert "p2" in message
            await shows("p2.Health", "Good", 2)

            pages = await hmi("history", "p3.Best", 3)
            assert len(pages) > 1
            statuses = {status for page in pages for _, status in page}
            assert {"Good", "UncertainSubstituteValue"} <= statuses
            await hmi("disconnect")
        driving.cancel()


async def test_a_plc_that_does_not_trust_us_yet_is_named_as_such(tmp_path, free_port):
    port, another = free_port(), own_identity(tmp_path / "another").certificate_der.hex()
    source = SourceConfig(endpoint=f"opc.tcp://127.0.0.1:{port}")
    async with script("plc.js") as plc:
        theirs = bytes.fromhex(await plc("start", port, str(tmp_path / "plc"), another, []))
        with pytest.raises(UserError, match=r"refuses our certificate.*own/certificate\.der"):
            await Survey(source, tmp_path / "state", fingerprint(theirs)).listing()
