import asyncio
import json
import signal
import socket
from datetime import UTC, datetime, timedelta

import pytest
from structlog.testing import capture_logs

from extruder_gateway.core.frame import Absence, NoReading
from extruder_gateway.errors import UserError
from extruder_gateway.mqtt import feed
from extruder_gateway.mqtt.backlog import KEPT_CYCLES
from extruder_gateway.mqtt.feed import MqttFeed
from extruder_gateway.store.entries import StorageError
from testbed.broker import subscribed
from testbed.programs import require
from testbed.waiting import eventually, running
from tests.gateway.tls import self_signed


def feeding(rig):
    return running(MqttFeed(rig.config, rig.live_lines, rig.store, rig.metrics).run())


def newest(rig):
    return rig.live_lines.lines["tube"].latest.number


async def received_all(rig, subscriber):
    await eventually(lambda: newest(rig) in subscriber.cycles())
    await eventually(lambda: rig.metrics.broker_backlog == 0)
    return subscriber.cycles()


async def test_each_value_comes_with_its_quality_and_source(fed_rig, broker):
    await broker.start()
    rig = await fed_rig()
    async with subscribed(broker) as plant, feeding(rig):
        await eventually(lambda: rig.metrics.broker_connected)
        await rig.step(
            6, head=181.256, p3=NoReading(Absence.BAD, "the wire is cut"), screw_speed=80.0
        )
        await received_all(rig, plant)
    message = plant.payloads("hall/lines/tube")[-1]
    values = message["values"]
    assert values["head.Best"] == {
        "value": 181.26,
        "quality": "Good",
        "unit": "bar",
        "source": "Measured",
    }
    assert (values["p3.Best"]["value"], values["p3.Best"]["quality"]) == (None, "Bad")
    assert values["p3.Best"]["source"] == "Unavailable"
    assert values["p3.Health"] == {"value": "Failure", "quality": "Good"}
    assert message["inputs"]["screw_speed"] == 80.0
    assert datetime.fromisoformat(message["time"]) == rig.live_lines.lines["tube"].latest.time
    assert {received.qos for received in plant.messages} == {1}


async def test_a_subscriber_gets_every_cycle_across_a_restart_of_the_broker(fed_rig, broker):
    await broker.start()
    rig = await fed_rig()
    async with subscribed(broker) as plant, feeding(rig):
        await rig.step(3, head=180.0)
        before = await received_all(rig, plant)
        await broker.stop()
        await eventually(lambda: rig.metrics.broker_connected is False)
        await rig.step(120)
        assert rig.metrics.broker_backlog == 120
        await broker.start()
        await rig.step(3)
        assert await received_all(rig, plant) == list(range(before[0], before[0] + 126))
    messages = {message["cycle"]: message for message in plant.payloads("/lines/tube")}
    replayed, live = messages[before[0] + 10], messages[newest(rig)]
    assert replayed["late"]
    assert replayed["values"].keys() == live["values"].keys()
    assert replayed["values"]["head.Best"] == live["values"]["head.Best"]
    assert replayed["inputs"] == live["inputs"]


async def test_subscribers_get_time_to_come_back_to_a_broker_that_forgot_them(fed_rig, broker):
    broker.settings = ["allow_anonymous true"]
    await broker.start()
    rig = await fed_rig(resume_after_s=6)
    async with subscribed(broker) as plant, feeding(rig):
        await rig.step()
        (first,) = await received_all(rig, plant)
        await broker.stop()
        await eventually(lambda: rig.metrics.broker_connected is False)
        await rig.step(20)
        await broker.start()
        assert await received_all(rig, plant) == list(range(first, first + 21))


async def test_what_was_missed_is_sent_after_our_own_restart(fed_rig, broker):
    rig = await fed_rig()
    async with feeding(rig):
        await rig.step(5)
    first = newest(rig) - 4
    await rig.step(30)
    await broker.start()
    async with subscribed(broker) as plant, feeding(rig):
        await rig.step()
        assert await received_all(rig, plant) == list(range(first, first + 36))


async def test_a_new_feed_does_not_send_the_whole_history(fed_rig, broker):
    await broker.start()
    rig = await fed_rig()
    await rig.step(10)
    async with subscribed(broker) as plant, feeding(rig):
        await rig.step()
        assert await received_all(rig, plant) == [newest(rig)]


async def test_the_feed_goes_on_when_the_history_cannot_be_read(fed_rig, broker, monkeypatch):
    async def failing(*_):
        raise StorageError("The disk is failing.")

    rig = await fed_rig()
    monkeypatch.setattr(rig.store, "rows_after", failing)
    async with feeding(rig):
        await rig.step(40)
    await broker.start()
    async with subscribed(broker) as plant, feeding(rig):
        for _ in range(KEPT_CYCLES):
            await rig.step()
        cycles = await received_all(rig, plant)
    assert cycles[-KEPT_CYCLES:] == list(range(newest(rig) - KEPT_CYCLES + 1, newest(rig) + 1))


async def test_a_frozen_broker_delays_no_cycle_and_loses_none(fed_rig, broker, monkeypatch):
    await broker.start()
    rig = await fed_rig()
    monkeypatch.setattr(feed, "TIMEOUT_S", 2.0)
    async with subscribed(broker) as plant, feeding(rig):
        await rig.step()
        (first,) = await received_all(rig, plant)
        broker.process.send_signal(signal.SIGSTOP)
        await rig.step(30)
        await eventually(lambda: rig.metrics.broker_connected is False)
        broker.process.send_signal(signal.SIGCONT)
        assert await received_all(rig, plant) == list(range(first, first + 31))


