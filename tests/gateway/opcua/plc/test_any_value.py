"""No value that a PLC can send ends the service, or keeps its state from being saved."""

import asyncio
import random
import sqlite3
import struct
import time
import uuid
from contextlib import closing
from datetime import UTC, datetime

import pytest
from asyncua import Client, ua
from asyncua.server import uaprocessor
from asyncua.ua import ua_binary
from structlog.testing import capture_logs

from extruder_gateway.config.gateway import GatewayConfig
from extruder_gateway.core.frame import Absence
from extruder_gateway.opcua.plc import reader as reader_module
from extruder_gateway.opcua.units import UNECE
from extruder_gateway.service import daemon as daemon_module
from extruder_gateway.service.daemon import Daemon
from extruder_gateway.store.saved_state import STATE_JSON
from testbed.plc import (
    PRODUCTS,
    QUICK,
    TAGS,
    Plc,
    config,
    endpoint,
    head,
    line,
    node,
    reading,
)
from testbed.waiting import eventually, running
from tests.gateway.opcua.plc.test_structures import packed, serve_process

Type = ua.VariantType
KINDS_OF_TAG = ["Rpm", "Melt", "Bar", "Counts", "Element", "Process", "Recipe", "Beat"]
MARK = b"<raw variant>"
STATUSES = [0] * 8 + [0x40000000, 0x40940600, 0x00960000, 0x4000, 0x80000000, 0x80340000]
FLOATS = [0.0, -0.0, 120.0, 400.0, 1e-40, 3e38, -3e38, float("inf"), float("nan")]


class Values:
    """Encoded variants, of every built-in type and of none."""

    def __init__(self, seed, structure_encoding):
        self._random = random.Random(seed)
        self._encodings = [structure_encoding, ua.NodeId(886), ua.NodeId(889), ua.NodeId("x", 9)]

    def each(self):
        for kind in Type:
            yield ua.Variant(self._of(kind), kind)
            if kind is not Type.Null:
                several = [self._of(kind) for _ in range(self._random.choice([0, 2, 4]))]
                yield ua.Variant(several, kind, [2, 2] if len(several) == 4 else None, True)
        for _ in range(12):
            yield Raw(self._bytes() or b"\0")
            yield ua.Variant(self._text())
            yield ua.Variant(self._of(Type.Double))
            yield ua.Variant(self._of(Type.ExtensionObject), Type.ExtensionObject)

    def _bytes(self):
        return self._random.randbytes(self._random.choice([0, 1, 3, 9, 40, 5000]))

    def _text(self):
        raw = self._random.choice([self._bytes().replace(b"\0", b""), b"gr\xfcn", b"\xed\xa0\x80"])
        return raw.decode(errors="surrogateescape")

    def _of(self, kind):
        pick = self._random.choice
        if kind.name.endswith(("Byte", "16", "32", "64")):
            number = getattr(ua_binary.Primitives, kind.name)
            noise = pick([self._random.randbytes(8), b"\xff" * 8])
            return struct.unpack_from(number.format, noise)[0]
        damaged = bytearray(packed(pick(FLOATS)))
        damaged[pick(range(len(damaged)))] = pick(range(256))
        return {
            Type.Null: None,
            Type.Boolean: pick([True, False]),
            Type.Float: pick(FLOATS),
            Type.Double: pick([*FLOATS, 1.7e308, -1.7e308, 5e-324]),
            Type.String: self._text(),
            Type.DateTime: datetime(pick([1601, 2026, 9999]), 1, 1, tzinfo=UTC),
            Type.Guid: uuid.UUID(bytes=self._random.randbytes(16)),
            Type.ByteString: self._bytes(),
            Type.XmlElement: ua.XmlElement(self._text()),
            Type.NodeId: ua.NodeId(self._text(), 3),
            Type.ExpandedNodeId: ua.ExpandedNodeId(7, 0, NamespaceUri=self._text()),
            Type.StatusCode: ua.StatusCode(self._random.getrandbits(32)),
            Type.QualifiedName: ua.QualifiedName(self._text(), 2),
            Type.LocalizedText: ua.LocalizedText(self._text()),
            Type.ExtensionObject: ua.ExtensionObject(
                pick(self._encodings), pick([self._bytes(), bytes(damaged)])
            ),
            Type.DataValue: ua.DataValue(ua.Variant(self._text())),
            Type.Variant: ua.Variant(pick(FLOATS)),
            Type.DiagnosticInfo: ua.DiagnosticInfo(AdditionalInfo=self._text()),
        }[kind]


class Raw(bytes):
    """Goes on the wire in place of a whole variant."""


@pytest.fixture
def _raw_on_the_wire(monkeypatch):
    """The server is given a byte string with a mark, and the mark is cut out as it is sent."""

    def unwrapped(response):
        data = ua_binary.struct_to_binary(response)
        while (at := data.find(MARK)) >= 0:
            # Ahead of the mark stand the variant's type and length, which become noise too.
            (length,) = struct.unpack_from("<i", data, at - 4)
            noise = data[at + len(MARK) : at + length].ljust(length + 5, b"\xa5")
            data = data[: at - 5] + noise + data[at + length :]
        return data

    monkeypatch.setattr(uaprocessor, "struct_to_binary", unwrapped)


