"""Owns every part of the running gateway, and the loop that keeps the beat."""

import asyncio
import math
import time
from collections.abc import Sequence
from contextlib import AsyncExitStack
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import structlog

from extruder_gateway.config.gateway import GatewayConfig
from extruder_gateway.control.accounts import Accounts
from extruder_gateway.control.action_runner import ActionRunner
from extruder_gateway.control.action_table import DemoControl
from extruder_gateway.control.live_lines import LiveLines
from extruder_gateway.control.metrics import Metrics
from extruder_gateway.core.alarms import AlarmKind
from extruder_gateway.errors import UserError
from extruder_gateway.opcua.certificates import expiry_warning
from extruder_gateway.opcua.plc.reader import PlcReader
from extruder_gateway.opcua.server.hmi_server import HmiServer
from extruder_gateway.service import reload_audit
from extruder_gateway.service.line_runner import LineRunner
from extruder_gateway.service.loaded_config import LoadedConfig, load_again, load_models
from extruder_gateway.service.supervisor import Part, keep_running, run_until
from extruder_gateway.service.systemd import Notifier
from extruder_gateway.store.folder import claim_state_dir
from extruder_gateway.store.store import Store

log = structlog.get_logger()

LATE_S = 0.5
CHECK_CERTIFICATE_EVERY_S = 3600.0
PERIOD_S = 1.0


