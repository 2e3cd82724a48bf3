"""Keeps a connection to the broker, and sends it every cycle in order."""

import asyncio
import time
from contextlib import suppress
from datetime import UTC, datetime

import aiomqtt
import structlog

from extruder_gateway.config.gateway import GatewayConfig
from extruder_gateway.config.tls import load_identity, trusting
from extruder_gateway.control.cancellation import heed_cancellation
from extruder_gateway.control.live_lines import LiveLines
from extruder_gateway.control.metrics import Metrics
from extruder_gateway.mqtt.backlog import BATCH_MESSAGES, Backlog
from extruder_gateway.mqtt.messages import OFFLINE, STATUS_EVERY_S, cycle_message, status_message
from extruder_gateway.store.entries import Row
from extruder_gateway.store.store import Store

log = structlog.get_logger()

AT_LEAST_ONCE = 1
# The broker sends our will after one and a half times this.
KEEPALIVE_S = 10
TIMEOUT_S = 10.0
GOODBYE_S = 1.0
RETRY_S = 2.0
# A broker drops what a subscriber is too slow for, mosquitto past 1000 messages. So the backlog
# goes at this rate, or at this many cycles a second where that is more.
CATCH_UP_MESSAGES_PER_S = 200
CATCH_UP_CYCLES_PER_S = 4
# By the clock or by the count of cycles, since the clock may have been set.
LATE_AFTER_S = 3
TLS_REMEDY = (
    "Set `ca_file` to the certificate of whoever signed the broker's, and `host` to a name that "
    "the broker's certificate has. An address must be among its alternative names."
)


class MqttFeed:
    def __init__(
        self, config: GatewayConfig, live_lines: LiveLines, store: Store, metrics: Metrics
    ) -> None:
        if config.mqtt is None:
            raise ValueError("The config has no mqtt section.")
        self._config = mqtt = config.mqtt
        self._live_lines = live_lines
        self._metrics = metrics
        self._backlog = Backlog(live_lines, store, metrics)
        self._password = mqtt.read_password()
        self._tls = trusting(mqtt.ca_file) if mqtt.uses_tls else None
        if self._tls and mqtt.certificate:
            load_identity(self._tls, mqtt.certificate, mqtt.key)
        self._topic = mqtt.root_topic
        self._status_topic = f"{self._topic}/status"
        self._problem: str | None = None
        metrics.broker_connected = False

    async def run(self) -> None:
        async with asyncio.TaskGroup() as group:
            group.create_task(self._backlog.collect())
            while True:
                try:
                    async with self._client() as client:
                        heed_cancellation()
                        await self._converse(client)
                except* aiomqtt.MqttError as errors:
                    self._note_outage(_first_cause(errors))
                heed_cancellation()
                await asyncio.sleep(RETRY_S)

    def _client(self) -> aiomqtt.Client:
        """A new one each time: it must not resend old messages out of turn."""
        client = aiomqtt.Client(
            self._config.host,
            self._config.broker_port,
            username=self._config.username,
            password=self._password,
            identifier=self._topic.replace("/", "-"),
            will=aiomqtt.Will(self._status_topic, OFFLINE, AT_LEAST_ONCE, retain=True),
            keepalive=KEEPALIVE_S,
            timeout=TIMEOUT_S,
            tls_context=self._tls,
            max_inflight_messages=BATCH_MESSAGES,
        )
        client.pending_calls_threshold = 2 * BATCH_MESSAGES
        return client

    async def _converse(self, client: aiomqtt.Client) -> None:
        log.info("broker_connected", host=self._config.host, topic=self._topic)
        wait_s = 0.0 if self._problem is None else self._config.resume_after_s
        self._metrics.broker_connected, self._problem = True, None
        try:
            async with asyncio.TaskGroup() as group:
                group.create_task(self._send_status(client))
                group.create_task(self._send_cycles(client, wait_s))
                # We subscribe to nothing. This only raises as soon as the connection drops.
                async for _ in client.messages:
                    pass
        finally:
            # A broker sends no will after an orderly disconnect.
            client.timeout = GOODBYE_S
            with suppress(aiomqtt.MqttError):
                await client.publish(self._status_topic, OFFLINE, AT_LEAST_ONCE, retain=True)

    async def _send_status(self, client: aiomqtt.Client) -> None:
        while True:
            status = status_message(datetime.now(UTC), self._metrics.broker_backlog)
            await client.publish(self._status_topic, status, AT_LEAST_ONCE, retain=True)
            heed_cancellation()
            await asyncio.sleep(STATUS_EVERY_S)

    async def _send_cycles(self, client: aiomqtt.Client, wait_s: float) -> None:
        await asyncio.sleep(wait_s)
        while True:
            rows = await self._backlog.next_batch()
            started_s = time.monotonic()
            for start in range(0, len(rows), BATCH_MESSAGES):
                async with asyncio.TaskGroup() as group:
                    for row in rows[start : start + BATCH_MESSAGES]:
                        group.create_task(self._send(client, row))
            self._backlog.confirm(rows[-1].number)
            cycles = len({row.number for row in rows})
            share_s = min(len(rows) / CATCH_UP_MESSAGES_PER_S, cycles / CATCH_UP_CYCLES_PER_S)
            await asyncio.sleep(started_s + share_s - time.monotonic())

    async def _send(self, client: aiomqtt.Client, row: Row) -> None:
        """Never retained: whoever subscribes later must not get an old value as the present one."""
        age_s = (datetime.now(UTC) - row.time).total_seconds()
        late = age_s > LATE_AFTER_S or self._backlog.newest - row.number > LATE_AFTER_S
        message = cycle_message(row, self._live_lines.config.plant_units, late=late)
        await client.publish(f"{self._topic}/lines/{row.line}", message, AT_LEAST_ONCE)

    def _note_outage(self, problem: str) -> None:
        if problem != self._problem:
            remedy = {"remedy": TLS_REMEDY} if "CERTIFICATE_VERIFY_FAILED" in problem else {}
            log.warning("broker_unreachable", host=self._config.host, reason=problem, **remedy)
        self._metrics.broker_connected, self._problem = False, problem


def _first_cause(error: BaseException) -> str:
    return _first_cause(error.exceptions[0]) if isinstance(error, ExceptionGroup) else str(error)
