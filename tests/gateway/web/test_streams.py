import asyncio

import aiohttp
import pytest

from extruder_gateway.web import streams


async def next_cycle(site, *sockets):
    """A page may ask just too late for one cycle, so cycles run until all have an answer."""
    for socket in sockets:
        await socket.send_str("next")
    async with site.rig.running(period_s=0.2):
        return await asyncio.gather(*(socket.receive_json() for socket in sockets))


async def test_a_cycle_is_serialised_once_for_all_pages(make_site, monkeypatch):
    encoded, encode = [], streams.encode
    monkeypatch.setattr(streams, "encode", lambda view: encoded.append(view) or encode(view))
    site = await make_site()
    sockets = [await site.client.ws_connect("/api/stream?line=tube") for _ in range(20)]
    messages = await next_cycle(site, *sockets)
    assert len(encoded) == len({message["time"] for message in messages}) < len(sockets)


async def test_nothing_queues_for_a_page_that_does_not_keep_up(make_site):
    site = await make_site()
    socket = await site.client.ws_connect("/api/stream?line=tube")
    await site.rig.step(50, head=100.0)
    site.rig.readings["head"] = 200.0
    (message,) = await next_cycle(site, socket)
    assert message["values"]["head.Best"] == [200.0, "Good"]


async def test_a_page_past_the_limit_is_refused_and_a_silent_one_makes_room(make_site, monkeypatch):
    monkeypatch.setattr(streams, "MAX_OPEN_PAGES", 1)
    monkeypatch.setattr(streams, "SILENCE_S", 5.0)
    site = await make_site()
    silent = await site.client.ws_connect("/api/stream")
    with pytest.raises(aiohttp.WSServerHandshakeError, match="503"):
        await site.client.ws_connect("/api/stream")
    assert (await silent.receive()).type is aiohttp.WSMsgType.CLOSE
    await site.client.ws_connect("/api/stream")


async def test_an_acknowledged_overpressure_stays_above_newer_alarms(make_site):
    site = await make_site(demo_controls=[])
    await site.rig.step(head=400.0)
    await site.act("Acknowledge", alarm="HighPressure:head")
    await site.rig.step(5, p3=65535.0)
    (message,) = await next_cycle(site, await site.client.ws_connect("/api/stream?line=tube"))
    assert [(a["name"], a["acknowledged"], a["may_shelve"]) for a in message["alarms"]] == [
        ("HighPressure:head", True, False),
        ("PressureUnmonitored:p3", False, False),
        ("TransducerFailed:p3", False, True),
    ]


async def test_an_impossible_input_is_not_shown_as_a_reading(make_site):
    site = await make_site()
    site.rig.readings["motor_current"] = 65535.0
    (message,) = await next_cycle(site, await site.client.ws_connect("/api/stream?line=tube"))
    assert message["values"]["motor_current"] == [None, "BadSensorFailure"]
