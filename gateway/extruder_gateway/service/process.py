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

# A cycle of 200 lines holds about 20,000 objects until the next. The default of 700 would have the
# collector walk them again and again.
YOUNG_OBJECTS = 100_000


def serve(path: Path, config: GatewayConfig) -> None:
    configure_logging()
    asyncio.run(_serve(path, config))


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
    gc.set_threshold(YOUNG_OBJECTS, 5, 5)
