"""`/healthz` and `/metrics`."""

import time
from collections.abc import Iterator

from aiohttp import web
from prometheus_client import CollectorRegistry, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4

from extruder_gateway.control.metrics import Metrics
from extruder_gateway.web.concurrency_limit import ConcurrencyLimit
from extruder_gateway.web.json_io import answer
from extruder_gateway.web.line_metrics import PREFIX, LineMetrics, gauge

# The age past which no value may count as current.
STALLED_AFTER_S = 5.0


class Monitoring:
    def __init__(self, lines: LineMetrics, metrics: Metrics, pages: ConcurrencyLimit) -> None:
        self._lines = lines
        self._metrics = metrics
        self._pages = pages
        self._registry = CollectorRegistry()
        self._registry.register(self)
        ProcessCollector(registry=self._registry)

    def routes(self) -> list[web.RouteDef]:
        return [web.get("/healthz", self._health), web.get("/metrics", self._scrape)]

    def _cycle_age_s(self) -> float | None:
        last_s = self._metrics.last_cycle_monotonic_s
        return None if last_s is None else time.monotonic() - last_s

    async def _health(self, _: web.Request) -> web.Response:
        """Only a stalled cycle fails it: restarting the gateway would mend none of the rest."""
        metrics, age_s = self._metrics, self._cycle_age_s()
        problems = [f"No connection to {url}" for url, up in metrics.connections.items() if not up]
        problems += filter(None, [metrics.store_problem, metrics.reload_problem])
        if metrics.broker_connected is False:
            problems.append("No connection to the MQTT broker")
        problems += metrics.notify_problems.values()
        stalled = age_s is None or age_s > STALLED_AFTER_S
        status = "stalled" if stalled else "degraded" if problems else "ok"
        response = answer({"status": status, "cycle_age_s": age_s, "problems": problems})
        response.set_status(503 if stalled else 200)
        return response

    async def _scrape(self, _: web.Request) -> web.Response:
        headers = {"Content-Type": CONTENT_TYPE_PLAIN_0_0_4}
        return web.Response(
            body=generate_latest(self._registry) + self._lines.text(), headers=headers
        )

    def collect(self) -> Iterator[Metric]:
        m = self._metrics
        for name, meaning, count in (
            ("cycles", "Cycles run", m.cycles),
            ("skipped_cycles", "Cycles that were due and never ran", m.skipped_cycles),
            ("late_cycles", "Cycles that ended over 0.5 s after they were due", m.late_cycles),
            ("store_dropped_cycles", "Cycles that never reached the history", m.store_dropped),
            ("reloads", "Reloads applied", m.reloads),
            ("refused_reloads", "Reloads refused", m.refused_reloads),
        ):
            yield CounterMetricFamily(PREFIX + name, meaning, count)
        broker_backlog = None if m.broker_connected is None else m.broker_backlog
        for name, meaning, level in (
            ("cycle_duration_seconds", "How long the last cycle took", m.cycle_s),
            ("cycle_lateness_seconds", "From the last cycle's due time to its end", m.lateness_s),
            ("cycle_age_seconds", "Since the last cycle ended", self._cycle_age_s()),
            ("store_backlog_cycles", "Cycles waiting to be written", m.store_backlog),
            ("store_size_bytes", "Size of the database", m.store_bytes),
            ("store_failing", "1 while the database cannot be written", bool(m.store_problem)),
            ("broker_connected", "1 while the MQTT broker is connected", m.broker_connected),
            ("broker_backlog_cycles", "Cycles that the broker has yet to get", broker_backlog),
            ("notify_failing", "Recipients that cannot be reached", len(m.notify_problems)),
            ("open_pages", "Operator pages that are open", self._pages.admitted),
        ):
            if level is not None:
                yield GaugeMetricFamily(PREFIX + name, meaning, level)
        connected = gauge("source_connected", "1 while an OPC UA source is connected", "endpoint")
        for endpoint, up in m.connections.items():
            connected.add_metric([endpoint], up)
        yield connected
