"""Follows the live lines, and keeps each recipient told. Nothing here makes the cycle wait."""

import asyncio
import math
import threading
import time
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from typing import TYPE_CHECKING, TypeVar

import structlog

from extruder_gateway.config.notify import NotifyConfig
from extruder_gateway.control.live_lines import LiveLines
from extruder_gateway.control.metrics import Metrics
from extruder_gateway.core.alarms import priority_of
from extruder_gateway.errors import UserError
from extruder_gateway.notify import outbox_file
from extruder_gateway.notify.message import compose
from extruder_gateway.notify.outbox import Key, Notice, Outbox

if TYPE_CHECKING:
    from extruder_gateway.notify.recipients import Recipient

log = structlog.get_logger()

# For a secret that cannot be read, and a disk that cannot be written.
TRY_AGAIN_S = 30.0
# Several times the timeouts of one attempt.
STUCK_S = 90.0

T = TypeVar("T")


@dataclass(slots=True)
class _Channel:
    name: str
    """Of its entry in `notify`."""
    recipient: "Recipient"
    outbox: Outbox
    is_sending: bool = False


class Dispatcher:
    def __init__(
        self, live_lines: LiveLines, metrics: Metrics, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._live_lines = live_lines
        self._problems = metrics.notify_problems
        self._clock = clock
        self._path = live_lines.config.state_dir / outbox_file.FILE_NAME
        self._channels: dict[str, _Channel] = {}
        self._kept: dict[str, list[Notice]] = {}
        """From before a restart, for recipients that are not loaded yet."""
        self._unsaved = asyncio.Event()

    async def run(self) -> None:
        self._kept = await _in_thread(partial(outbox_file.read, self._path))
        async with asyncio.TaskGroup() as group:
            group.create_task(self._follow_config())
            group.create_task(self._keep_saved())
            while True:
                await self._live_lines.next_cycle()
                for delivery in self._follow_alarms() if self._channels else ():
                    group.create_task(delivery)

    async def _follow_config(self) -> None:
        """A reload reads the secrets again, and so does a wait after one could not be read."""
        while True:
            generation, wanted = self._live_lines.generation, self._live_lines.config.notify
            loaded = [await self._load(name, config) for name, config in wanted.items()]
            self._channels = {label: c for label, c in self._channels.items() if c.name in wanted}
            if all(loaded):
                self._kept = {}
            for label in self._problems.keys() - self._channels.keys() - wanted.keys():
                del self._problems[label]
            self._unsaved.set()
            again_s = math.inf if all(loaded) else self._clock() + TRY_AGAIN_S
            while generation == self._live_lines.generation and self._clock() < again_s:
                await self._live_lines.next_cycle()

    async def _load(self, name: str, config: NotifyConfig) -> bool:
        """If it fails, the recipients that the entry had stay."""
        try:
            recipients = await _in_thread(partial(_recipients_of, name, config))
        except UserError as error:
            self._note(name, str(error))
            return False
        self._problems.pop(name, None)
        channels = {label: c for label, c in self._channels.items() if c.name != name}
        for recipient in recipients:
            label, now_s = recipient.label, self._clock()
            channel = self._channels.get(label) or _Channel(
                name, recipient, Outbox(self._kept.pop(label, ()), now_s)
            )
            channel.recipient = recipient
            channel.outbox.retry_at_once(now_s)
            channels[label] = channel
        self._channels = channels
        return True

    def _follow_alarms(self) -> list[Coroutine[None, None, None]]:
        live_lines, now_s, now = self._live_lines, self._clock(), datetime.now(UTC)
        active: dict[Key, Notice] = {}
        shelved: set[Key] = set()
        for name, line in live_lines.lines.items():
            if (latest := line.latest) is None:
                # Between a reload and its first cycle nothing is known, so nothing has ended.
                return []
            now = latest.time
            for alarm in latest.result.alarms:
                active[name, alarm.name] = Notice(
                    name,
                    alarm.name,
                    priority_of(alarm.kind),
                    alarm.message,
                    latest.time_of(alarm.raised_s),
                    line.simulated,
                    alarm.acknowledged,
                )
                if alarm.shelved_until_s is not None:
                    shelved.add((name, alarm.name))
        deliveries = []
        for channel in self._channels.values():
            if (config := live_lines.config.notify.get(channel.name)) is None:
                continue
            is_wanted = partial(_is_wanted, config, shelved)
            if channel.outbox.follow(active, is_wanted, live_lines.lines, now, now_s):
                self._unsaved.set()
            if not channel.is_sending and (news := channel.outbox.due(now_s)):
                channel.is_sending = True
                deliveries.append(self._deliver(channel, news))
        return deliveries

    async def _deliver(self, channel: _Channel, news: list[Notice]) -> None:
        outbox, label = channel.outbox, channel.recipient.label
        try:
            message = compose(news, outbox.notices.values(), self._live_lines.config.plant_units)
            sending = _in_thread(partial(channel.recipient.send, message))
            # It may yet get through, so a second attempt would only double the message.
            if not (await asyncio.wait([sending], timeout=STUCK_S))[0]:
                self._note(label, f"notify.{label}: the server is taking very long")
            cause = await sending
        finally:
            channel.is_sending = False
        if cause:
            outbox.failed(self._clock())
            self._note(label, f"notify.{label}: {cause}")
            return
        outbox.delivered(news, self._clock())
        self._unsaved.set()
        self._problems.pop(label, None)
        log.info("notified", recipient=label, subject=message.subject)

    async def _keep_saved(self) -> None:
        is_failing = False
        while True:
            await self._unsaved.wait()
            self._unsaved.clear()
            notices = {label: [*c.outbox.notices.values()] for label, c in self._channels.items()}
            try:
                await _in_thread(partial(outbox_file.write, self._path, self._kept | notices))
                is_failing = False
            except UserError as error:
                if not is_failing:
                    log.warning("notify_not_saved", problem=str(error))
                is_failing = True
                self._unsaved.set()
                await asyncio.sleep(TRY_AGAIN_S)

    def _note(self, label: str, problem: str) -> None:
        if self._problems.get(label) != problem:
            log.warning("notify_failing", recipient=label, problem=problem)
        self._problems[label] = problem


def _is_wanted(config: NotifyConfig, shelved: set[Key], notice: Notice) -> bool:
    is_of_its_lines = config.lines is None or notice.line in config.lines
    return is_of_its_lines and notice.priority <= config.priority and notice.key not in shelved


def _recipients_of(name: str, config: NotifyConfig) -> list["Recipient"]:
    """Importing Apprise takes long enough to make a cycle late, so that is done in a thread too."""
    from extruder_gateway.notify.recipients import recipients_of

    return recipients_of(name, config)


def _in_thread(work: Callable[[], T]) -> asyncio.Future[T]:
    """In a thread that the process does not wait for at its end, as it would for a pool's."""
    future: Future[T] = Future()

    def run() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(work())
            except Exception as error:  # noqa: BLE001  Whoever awaits it gets it.
                future.set_exception(error)

    threading.Thread(target=run, name="notify", daemon=True).start()
    return asyncio.wrap_future(future)
