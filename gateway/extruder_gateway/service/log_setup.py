"""Logs to stderr: JSON for a service, and readable in a terminal."""

import atexit
import logging
import queue
import sys
from contextlib import suppress
from logging.handlers import QueueHandler, QueueListener

import structlog
from structlog.typing import Processor

MOST_WAITING = 10_000
# They report each failed attempt and bad request. We report each change of state.
_NOISY = ("asyncua", "aiohttp.access", "mqtt")


class _DroppingHandler(QueueHandler):
    """A blocked journal or terminal loses lines, and never holds up the cycle."""

    def enqueue(self, record: logging.LogRecord) -> None:
        with suppress(queue.Full):
            super().enqueue(record)


def configure_logging(level: int = logging.INFO) -> None:
    renderers: list[Processor] = [structlog.processors.JSONRenderer()]
    stamp = structlog.processors.TimeStamper("iso")
    if sys.stderr.isatty():
        renderers = [structlog.dev.ConsoleRenderer(sort_keys=False, repr_native_str=True)]
        stamp = structlog.processors.TimeStamper("%Y-%m-%d %H:%M:%S", utc=False)
    shared: list[Processor] = [
        structlog.processors.add_log_level,
        stamp,
        structlog.processors.format_exc_info,
    ]
    formatting = structlog.stdlib.ProcessorFormatter
    structlog.configure(
        [*shared, formatting.wrap_for_formatter],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=lambda *_: logging.getLogger("extruder_gateway"),
    )
    waiting: queue.Queue[logging.LogRecord] = queue.Queue(MOST_WAITING)
    handler = _DroppingHandler(waiting)
    handler.setFormatter(
        formatting(
            processors=[formatting.remove_processors_meta, *renderers],
            foreign_pre_chain=[structlog.stdlib.add_logger_name, *shared],
        )
    )
    logging.basicConfig(level=max(level, logging.WARNING), handlers=[handler], force=True)
    logging.captureWarnings(True)
    logging.getLogger("extruder_gateway").setLevel(level)
    for name in _NOISY:
        logging.getLogger(name).setLevel(logging.CRITICAL)
    listener = QueueListener(waiting, logging.StreamHandler())
    listener.start()
    atexit.register(listener.stop)
