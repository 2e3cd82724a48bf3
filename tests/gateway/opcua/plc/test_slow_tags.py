"""Servers in front of other devices: tags that answer late, or only once they are monitored."""

import asyncio
import time
from dataclasses import replace

import pytest
from asyncua import ua
from asyncua.common.utils import ServiceError
from asyncua.server.internal_session import InternalSession

from extruder_gateway.config.source import SourceConfig
from extruder_gateway.core.frame import Absence, NoReading
from extruder_gateway.opcua.plc.diagnosis import diagnose
from extruder_gateway.opcua.plc.discovery.survey import Survey
from testbed.plc import (
    QUICK,
    TAGS,
    Plc,
    answer_reads,
    config,
    endpoint,
    head,
    line,
    names_in,
    node,
    reading,
)
from testbed.waiting import eventually, running

Codes = ua.StatusCodes
HASTY = replace(QUICK, quiet_s=0.2, stale_s=1.2)
PATIENT = replace(QUICK, first_value_s=20)


@pytest.mark.parametrize("trouble", ["late", "refused"])
async def test_a_tag_that_is_not_answered_fails_alone_and_returns(
    tmp_path, free_port, monkeypatch, trouble
):
    port, dead = free_port(), set()

    def treat(params, response):
        if dead.isdisjoint(names_in(params)):
            return 0
        if trouble == "refused":
            response.ResponseHeader.ServiceResult = ua.StatusCode(Codes.BadCommunicationError)
        return 60 * (trouble == "late")

    answer_reads(monkeypatch, treat)
    pressures = {"head": head()} | {f"p{n}": head(node=node(f"P{n}")) for n in range(20)}
    tags = TAGS | {f"P{n}": 100.0 for n in range(20)}
    lines = config(tmp_path, a=line(port, pressures=pressures))
    async with Plc(port, tags) as plc, reading(lines, replace(HASTY, slow_answer_s=1.5)) as reader:
        await reader.reads(100, "p0")
        await reader.reads(150)
        sessions = plc.sessions
        dead.add("P0")
        await reader.keeps(150, 1.5)
        await reader.lacks(Absence.BAD, signal="p0")
        assert reader.now("p1") == 100
        dead.clear()
        await reader.reads(100, "p0")
        assert plc.sessions == sessions


async def test_a_dead_device_is_not_read_and_so_cannot_block_the_server(
    tmp_path, free_port, monkeypatch
):
    port, read, blocked = free_port(), InternalSession.read, []

    async def one_request_at_a_time(session, params):
        if session.external and "Current" in names_in(params):
            blocked.append(params)
        return await read(session, params)

    monkeypatch.setattr(InternalSession, "read", one_request_at_a_time)
    timing = replace(QUICK, quiet_s=0.6, remonitor_s=0.5)
    async with Plc(port) as plc:
        await plc.set("Current", None, Codes.BadNotConnected)
        async with reading(config(tmp_path, a=line(port)), timing) as reader:
            await reader.lacks(Absence.BAD, "BadNotConnected", "motor_current")
            assert (reader.now(), blocked) == (150, [])
            [subscription] = plc.subscriptions.values()
            items = subscription.monitored_item_srv
            newest = max(items._monitored_items)
            await eventually(lambda: max(items._monitored_items) > newest)
            await plc.set("Current", 31.0)
            await reader.reads(31, "motor_current")


@pytest.mark.parametrize("give_up_s", [6, 0.8], ids=["answered in the end", "session given up"])
async def test_a_slow_tag_holds_up_a_server_with_one_thread_only_once(
    tmp_path, free_port, monkeypatch, give_up_s
):
    port, read, stalls, is_slow = free_port(), InternalSession.read, [], False

    async def one_request_at_a_time(session, params):
        if is_slow and "Current" in names_in(params):
            stalls.append(params)
            await asyncio.sleep(1.2)
        return await read(session, params)

    monkeypatch.setattr(InternalSession, "read", one_request_at_a_time)
    timing = replace(QUICK, quiet_s=0.5, give_up_s=give_up_s)
    async with Plc(port) as plc, reading(config(tmp_path, a=line(port)), timing) as reader:
        await reader.reads(150)
        is_slow = True
        await eventually(lambda: stalls)
        await asyncio.sleep(1.2)
        await plc.set("Head", 170.0)
        await reader.reads(170)
        await reader.keeps(170, 0.8)
        assert len(stalls) == 1


async def scan_once_monitored(plc, status):
    for name in TAGS:
        await plc.set(name, None, status)
    await eventually(lambda: plc.monitored() >= len(TAGS))
    await asyncio.sleep(0.5)
    for name, value in TAGS.items():
        await plc.set(name, value)
    await asyncio.Event().wait()


