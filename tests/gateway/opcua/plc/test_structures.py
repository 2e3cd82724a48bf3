"""Elements and members, with the bytes packed by hand as OPC 10000-6 has them."""

import struct
from pathlib import Path

import pytest
import yaml
from asyncua import ua
from asyncua.common.structures104 import new_enum, new_struct, new_struct_field
from asyncua.ua.ua_binary import Primitives
from pydantic import ValidationError

from extruder_gateway.config.gateway import GatewayConfig
from extruder_gateway.config.source import SourceConfig
from extruder_gateway.core.frame import Absence
from extruder_gateway.opcua.plc.diagnosis import diagnose
from extruder_gateway.opcua.plc.discovery.survey import Survey
from testbed.plc import (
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
from testbed.waiting import eventually

Type = ua.VariantType
DICTIONARY = b"""<?xml version="1.0" encoding="utf-8"?>
<opc:TypeDictionary xmlns:opc="http://opcfoundation.org/BinarySchema/" xmlns:tns="urn:test:plc">
  <opc:EnumeratedType Name="Mode" LengthInBits="32"/>
  <opc:StructuredType Name="Zone">
    <opc:Field Name="On" TypeName="opc:Boolean"/>
    <opc:Field Name="Pressure" TypeName="opc:Float"/>
  </opc:StructuredType>
  <opc:StructuredType Name="Choice">
    <opc:Field Name="Switch" TypeName="opc:UInt32"/>
    <opc:Field Name="Text" TypeName="opc:String" SwitchField="Switch" SwitchValue="1"/>
    <opc:Field Name="Count" TypeName="opc:Int16" SwitchField="Switch" SwitchValue="2"/>
  </opc:StructuredType>
  <opc:StructuredType Name="Process">
    <opc:Field Name="SpareSpecified" TypeName="opc:Bit"/>
    <opc:Field Name="Reserved1" TypeName="opc:Bit" Length="31"/>
    <opc:Field Name="Recipe" TypeName="opc:CharArray"/>
    <opc:Field Name="Spare" TypeName="opc:Double" SwitchField="SpareSpecified"/>
    <opc:Field Name="Mode" TypeName="tns:Mode"/>
    <opc:Field Name="Since" TypeName="opc:DateTime"/>
    <opc:Field Name="Either" TypeName="tns:Choice"/>
    <opc:Field Name="NoOfZones" TypeName="opc:Int32"/>
    <opc:Field Name="Zones" TypeName="tns:Zone" LengthField="NoOfZones"/>
    <opc:Field Name="NoOfLevels" TypeName="opc:Int32"/>
    <opc:Field Name="Levels" TypeName="opc:UInt16" LengthField="NoOfLevels"/>
    <opc:Field Name="ScrewSpeed" TypeName="opc:Double"/>
  </opc:StructuredType>
</opc:TypeDictionary>"""


def packed(pressure=120.5, count=7):
    return (
        bytes(4)
        + Primitives.String.pack("tube")
        + struct.pack("<iqIh", 1, 0, 2, count)
        + struct.pack("<i?f?f", 2, True, 90.0, True, pressure)
        + struct.pack("<i2Hd", 2, 11, 22, 80.0)
    )


async def serve_process(plc, described_by="definition"):
    """Gives what sets the tag to a structure of these bytes."""
    server, index, field = plc.server, plc.index, new_struct_field
    mode = await new_enum(server, index, "Mode", ["Off", "Auto"])
    zone, _ = await new_struct(
        server, index, "Zone", [field("On", Type.Boolean), field("Pressure", Type.Float)]
    )
    either = [field("Text", Type.String), field("Count", Type.Int16)]
    choice, _ = await new_struct(server, index, "Choice", either, is_union=True)
    members = [
        field("Recipe", Type.String),
        field("Spare", Type.Double, optional=True),
        field("Mode", mode),
        field("Since", ua.NodeId(ua.ObjectIds.UtcTime)),
        field("Either", choice),
        field("Zones", zone, array=True),
        field("Levels", Type.UInt16, array=True),
        field("ScrewSpeed", Type.Double),
    ]
    kind, [encoding] = await new_struct(server, index, "Process", members)
    if described_by != "definition":
        del server.iserver.aspace[kind.nodeid].attributes[ua.AttributeIds.DataTypeDefinition]
    if described_by == "dictionary":
        dictionary = await server.nodes.opc_binary.add_variable(index, "Types", DICTIONARY)
        entry = await dictionary.add_variable(index, "Process", "Process")
        await encoding.add_reference(entry, ua.ObjectIds.HasDescription)

    def value(body):
        return ua.Variant(ua.ExtensionObject(encoding.nodeid, body), Type.ExtensionObject)

    await plc.add("Process", value(packed()), datatype=kind.nodeid)
    several = ua.Variant([value(packed(bar)).Value for bar in (1, 2)], Type.ExtensionObject)
    await plc.add("Lines", several, datatype=ua.NodeId(ua.ObjectIds.Structure))
    return lambda body: plc.set("Process", value(body))


@pytest.mark.parametrize("described_by", ["definition", "dictionary"])
async def test_members_and_elements_are_read_and_followed(tmp_path, free_port, described_by):
    port = free_port()
    expected = {
        "head": ("Process", {"member": "Zones[1].Pressure"}, 120.5),
        "by_index": ("Process", {"member": "Zones.Pressure", "index": 0}, 90),
        "level": ("Process", {"member": "Levels", "index": 1}, 22),
        "of_union": ("Process", {"member": "Either.Count"}, 7),
        "of_array": ("Lines", {"member": "Zones[1].Pressure", "index": 1}, 2),
        "element": ("Array", {"index": 2}, 3),
        "standard": ("Span", {"member": "High"}, 9),
        "of_matrix": ("Matrix", {"index": 2}, 6),
    }
    pressures = {name: head(node=node(tag), **keys) for name, (tag, keys, _) in expected.items()}
    beat = {"heartbeat": node("Process"), "heartbeat_member": "Either.Count"}
    lines = config(
        tmp_path,
        a=line(port, pressures=pressures),
        b=line(
            port,
            beat,
            product_tag={"node": node("Process"), "member": "Recipe"},
            flow={"model": "flow.json", "pressure": "head"},
        ),
    )
    async with Plc(port, TAGS | {"Array": [1.0, 2.0, 3.0], "Matrix": [[4, 5], [6, 7]]}) as plc:
        await plc.add("Span", ua.Range(1.0, 9.0))
        put = await serve_process(plc, described_by)
        async with reading(lines) as reader:
            for name, (_, _, value) in expected.items():
                await reader.reads(value, name)
            [other] = reader.sources["b"]
            await eventually(lambda: other.product.product() == "tube")
            await put(packed(300))
            await put(packed(121))
            await reader.reads(300)
            assert reader.now() == 121
            assert reader.now(line="b").absence is not Absence.BAD
            await put(packed(count=8))
            await reader.reads(150, line="b")

            for body in (packed() + b"\0", packed()[:-1]):
                await put(body)
                await reader.lacks(Absence.BAD, "does not match")
                await put(packed())
                await reader.reads(120.5)


async def test_check_says_how_to_name_a_part(tmp_path, free_port):
    port = free_port()
    cases = {
        "whole": ("Process", {}, "Name the member with `member`"),
        "array": ("Array", {}, "Name the element with `index`"),
        "beyond": ("Array", {"index": 2}, "has 2 elements, and so no index 2. Count from 0"),
        "scalar": ("Head", {"index": 0}, "holds a number, not an array"),
        "plain": ("Head", {"member": "X"}, 'with no member "X"'),
        "typo": ("Process", {"member": "screwspeed"}, 'Did you mean "ScrewSpeed"?'),
        "absent": ("Process", {"member": "Spare"}, 'has no member "Spare"'),
        "no_index": ("Process", {"member": "Zones.Pressure"}, "Add an `index`"),
        "unit": ("Psi", {"index": 0}, "Set `unit: psi`"),
        "secret": ("Secret", {"member": "X"}, "does not describe"),
    }
    pressures = {name: head(node=node(tag), **keys) for name, (tag, keys, _) in cases.items()}
    async with Plc(port, TAGS | {"Array": [1.0, 2.0]}) as plc:
        await serve_process(plc)
        await plc.add("Psi", [2000.0], "psi")
        secret = ua.ExtensionObject(ua.NodeId(999, 2), bytes(4))
        await plc.add("Secret", secret, datatype=ua.NodeId(ua.ObjectIds.Structure))
        found = await diagnose(config(tmp_path, a=line(port, pressures=pressures)), QUICK)
    problems = {each.subject: each.text for each in found["a"] if each.verdict == "PROBLEM"}
    for name, (_, _, words) in cases.items():
        assert words in problems[name]


async def test_discover_looks_inside_arrays_and_structures(tmp_path, free_port):
    port = free_port()
    survey = Survey(SourceConfig(endpoint=endpoint(port)), tmp_path)
    async with Plc(port, {"MeltPressure": [110.0, 95.0], "Trend": [0.5] * 5000}) as plc:
        await serve_process(plc)
        await plc.server.delete_nodes([plc.server.get_node(ua.NodeId("Lines", plc.index))])
        listing, text = await survey.listing(), await survey.draft(Path("state"))
        draft = GatewayConfig.model_validate(yaml.safe_load(text), context={"folder": tmp_path})
        [found] = (await diagnose(draft, QUICK)).values()
    assert '/Process/Zones[1]/Pressure\t120.5\t\tmember: "Zones[1].Pressure"\n' in listing
    assert listing.count("/Trend[") == 32
    shown = {each.text for each in found if each.verdict == "ok"}
    assert shown >= {"80 rpm", "110 bar", "95 bar", "90 bar", "120.5 bar"}
    assert 'member: "Levels[1]", range: [0, 1000]}  # Process/Levels[1], now 22' in text


@pytest.mark.parametrize(
    "keys", [{"index": -1}, {"index": 1.5}, {"member": ""}, {"member": "a..b"}]
)
def test_a_part_that_cannot_exist_is_refused(tmp_path, keys):
    with pytest.raises(ValidationError, match=next(iter(keys))):
        config(tmp_path, a=line(1, pressures={"head": head(**keys)}))
