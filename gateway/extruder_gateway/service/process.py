"""The daemon as a process of its own: signals, systemd and the garbage collector."""

import asyncio
import gc
import os
import signal
from pathlib import Path

from extruder_gateway.config.gateway import GatewayConfig
from extruder_gateway.service.daemon import Daemon
from extruder_gateway.service.log_setup import configure_logging
from extruder_gateway.service.notifier import Notifier

# A line holds a few hundred objects from one cycle to the next. At the default threshold of 700
# the collector would walk them again and again.
YOUNG_OBJECTS, YOUNG_OBJECTS_PER_LINE = 5000, 500


def serve(path: Path, config: GatewayConfig) -> None:
    configure_logging()
    tune_collector(len(config.lines))
    asyncio.run(_serve(path, config))


def tune_collector(lines: int) -> None:
    gc.set_threshold(YOUNG_OBJECTS + YOUNG_OBJECTS_PER_LINE * lines, 5, 5)


async def _serve(path: Path, config: GatewayConfig) -> None:
    daemon = Daemon(config, notifier=Notifier(os.environ.get("NOTIFY_SOCKET")))
    loop = asyncio.get_running_loop()
    loop.add_signal_handler(signal.SIGTERM, daemon.stop)
    loop.add_signal_handler(signal.SIGINT, daemon.stop)
    loop.add_signal_handler(signal.SIGHUP, daemon.reload, path)
    settling = asyncio.create_task(_settle_collector(daemon))
    try:
        await daemon.run()
    finally:
        settling.cancel()


async def _settle_collector(daemon: Daemon) -> None:
    """The address space lasts as long as the process, so the collector can leave it alone."""
    await daemon.ready.wait()
    gc.freeze()