class Daemon:
    def __init__(
        self,
        config: GatewayConfig,
        demo_controls: Sequence[DemoControl] | None = None,
        notifier: Notifier | None = None,
    ) -> None:
        self.live_lines = LiveLines(config, {}, demo=demo_controls is not None)
        self.store = Store(config.state_dir, config.history)
        self.action_runner = ActionRunner(self.live_lines, self.store)
        self.metrics = Metrics()
        self.ready = asyncio.Event()
        """Set when the servers listen and the first cycle has run."""
        self._demo_controls = demo_controls
        self._notifier = notifier or Notifier()
        self._loaded = load_models(config)
        self._reader = PlcReader(config)
        self._line_runner = LineRunner(self.live_lines, self.store, self._reader)
        self._stopping = asyncio.Event()
        self._between_cycles = asyncio.Lock()
        self._reloads: asyncio.Queue[Path] = asyncio.Queue(1)
        self._next_loaded: LoadedConfig | None = None

    def stop(self) -> None:
        self._stopping.set()

    def reload(self, path: Path) -> None:
        """A request that is still waiting will read the same file."""
        if not self._reloads.full():
            self._reloads.put_nowait(path)

    async def run(self) -> None:
        config = self.live_lines.config
        async with AsyncExitStack() as stack:
            stack.enter_context(claim_state_dir(config.state_dir))
            await stack.enter_async_context(self.store)
            self._configure(self._loaded)
            parts = await self._open_parts(stack)
            stack.callback(lambda: self._line_runner.save_states(datetime.now(UTC)))
            await run_until(self._asked_to_stop, parts)
        log.info("stopped")

    async def _asked_to_stop(self) -> None:
        await self._stopping.wait()
        self._notifier.send("STOPPING=1")
        # Lets the cycle under way finish, and no other start.
        await self._between_cycles.acquire()

    async def _open_parts(self, stack: AsyncExitStack) -> list[Part]:
        config, live_lines, store = self.live_lines.config, self.live_lines, self.store
        shared = (config, live_lines, self.action_runner, Accounts(config.state_dir), store)
        server = await stack.enter_async_context(HmiServer(*shared))
        # A bug in one of these ends the process: HMIs must never go on seeing old values as Good.
        vital: list[Part] = [self._reader.run, server.run, self._keep_time]
        others: dict[str, Part] = {
            "store": store.run,
            "reload": self._follow_reloads,
            "certificate": self._watch_certificate,
            "notify": self._tell_people,
        }
        if config.web is not None:
            from extruder_gateway.web.page import OperatorPage

            page = OperatorPage(*shared, self.metrics, self._demo_controls)
            others["page"] = (await stack.enter_async_context(page)).run
        if config.mqtt is not None:
            from extruder_gateway.mqtt.feed import MqttFeed

            others["mqtt"] = MqttFeed(config, live_lines, store, self.metrics).run
        return [*vital, *(partial(keep_running, name, part) for name, part in others.items())]

    async def _keep_time(self) -> None:
        due_s = time.monotonic()
        while True:
            async with self._between_cycles:
                if self._next_loaded is not None:
                    self._apply_reload(self._next_loaded)
                started_s = time.monotonic()
                await self._line_runner.step(started_s, datetime.now(UTC))
            finished_s = time.monotonic()
            lateness_s = finished_s - due_s
            due_s, skipped = next_due(due_s, started_s, finished_s)
            self._measure(finished_s - started_s, lateness_s, skipped)
            if not self.ready.is_set():
                self._announce_start()
            self._notifier.send("WATCHDOG=1")
            await asyncio.sleep(due_s - time.monotonic())

    def _announce_start(self) -> None:
        config = self.live_lines.config
        page = {"page": config.web.listen} if config.web else {}
        log.info("started", lines=len(config.lines), endpoint=config.server.endpoint, **page)
        self._notifier.send("READY=1", "STATUS=Running")
        self.ready.set()

    def _measure(self, cycle_s: float, lateness_s: float, skipped: int) -> None:
        metrics, history = self.metrics, self.store.history
        if lateness_s > LATE_S >= metrics.lateness_s:
            log.warning("cycle_late", late_s=round(lateness_s, 3), skipped=skipped)
        metrics.cycles += 1
        metrics.skipped_cycles += skipped
        metrics.late_cycles += lateness_s > LATE_S
        metrics.cycle_s, metrics.lateness_s = cycle_s, lateness_s
        metrics.last_cycle_monotonic_s = time.monotonic()
        metrics.connections = self._reader.connections
        # The cycle just recorded has had no chance to be written.
        metrics.store_backlog = max(history.backlog - 1, 0)
        metrics.store_dropped, metrics.store_bytes = history.dropped, history.size_bytes
        metrics.store_problem = self.store.problem

    def _configure(self, loaded: LoadedConfig) -> None:
        self._loaded = loaded
        loaded.report_missing_models()
        self._line_runner.configure(loaded.config, loaded.settings, datetime.now(UTC))
        self._reader.keep_stops_in(self._line_runner.stops)

    async def _follow_reloads(self) -> None:
        await self.ready.wait()
        while True:
            path = await self._reloads.get()
            self._notifier.send("RELOADING=1", f"MONOTONIC_USEC={time.monotonic_ns() // 1000}")
            try:
                self._next_loaded = await asyncio.to_thread(load_again, path, self._loaded)
            except Exception as error:  # noqa: BLE001  Nothing in a file may end the old config.
                self._refuse_reload(error)

    def _apply_reload(self, loaded: LoadedConfig) -> None:
        self._next_loaded = None
        try:
            self._reader.reconfigure(loaded.config)
        except UserError as error:
            self._refuse_reload(error)
            return
        for entry in reload_audit.reloaded(self._loaded, loaded, datetime.now(UTC)):
            self.store.record_audit(entry)
        self._configure(loaded)
        self.metrics.reloads += 1
        self.metrics.reload_problem = None
        log.info("reloaded", lines=len(loaded.settings))
        self._notifier.send("READY=1", "STATUS=Running")

    def _refuse_reload(self, error: Exception) -> None:
        self.store.record_audit(reload_audit.refused(str(error), datetime.now(UTC)))
        self.metrics.refused_reloads += 1
        self.metrics.reload_problem = str(error)
        log.error("reload_refused", problem=str(error), exc_info=not isinstance(error, UserError))
        self._notifier.send("READY=1", f"STATUS=Running the old config. Reload refused: {error}")

    async def _tell_people(self) -> None:
        while not self.live_lines.config.notify:
            await self.live_lines.next_cycle()
        from extruder_gateway.notify.dispatcher import Dispatcher

        await Dispatcher(self.live_lines, self.metrics).run()

    async def _watch_certificate(self) -> None:
        folder = self.live_lines.config.state_dir
        while True:
            warning = await asyncio.to_thread(expiry_warning, folder, datetime.now(UTC))
            self._line_runner.set_service_alarm(AlarmKind.CertificateExpiring, warning)
            await asyncio.sleep(CHECK_CERTIFICATE_EVERY_S)


def next_due(due_s: float, started_s: float, finished_s: float) -> tuple[float, int]:
    """The next slot on the grid, and how many were skipped. Missed ones are never made up for."""
    earliest_s = max(started_s + PERIOD_S / 2, finished_s - PERIOD_S / 2)
    periods = max(math.ceil((earliest_s - due_s) / PERIOD_S), 1)
    return due_s + periods * PERIOD_S, periods - 1
