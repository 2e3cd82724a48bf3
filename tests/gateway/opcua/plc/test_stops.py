import asyncio
import time

import pytest

from extruder_gateway.core.frame import Absence, NoReading
from testbed.plc import TAGS, Plc, config, head, line, node, reading
from testbed.waiting import eventually, running

BEATING = {"heartbeat": node("Beat"), "heartbeat_timeout_s": 0.5}


async def freeze(reader, tags=TAGS):
    """The past is played to the watch, which saves waiting through it."""
    source = reader.sources["a"][0]
    await eventually(lambda: all(type(p.reading) is float for p in source.signals.values()))
    start_s = time.monotonic() - 40
    for second in range(30):
        noisy = [value + (second + 1) % 2 for value in tags.values()]
        source.freeze.frozen(start_s + second, noisy, start_s + second, True)
    await reader.lacks(Absence.NO_CONNECTION, "froze together")


async def stays_stopped(reader, signal="head"):
    """From now until the old values have been read, and a little longer."""

    def is_read_again():
        now = reader.now(signal)
        assert isinstance(now, NoReading)
        assert now.absence is Absence.NO_CONNECTION
        return all(type(p.reading) is float for p in reader.sources["a"][0].signals.values())

    await eventually(is_read_again)
    assert "STOP" in (await reader.lacks(Absence.NO_CONNECTION, "STOP", signal)).reason
    assert is_read_again()


@pytest.mark.parametrize("bar", [150.0, 400.0], ids=["calm", "over the limit"])
async def test_a_freeze_outlasts_a_restart_until_a_signal_moves(tmp_path, free_port, bar):
    port, kept, tags = free_port(), {"a": {}}, TAGS | {"Head": bar}
    lines = config(tmp_path, a=line(port))
    async with Plc(port, tags) as plc:
        async with reading(lines) as reader:
            reader.keep_stops_in(kept)
            await freeze(reader, tags)
        async with reading(lines) as reader:
            reader.keep_stops_in(kept)
            await stays_stopped(reader)
            await plc.set("Current", 31.5)
            await reader.reads(bar)
    assert kept == {"a": {}}


async def test_a_freeze_outlasts_reloads_a_reconnection_and_a_bad_tag(tmp_path, free_port):
    port, tags = free_port(), TAGS | {"Die": 90.0}
    async with reading(config(tmp_path, a=line(port))) as reader:
        async with Plc(port, tags):
            await freeze(reader)
            pressures = {"tip": head(unit="psi", range=[0, 9000]), "die": head(node=node("Die"))}
            reader.reconfigure(config(tmp_path, a=line(port, pressures=pressures)))
            await stays_stopped(reader, "die")
        await eventually(lambda: not any(reader.connections.values()))
        async with Plc(port, tags) as plc:
            await stays_stopped(reader, "die")
            current = reader.sources["a"][0].signals["motor_current"]
            await plc.set("Current", 0.0, status=0x80000000)
            await eventually(lambda: isinstance(current.reading, NoReading))
            assert isinstance(reader.now("die"), NoReading)
            await plc.set("Die", 300.0)
            await reader.reads(300, "die")


async def test_a_stalled_heartbeat_is_remembered_until_it_beats(tmp_path, free_port):
    port, kept = free_port(), {"a": {}}

    async def beat():
        for count in range(10_000):
            await plc.set("Beat", count % 2 == 0)
            await asyncio.sleep(0.05)

    async with Plc(port, TAGS | {"Beat": False}) as plc:
        async with reading(config(tmp_path, a=line(port, BEATING))) as reader:
            reader.keep_stops_in(kept)
            await reader.lacks(Absence.NO_CONNECTION, "heartbeat")
        for plc_keys in ({}, {"heartbeat": node("Misspelt")}, BEATING):
            async with reading(config(tmp_path, a=line(port, plc_keys))) as reader:
                reader.keep_stops_in(kept)
                await stays_stopped(reader)
                if plc_keys is BEATING:
                    async with running(beat()):
                        await reader.reads(150)