async def test_a_late_subscriber_gets_no_old_value_and_a_status_that_expires(fed_rig, broker):
    await broker.start()
    rig = await fed_rig()
    async with subscribed(broker) as early, feeding(rig):
        await rig.step(2)
        await received_all(rig, early)
        async with subscribed(broker, "late") as late:
            await rig.step()
            assert await received_all(rig, late) == [newest(rig)]
    (retained,) = [message for message in late.messages if message.retain]
    status = json.loads(retained.payload)
    assert retained.topic.value == "hall/status"
    assert status["online"]
    assert datetime.fromisoformat(status["valid_until"]) <= datetime.now(UTC) + timedelta(minutes=1)


async def test_an_orderly_stop_leaves_the_status_offline(fed_rig, broker):
    await broker.start()
    rig = await fed_rig()
    async with subscribed(broker) as plant:
        async with feeding(rig):
            await eventually(lambda: plant.payloads("/status"))
        await eventually(lambda: not plant.payloads("/status")[-1]["online"])


async def test_the_broker_sends_our_will_when_the_connection_dies(fed_rig, broker, monkeypatch):
    await broker.start()
    rig = await fed_rig()
    clients, make_client = [], MqttFeed._client
    monkeypatch.setattr(
        MqttFeed, "_client", lambda f: clients.append(make_client(f)) or clients[-1]
    )
    async with subscribed(broker) as plant, feeding(rig):
        await eventually(lambda: plant.payloads("/status"))
        clients[0]._client.socket().shutdown(socket.SHUT_RDWR)
        await eventually(lambda: len(plant.payloads("/status")) >= 3)
        assert [status["online"] for status in plant.payloads("/status")][:3] == [True, False, True]


@pytest.fixture
async def secured(broker, tmp_path):
    """A broker that wants TLS, a client certificate and a password. Gives our settings for it."""
    server, server_key = self_signed(tmp_path, "broker")
    client, client_key = self_signed(tmp_path, "gateway")
    passwords, password = tmp_path / "passwords", tmp_path / "password.txt"
    password.write_text("open sesame\r\n")
    command = require("mosquitto_passwd"), "-b", "-c", passwords, "gateway", "open sesame"
    await (await asyncio.create_subprocess_exec(*command)).wait()
    broker.settings = [
        f"certfile {server}",
        f"keyfile {server_key}",
        f"cafile {client}",
        "require_certificate true",
        f"password_file {passwords}",
    ]
    await broker.start()
    files = {"ca_file": server, "certificate": client, "key": client_key, "password_file": password}
    return {"username": "gateway"} | {key: str(path) for key, path in files.items()}


async def test_it_logs_in_over_tls(fed_rig, secured):
    rig = await fed_rig(**secured)
    async with feeding(rig):
        await rig.step(3)
        await eventually(lambda: rig.metrics.broker_connected and rig.metrics.broker_backlog == 0)


@pytest.mark.parametrize(
    ("fault", "reason"), [("password", "Not authorized"), ("broker", "certificate verify failed")]
)
async def test_a_refusal_is_logged_with_its_reason(fed_rig, secured, tmp_path, fault, reason):
    if fault == "password":
        (tmp_path / "password.txt").write_text("a wrong guess")
    else:
        secured["ca_file"] = str(self_signed(tmp_path, "another")[0])
    rig = await fed_rig(**secured)
    with capture_logs() as logs:
        async with feeding(rig):
            await eventually(lambda: any(reason in entry.get("reason", "") for entry in logs))
    assert rig.metrics.broker_connected is False
    assert "a wrong guess" not in str(logs)


async def test_a_missing_file_is_named_at_the_start(fed_rig):
    rig = await fed_rig(ca_file="nowhere.pem")
    with pytest.raises(UserError, match=r"nowhere\.pem: No such file"):
        MqttFeed(rig.config, rig.live_lines, rig.store, rig.metrics)


async def test_a_long_outage_keeps_to_the_historys_limits(fed_rig, broker):
    rig = await fed_rig()
    await rig.reload(history={"days": 100 / 86_400})
    async with feeding(rig):
        for _ in range(20):
            await rig.step(50)
        kept = [row.number for row in await rig.store.rows_after(0, 2000)]
        assert len(kept) < 500
        with capture_logs() as logs:
            await broker.start()
            await eventually(lambda: rig.metrics.broker_backlog == 0)
    skipped = [e["cycles"] for e in logs if e["event"] == "broker_cycles_not_in_history"]
    # A few of the deleted cycles were still in memory.
    assert 0 <= 1000 - len(kept) - sum(skipped) <= KEPT_CYCLES


async def test_the_feed_stops_whenever_it_is_asked_to(fed_rig, broker):
    await broker.start()
    rig = await fed_rig()
    for turns in range(25):
        task = asyncio.create_task(
            MqttFeed(rig.config, rig.live_lines, rig.store, rig.metrics).run()
        )
        await rig.step()
        while not rig.metrics.broker_connected:  # noqa: ASYNC110
            await asyncio.sleep(0)
        for _ in range(turns):
            await asyncio.sleep(0)
        task.cancel()
        await eventually(task.done, within_s=10)
