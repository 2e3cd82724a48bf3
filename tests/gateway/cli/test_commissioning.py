"""`discover`, `check` and `certificates`, as a user runs them."""

import asyncio
import re

import pytest
import yaml
from asyncua import ua
from asyncua.common.ua_utils import get_node_subtypes
from cryptography.hazmat.primitives.serialization import Encoding
from typer.testing import CliRunner

from extruder_gateway.cli.commands import app
from extruder_gateway.config.gateway import load_config
from extruder_gateway.errors import UserError
from extruder_gateway.opcua.certificates import own_identity
from extruder_gateway.opcua.plc import diagnosis, failures
from extruder_gateway.opcua.trust import Peer, TrustList, fingerprint
from extruder_gateway.opcua.units import engineering_units
from testbed.plc import ENCRYPTED, QUICK, TAGS, Plc, endpoint, head, line, node
from testbed.programs import run_command
from tests.gateway.opcua.plc.test_security import SECRET, Users

NODE_SETS = [
    "Di",
    "Machinery",
    "PlasticsRubber.GeneralTypes",
    "PlasticsRubber.Extrusion_v2.GeneralTypes",
    "PlasticsRubber.Extrusion_v2.Extruder",
    "PlasticsRubber.Extrusion_v2.HaulOff",
]


@pytest.fixture(autouse=True)
def _logging_left_alone(monkeypatch):
    monkeypatch.setattr(failures, "silence_logs", lambda: None)


async def command(*arguments):
    """Whether it succeeded, and all that it said. In this process, which is quicker."""
    result = await asyncio.to_thread(CliRunner().invoke, app, list(map(str, arguments)))
    assert result.exception is None or isinstance(result.exception, UserError), result.output
    return result.exception is None, f"{result.output}{result.exception or ''}"


def saved(folder, **lines):
    path = folder / "line.yaml"
    path.write_text(yaml.safe_dump({"lines": lines}))
    return path


async def build_opc_40084_line(plc, shared):
    types = {}
    for name in NODE_SETS:
        path = shared / "opc40084" / f"Opc.Ua.{name}.NodeSet2.xml"
        await plc.server.import_xml(path, strict_mode=False)
    for kind in await get_node_subtypes(plc.server.nodes.base_object_type):
        types[(await kind.read_browse_name()).Name] = kind.nodeid

    async def child(parent, name):
        found = await parent.get_children_descriptions()
        return plc.server.get_node(next(c.NodeId for c in found if c.BrowseName.Name == name))

    async def measure(parameter, value, unit, top):
        actual = await child(parameter, "ActualValue")
        await actual.write_value(value)
        await (await child(actual, "EngineeringUnits")).write_value(engineering_units(unit))
        await (await child(actual, "EURange")).write_value(ua.Range(0.0, top))

    async def add(parent, name, kind):
        return await parent.add_object(plc.index, name, types[kind])

    machines = await child(plc.server.nodes.objects, "Machines")
    extruder = await add(machines, "EX-45", "Extruder_InterfaceType")
    await measure(await child(await child(extruder, "MainDrive"), "Speed"), 80.0, "rpm", 200.0)
    for zones, name, reading in (
        ("MeltPressureZones", "MeltPressureZone_001", (2200.0, "psi", 10000.0)),
        ("MeltPressureZones", "MeltPressureZone_002", (110.0, "bar", 500.0)),
        ("MeltTemperatureZones", "MeltTemperatureZone_001", (215.0, "°C", 400.0)),
        ("VacuumZones", "VacuumZone_001", (0.2, "bar", 1.0)),
    ):
        await measure(
            await add(await child(extruder, zones), name, "MeasuringDeviceType"), *reading
        )
    haul_off = await add(machines, "HO-2", "HaulOff_InterfaceType")
    drive = await add(await child(haul_off, "Drives"), "Drive_001", "DriveType")
    await measure(await child(drive, "Speed"), 9.6, "m/min", 40.0)


async def test_a_draft_from_an_opc_40084_server_passes_check(tmp_path, free_port, shared):
    port, draft = free_port(), tmp_path / "draft.yaml"
    async with Plc(port, {}) as plc:
        await build_opc_40084_line(plc, shared)
        discovered = await asyncio.to_thread(run_command, "discover", endpoint(port))
        assert discovered.returncode == 0, discovered.stderr
        draft.write_text(discovered.stdout, encoding="utf-8")
        checked = await asyncio.to_thread(run_command, "check", draft)
    assert (checked.returncode, checked.stderr) == (0, ""), checked.stdout
    [found] = load_config(draft).lines.values()
    assert list(found.inputs) == ["screw_speed", "melt_temperature", "line_speed"]
    ranges = [(pressure.unit, pressure.range) for pressure in found.pressures.values()]
    assert ranges == [("psi", (0, 10000)), ("bar", (0, 500))]
    for shown in ("80 rpm", "215 °C", "9.6 m/min", "151.68 bar (the tag holds 2200 psi)"):
        assert shown in checked.stdout