def lines(port):
    def signal(tag, top, **keys):
        return {"node": node(tag), "range": [0, top], **keys}

    odd = {
        "inputs": {
            "screw_speed": signal("Rpm", 200),
            "melt_temperature": signal("Melt", 750, unit="°F"),
        },
        "pressures": {
            "head": head(node=node("Bar")),
            "counts": head(node=node("Counts"), raw=[0, 27648]),
            "element": head(node=node("Element"), index=1),
            "member": head(node=node("Process"), member="Zones[1].Pressure"),
        },
        "product_tag": {"node": node("Recipe")},
        "flow": {"model": "flow.json", "pressure": "head", "material": "PP"},
    }
    steady = odd | {"inputs": odd["inputs"] | {"screw_speed": signal("Turning", 200)}}
    return {
        "odd": line(port, **odd),
        "turning": line(port, **steady),
        "beating": line(port, {"heartbeat": node("Beat")}),
        "healthy": line(port),
    }


@pytest.mark.usefixtures("_raw_on_the_wire")
@pytest.mark.parametrize("seed", [8])
async def test_the_service_outlives_every_type_and_any_bytes_in_each_kind_of_tag(
    tmp_path, free_port, monkeypatch, seed
):
    port, hmi = free_port(), endpoint(free_port())
    monkeypatch.setattr(reader_module, "Timing", lambda: QUICK)
    monkeypatch.setattr(daemon_module, "next_due", lambda *_: (time.monotonic() + 0.01, 0))
    document = PRODUCTS | {"server": {"endpoint": hmi}, "lines": lines(port)}
    daemon = Daemon(GatewayConfig.model_validate(document, context={"folder": tmp_path}))
    tags = TAGS | {"Turning": 80.0} | {name: 1.0 for name in KINDS_OF_TAG if name != "Process"}

    async def put(name, variant, status=0):
        if isinstance(variant, Raw):
            variant = ua.Variant(MARK + variant)
        # Past the server's own check that a tag keeps its type.
        slot = plc.server.iserver.aspace[ua.NodeId(name, plc.index)].attributes[
            ua.AttributeIds.Value
        ]
        slot.value = ua.DataValue(variant, ua.StatusCode(status))
        for handle, tell in list(slot.datachange_callbacks.items()):
            await tell(handle, slot.value)

    async def shows(name, expected):
        sample = await client.get_node(f"ns=2;s={name}").read_data_value(False)
        return sample.Value.Value == expected

    with capture_logs() as logs:
        async with Plc(port, tags) as plc, running(daemon.run()):
            await serve_process(plc)
            process = plc.server.read_attribute_value(ua.NodeId("Process", plc.index))
            values, chance = Values(seed, process.Value.Value.TypeId), random.Random(seed)
            await daemon.ready.wait()
            await eventually(lambda: plc.monitored() == 21)
            sessions = plc.sessions
            turns = {name: list(values.each()) for name in KINDS_OF_TAG}
            for each in turns.values():
                chance.shuffle(each)
            for turn in zip(*turns.values(), strict=True):
                for name, variant in zip(turns, turn, strict=True):
                    await put(name, variant, chance.choice(STATUSES))
                await asyncio.sleep(QUICK.publish_s)
                await asyncio.wait_for(daemon.live_lines.next_cycle(), 30)

            for name in KINDS_OF_TAG:
                await put(name, ua.Variant("gr\udcfcn" if name == "Recipe" else 1.0))
            await plc.set("Head", 170.0)
            async with Client(hmi, timeout=30) as client:
                await eventually(lambda: shows("healthy.head.Measured", 170))
                await eventually(lambda: shows("turning.product.Name", r"gr\xfcn"))
            assert plc.sessions == sessions
    assert [entry for entry in logs if entry["log_level"] == "error"] == []
    with closing(sqlite3.connect(tmp_path / "state" / "records.db")) as records:
        saved = [
            STATE_JSON.validate_json(text) for [text] in records.execute("SELECT state FROM states")
        ]
    assert [state.heartbeat for state in saved] == [daemon.metrics.cycles] * 4


async def test_what_the_plc_calls_a_unit_reaches_the_cycle_as_short_plain_text(tmp_path, free_port):
    port = free_port()
    async with Plc(port, {"Speed": 80.0}, before=["urn:gr\udcfcn"]) as plc:
        name = ua.LocalizedText("\udcb0\x1b" * 5000)
        await plc.add("Head", 150.0, ua.EUInformation(UNECE, 1, name))
        async with reading(config(tmp_path, a=line(port))) as reader:
            reason = (await reader.lacks(Absence.BAD, "gives it in")).reason
    assert reason.isprintable()
    assert len(reason) <= 1000


@pytest.mark.usefixtures("_raw_on_the_wire")
@pytest.mark.parametrize("noise", [b"\x0c\xfb\xff\xff\xff", b"\x11\x3f"], ids=["length", "node id"])
async def test_a_value_that_cannot_be_decoded_fails_alone(tmp_path, free_port, noise):
    port = free_port()
    async with (
        Plc(port, TAGS | {"Current": MARK + noise}) as plc,
        reading(config(tmp_path, a=line(port))) as reader,
    ):
        await reader.lacks(Absence.BAD, "BadDecodingError", "motor_current")
        await reader.reads(150)
        await eventually(lambda: plc.monitored() == 2)
        await plc.set("Head", 300.0)
        await plc.set("Head", 151.0)
        await reader.reads(300)
