"""The web server."""

import asyncio
import logging
import os
import ssl
from collections.abc import Sequence
from typing import Self, cast

import structlog
from aiohttp import web
from aiohttp.http import HttpProcessingError
from aiohttp.typedefs import Handler

from extruder_gateway.config.gateway import GatewayConfig
from extruder_gateway.config.tls import load_identity
from extruder_gateway.config.web import WebConfig
from extruder_gateway.control.accounts import Accounts
from extruder_gateway.control.action_runner import ActionRunner
from extruder_gateway.control.action_table import DemoControl
from extruder_gateway.control.live_lines import LiveLines
from extruder_gateway.control.metrics import Metrics
from extruder_gateway.core.actions import RefusedError
from extruder_gateway.errors import UserError
from extruder_gateway.store.entries import StorageError
from extruder_gateway.store.store import Store
from extruder_gateway.web.actions import ActionRoutes
from extruder_gateway.web.advice import Adviser
from extruder_gateway.web.assets import asset_routes
from extruder_gateway.web.description import Description
from extruder_gateway.web.downloads import Downloads
from extruder_gateway.web.json_io import MAX_BODY_BYTES
from extruder_gateway.web.line_metrics import LineMetrics
from extruder_gateway.web.monitoring import Monitoring
from extruder_gateway.web.request_checks import RequestChecks, add_headers
from extruder_gateway.web.sign_in import SignIn
from extruder_gateway.web.streams import Streams
from extruder_gateway.web.trends_and_records import TrendsAndRecords

log = structlog.get_logger()

# Each is an open file, of which the systemd unit allows 4,096.
MAX_CONNECTIONS = 400
IDLE_CONNECTION_S = 15.0


class OperatorPage:
    def __init__(
        self,
        config: GatewayConfig,
        live_lines: LiveLines,
        action_runner: ActionRunner,
        accounts: Accounts,
        store: Store,
        metrics: Metrics,
        demo_controls: Sequence[DemoControl] | None = None,
    ) -> None:
        self._config = config.web or WebConfig()
        self._live_lines = live_lines
        self._streams = Streams(live_lines)
        self._line_metrics = LineMetrics(live_lines)
        sign_in = SignIn(self._config, accounts, demo=demo_controls is not None)
        app = web.Application(
            middlewares=[RequestChecks(self._config).check, _explain_failures],
            client_max_size=MAX_BODY_BYTES,
        )
        app.on_response_prepare.append(add_headers)
        app.add_routes(asset_routes())
        for part in (
            sign_in,
            self._streams,
            Monitoring(self._line_metrics, metrics, self._streams.pages),
            Description(live_lines, demo_controls),
            TrendsAndRecords(live_lines, store, sign_in),
            Downloads(live_lines, store, sign_in),
            Adviser(live_lines, sign_in),
            ActionRoutes(live_lines, action_runner, store, sign_in, demo_controls or ()),
        ):
            app.add_routes(part.routes())
        self._runner = web.AppRunner(
            app,
            access_log=None,
            handler_cancellation=True,
            auto_decompress=False,
            keepalive_timeout=IDLE_CONNECTION_S,
            shutdown_timeout=0.2,
        )

    async def __aenter__(self) -> Self:
        config, tls = self._config, None
        if config.certificate:
            tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
            load_identity(tls, config.certificate, config.key)
        logging.getLogger("aiohttp.server").addFilter(_is_our_fault)
        await self._runner.setup()
        try:
            self._listener = await asyncio.get_running_loop().create_server(
                self._accept,
                config.host,
                config.port,
                ssl=tls,
                ssl_handshake_timeout=IDLE_CONNECTION_S if tls else None,
            )
        except OSError as error:
            await self._runner.cleanup()
            cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
            raise UserError(
                f"The operator page cannot listen on {config.listen}: {cause}. "
                "Stop what uses that port, or change web.listen."
            ) from None
        log.info("page_listening", url=config.url)
        return self

    async def __aexit__(self, *_: object) -> None:
        self._listener.close()
        await self._runner.cleanup()

    async def run(self) -> None:
        while True:
            await self._live_lines.next_cycle()
            self._line_metrics.note_cycle()
            self._streams.release()

    def _accept(self) -> asyncio.Protocol:
        server = self._runner.server
        return server() if server and len(server.connections) < MAX_CONNECTIONS else _HangUp()


class _HangUp(asyncio.Protocol):
    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        cast(asyncio.Transport, transport).abort()


def _is_our_fault(record: logging.LogRecord) -> bool:
    """A request that is not HTTP has had its 400, and needs no traceback in the journal."""
    return not (record.exc_info and isinstance(record.exc_info[1], HttpProcessingError))


@web.middleware
async def _explain_failures(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except RefusedError as refusal:
        raise web.HTTPUnprocessableEntity(text=str(refusal)) from None
    except (StorageError, UserError) as error:
        raise web.HTTPServiceUnavailable(text=str(error)) from None
