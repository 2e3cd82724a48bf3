"""The daemon as a process of its own: signals, systemd and memory."""

import asyncio
import os
import signal
from pathlib import Path

from extruder_gateway.config.gateway import GatewayConfig
from extruder_gateway.memory import release_free_memory, settle_memory, tune_memory
from extruder_gateway.service.daemon import Daemon
from extruder_gateway.service.log_setup import configure_logging
from extruder_gateway.service.systemd import Notifier

# A week's trend or a reload leaves megabytes free in the middle of the heap.
RELEASE_EVERY_S = 10.0


def serve(path: Path, config: GatewayConfig) -> None:
    configure_logging()
    tune_memory(len(config.lines))
    asyncio.run(_serve(path, config))


async def _serve(path: Path, config: GatewayConfig) -> None:
    daemon = Daemon(config, notifier=Notifier(os.environ.get("NOTIFY_SOCKET")))
    loop = asyncio.get_running_loop()
    loop.add_signal_handler(signal.SIGTERM, daemon.stop)
    loop.add_signal_handler(signal.SIGINT, daemon.stop)
    loop.add_signal_handler(signal.SIGHUP, daemon.reload, path)
    settling = asyncio.create_task(_keep_small(daemon))
    try:
        await daemon.run()
    finally:
        settling.cancel()


async def _keep_small(daemon: Daemon) -> None:
    await daemon.ready.wait()
    settle_memory()
    while True:
        await asyncio.sleep(RELEASE_EVERY_S)
        release_free_memory()
