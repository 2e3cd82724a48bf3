"""`/healthz` and `/metrics`."""

import time
from collections import Counter
from collections.abc import Iterator

from aiohttp import web
from prometheus_client import CollectorRegistry, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4

from extruder_gateway.control.board import Board
from extruder_gateway.control.metrics import Metrics
from extruder_gateway.core.values import Source
from extruder_gateway.web.exchange import answer
from extruder_gateway.web.turnstile import Turnstile

PREFIX = "extruder_gateway_"
# The age past which no value may count as current.
STALLED_AFTER_S = 5.0


class Monitoring:
    def __init__(self, board: Board, metrics: Metrics, pages: Turnstile) -> None:
        self._board = board
        self._metrics = metrics
        self._pages = pages
        self._generation = -1
        self._source_index: dict[tuple[str, str], int] = {}
        self._substituted: set[tuple[str, str]] = set()
        self._substitutions: Counter[tuple[str, str]] = Counter()
        self._registry = CollectorRegistry()
        self._registry.register(self)
        ProcessCollector(registry=self._registry)

    def routes(self) -> list[web.RouteDef]:
        return [web.get("/healthz", self._health), web.get("/metrics", self._scrape)]

    def count_substitutions(self) -> None:
        """Call it after each cycle, since one may begin and end between two scrapes."""
        lines = self._board.lines
        if self._generation != self._board.generation:
            self._generation = self._board.generation
            self._source_index = {
                (line.name, output.name.removesuffix(".Source")): index
                for line in lines.values()
                for index, output in enumerate(line.cycle.outputs)
                if output.name.endswith(".Source")
            }
        substituted = {
            key
            for key, index in self._source_index.items()
            if (latest := lines[key[0]].latest)
            and latest.result.values[index].value == Source.Estimated
        }
        self._substitutions.update(substituted - self._substituted)
        self._substituted = substituted

    def collect(self) -> Iterator[Metric]:
        yield from self._service_figures()
        yield from self._line_figures()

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
        stalled = age_s is None or age_s > STALLED_AFTER_S
        status = "stalled" if stalled else "degraded" if problems else "ok"
        response = answer({"status": status, "cycle_age_s": age_s, "problems": problems})
        response.set_status(503 if stalled else 200)
        return response

    async def _scrape(self, _: web.Request) -> web.Response:
        headers = {"Content-Type": CONTENT_TYPE_PLAIN_0_0_4}
        return web.Response(body=generate_latest(self._registry), headers=headers)

    def _service_figures(self) -> Iterator[Metric]:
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
            ("open_pages", "Operator pages that are open", self._pages.admitted),
        ):
            if level is not None:
                yield GaugeMetricFamily(PREFIX + name, meaning, level)
        connected = _gauge("source_connected", "1 while an OPC UA source is connected", "endpoint")
        for endpoint, up in m.connections.items():
            connected.add_metric([endpoint], up)
        yield connected

    def _line_figures(self) -> Iterator[Metric]:
        labels = "line", "pressure"
        state = _gauge("line_state", "The line's State output", "line")
        simulated = _gauge("line_simulated", "1 where the readings are simulated", "line")
        alarms = _gauge("alarm_active", "1 for each active alarm", "line", "kind", "subject")
        health = _gauge("transducer_health", "The Health output, NAMUR NE 107", *labels)
        source = _gauge("pressure_source", "The Source output", *labels)
        substitutions = CounterMetricFamily(
            PREFIX + "substitutions", "Times that Best turned to the estimate", labels=labels
        )
        for name, line in self._board.lines.items():
            if line.latest is None:
                continue
            result = line.latest.result
            values = {
                o.name: v.value for o, v in zip(line.cycle.outputs, result.values, strict=True)
            }
            state.add_metric([name], float(values["State"] or 0))
            simulated.add_metric([name], line.simulated)
            for alarm in result.alarms:
                alarms.add_metric([name, alarm.kind, alarm.subject], 1)
            for pressure in line.settings.pressures:
                health.add_metric([name, pressure], float(values[f"{pressure}.Health"] or 0))
                source.add_metric([name, pressure], float(values[f"{pressure}.Source"] or 0))
                substitutions.add_metric([name, pressure], self._substitutions[name, pressure])
        yield from (state, simulated, alarms, health, source, substitutions)


def _gauge(name: str, meaning: str, *labels: str) -> GaugeMetricFamily:
    return GaugeMetricFamily(PREFIX + name, meaning, labels=labels)