async def test_check_names_each_problem_and_its_remedy(tmp_path, free_port, monkeypatch):
    monkeypatch.setattr(diagnosis, "Timing", lambda: QUICK)
    port = free_port()
    pressures = {
        "head": head(node="ns=2;s=Head"),
        "typo": head(node=node("Haed")),
        "psi": head(node=node("Psi")),
        "counts": head(node=node("Counts")),
        "virtual": head(node=None),
    }
    (tmp_path / "damaged.json").write_text("{")
    stalled = {"heartbeat": node("Speed"), "heartbeat_timeout_s": 0.1}
    path = saved(
        tmp_path,
        a=line(port, stalled, pressures=pressures, pressure_model="damaged.json"),
        b=line(free_port()),
        c=line(port, pressure_model="later.json"),
    )
    async with Plc(port, TAGS | {"Counts": 13824}) as plc:
        await plc.add("Psi", 2000.0, "psi")
        passed, said = await command("check", path)
        healthy, said_of_one = await command("check", path, "--line", "c")
    assert not passed
    for row in (
        r"ok +head +150 bar",
        rf"note +head .*Write instead: {node('Head')}",
        r"PROBLEM +heartbeat .*STOP",
        r"PROBLEM +typo +the PLC has no tag .*discover --list",
        r"PROBLEM +psi .*Set `unit: psi`",
        r"PROBLEM +counts +13824 bar is impossible.*`raw`",
        r"note +virtual +has no node",
        r"PROBLEM +models .*damaged\.json",
        r"PROBLEM +plc .*nothing listens",
        r"6 problems",
    ):
        assert re.search(row, said), said
    assert healthy
    assert re.search(r"note +pressure model .*does not exist yet", said_of_one)


async def test_a_secured_plc_is_commissioned_with_one_trust_step(tmp_path, free_port):
    port, draft, password = free_port(), tmp_path / "line.yaml", tmp_path / "password"
    password.write_text(SECRET, encoding="utf-8")
    discover = ["discover", endpoint(port), "--out", draft, "--username", "gateway"]
    discover += ["--password-file", password]
    async with Plc(port, policies=[ENCRYPTED], identity=tmp_path / "plc", users=Users()) as plc:
        theirs = fingerprint(plc.certificate)
        assert f"--trust {theirs}" in (await command(*discover))[1]
        assert "another fingerprint" in (await command(*discover, "--trust", "0" * 40))[1]
        assert (await command(*discover, "--trust", theirs.upper()))[0]
        assert "file exists" in (await command(*discover))[1]
        assert "w0rd" not in draft.read_text(encoding="utf-8")
        assert "signed and encrypted" in (await command("check", draft))[1]

        assert (await command("certificates", "remove", draft, theirs))[0]
        assert f"certificates trust CONFIG {theirs}" in (await command("check", draft))[1]
        assert f"rejected  {theirs}" in (await command("certificates", "list", draft))[1]
        assert not (await command("certificates", "trust", draft, theirs[:4]))[0]
        assert (await command("certificates", "trust", draft, theirs[:16]))[0]
        assert (await command("check", draft))[0]
    assert TrustList(tmp_path / "state", Peer.HMI).entries() == []


async def test_a_certificate_file_is_trusted_for_the_side_that_is_named(tmp_path):
    path, file, hmi = (
        saved(tmp_path, a=line(1)),
        tmp_path / "hmi.pem",
        own_identity(tmp_path / "hmi"),
    )
    file.write_bytes(hmi.certificate.public_bytes(Encoding.PEM).replace(b"\n", b"\r\n"))
    assert "--as plc or --as hmi" in (await command("certificates", "trust", path, file))[1]
    assert "not a certificate" in (await command("certificates", "trust", path, path))[1]
    assert (await command("certificates", "trust", path, file, "--as", "hmi"))[0]
    trusted = [TrustList(tmp_path / "state", peer).is_trusted(hmi.certificate_der) for peer in Peer]
    assert trusted == [False, True]


@pytest.mark.parametrize(
    ("plc", "remedy"),
    [
        ({"username": "u", "password": "w0rd"}, "password_file"),
        ({"endpoint": "opc.tcp://u:w0rd@127.0.0.1:1"}, "password_file"),
        ({"password_env": "w0rd"}, "username"),
        ({"user_key": "key.pem"}, "user_certificate"),
    ],
)
async def test_a_misplaced_password_is_refused_and_not_repeated(tmp_path, plc, remedy):
    passed, said = await command("check", saved(tmp_path, a=line(1, plc)))
    assert not passed
    assert remedy in said
    assert "w0rd" not in said


async def test_our_certificate_names_the_configured_address_and_is_renewed_on_request(tmp_path):
    path = saved(tmp_path, a=line(1))
    old = own_identity(tmp_path / "state")
    path.write_text(path.read_text() + "server: {endpoint: 'opc.tcp://127.0.0.2:4841'}\n")
    assert "does not name 127.0.0.2" in (await command("certificates", "list", path))[1]
    old.certificate_path.write_bytes(b"")
    assert re.search("PROBLEM +certificate .* damaged", (await command("check", path))[1])
    assert "127.0.0.2" in (await command("certificates", "renew", path))[1]
    assert "does not name" not in (await command("certificates", "list", path))[1]