@pytest.mark.parametrize("status", [Codes.Bad, Codes.BadNodeIdUnknown])
async def test_tags_that_come_once_they_are_monitored_are_awaited(tmp_path, free_port, status):
    port, seen = free_port(), set()
    lines = config(tmp_path, a=line(port))
    async with Plc(port) as plc:
        async with running(scan_once_monitored(plc, status)), reading(lines, PATIENT) as reader:
            while isinstance(now := reader.now(), NoReading):
                seen.add(now.absence)
                await asyncio.sleep(0.02)
        async with running(scan_once_monitored(plc, status)):
            found = (await diagnose(lines, PATIENT))["a"]
    assert (now, seen) == (150, {Absence.WAITING})
    assert "PROBLEM" not in [finding.verdict for finding in found]


async def test_discover_waits_for_such_tags_too(tmp_path, free_port):
    port = free_port()
    async with Plc(port, {"HeadPressure": 0.0}) as plc:
        await plc.set("HeadPressure", None, Codes.Bad)
        survey = Survey(SourceConfig(endpoint=endpoint(port)), tmp_path)
        drafting = asyncio.create_task(survey.draft(tmp_path))
        await eventually(plc.monitored)
        await plc.set("HeadPressure", 150.0)
        assert "head:  # HeadPressure, now 150" in await drafting


async def test_a_tag_that_appears_late_has_its_unit_checked_first(tmp_path, free_port):
    port = free_port()
    lines = config(tmp_path, a=line(port))
    async with Plc(port, {"Speed": 80.0}) as plc, reading(lines, PATIENT) as reader:
        await reader.lacks(Absence.WAITING, "no tag")
        await plc.add("Head", 2000.0, "psi")
        await reader.lacks(Absence.BAD, "in psi")


async def test_a_service_level_that_means_no_data_gives_no_readings(tmp_path, free_port):
    port = free_port()
    lines = config(tmp_path, a=line(port), b=line(port, {"ignore_service_level": True}))
    async with Plc(port) as plc, reading(lines) as reader:
        level = plc.server.get_node(ua.ObjectIds.Server_ServiceLevel)
        for number, name in enumerate(["Maintenance", "NoData"]):
            await level.write_value(2, ua.VariantType.Byte)
            await reader.reads(150)
            await level.write_value(number, ua.VariantType.Byte)
            await reader.lacks(Absence.NO_CONNECTION, name)
            await reader.reads(150, line="b")
        assert "ignore_service_level" in (await diagnose(lines, QUICK))["a"][0].text


@pytest.mark.parametrize("period_s", [1.0, 0.1])
async def test_a_clock_bit_that_the_plcs_sampling_misses_is_seen_to_beat(
    tmp_path, free_port, monkeypatch, period_s
):
    port, in_run = free_port(), True

    def treat(params, response):
        if in_run and params.MaxAge == 0 and "Clock" in names_in(params):
            level = time.monotonic() % period_s < period_s / 2
            response.Results[names_in(params).index("Clock")] = ua.DataValue(ua.Variant(level))

    answer_reads(monkeypatch, treat)
    beat = {"heartbeat": node("Clock"), "heartbeat_timeout_s": 1.5}
    lines = config(tmp_path, a=line(port, beat))
    async with Plc(port, TAGS | {"Clock": False}) as plc, reading(lines) as reader:
        await reader.reads(150)
        subscriptions = list(plc.subscriptions)
        await reader.keeps(150, 2)
        assert list(plc.subscriptions) == subscriptions
        in_run = False
        await reader.lacks(Absence.NO_CONNECTION, "heartbeat")


@pytest.mark.parametrize(
    ("sampling_ms", "verdict", "words"),
    [(100, "ok", "grants 100 ms"), (1000, "note", "grants 1000 ms"), (None, "note", "refuses")],
)
async def test_check_shows_the_sampling_that_was_granted(
    tmp_path, free_port, monkeypatch, sampling_ms, verdict, words
):
    port, monitor = free_port(), InternalSession.create_monitored_items

    async def revised(session, params):
        if sampling_ms is None:
            raise ServiceError(Codes.BadTooManyMonitoredItems)
        results = await monitor(session, params)
        for result in results:
            result.RevisedSamplingInterval = sampling_ms
        return results

    monkeypatch.setattr(InternalSession, "create_monitored_items", revised)
    async with Plc(port):
        found = (await diagnose(config(tmp_path, a=line(port)), QUICK))["a"]
    [row] = [finding for finding in found if finding.subject == "sampling"]
    assert row.verdict == verdict
    assert words in row.text
    assert "head" in row.text


@pytest.mark.parametrize("misspelt", [node("Haed"), "nsu=urn:test:pcl;s=Head", "ns=9;s=Head"])
async def test_check_does_not_wait_for_a_misspelt_tag_beside_others(tmp_path, free_port, misspelt):
    port = free_port()
    lines = config(tmp_path, a=line(port, pressures={"head": head(node=misspelt)}))
    async with Plc(port), asyncio.timeout(60):
        found = (await diagnose(lines, replace(QUICK, first_value_s=3600)))["a"]
    assert [finding.subject for finding in found if finding.verdict == "PROBLEM"] == ["head"]
