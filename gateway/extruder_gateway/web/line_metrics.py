"""The figures of each line for Prometheus."""

from collections import Counter
from collections.abc import Iterator

from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from extruder_gateway.control.live_lines import LiveLines
from extruder_gateway.core.values import Health, LineState, Source

PREFIX = "extruder_gateway_"


class LineMetrics:
    def __init__(self, live_lines: LiveLines) -> None:
        self._live_lines = live_lines
        self._text: bytes | None = None
        self._substituted: set[tuple[str, str]] = set()
        self._substitutions: Counter[tuple[str, str]] = Counter()

    def text(self) -> bytes:
        """Made at most once a cycle, however often it is scraped: many lines make it long."""
        if self._text is None:
            self._text = generate_latest(self)
        return self._text

    def note_cycle(self) -> None:
        """Call it after each cycle, since a substitution may come and go between two scrapes."""
        self._text = None
        substituted = {
            (line.name, name)
            for line in self._live_lines.lines.values()
            if line.latest
            for name, pressure in line.latest.result.pressures.items()
            if pressure.source.value == Source.Estimated
        }
        self._substitutions.update(substituted - self._substituted)
        self._substituted = substituted

    def collect(self) -> Iterator[Metric]:
        labels = "line", "pressure"
        state = gauge("line_state", "The line's State output", "line")
        simulated = gauge("line_simulated", "1 where the readings are simulated", "line")
        alarms = gauge("alarm_active", "1 for each active alarm", "line", "kind", "subject")
        health = gauge("transducer_health", "The Health output, NAMUR NE 107", *labels)
        source = gauge("pressure_source", "The Source output", *labels)
        covered = gauge("pressure_covered", "1 while the pressure has an estimate", *labels)
        rehearsed = gauge("rehearsed_error_bar", "The RehearsedError output", *labels)
        stale = gauge("pressure_model_stale", "The PressureModelStale output", "line")
        substitutions = CounterMetricFamily(
            PREFIX + "substitutions", "Times that Best turned to the estimate", labels=labels
        )
        for name, line in self._live_lines.lines.items():
            if line.latest is None:
                continue
            result = line.latest.result
            state.add_metric([name], result.line.state.choice(LineState).value)
            simulated.add_metric([name], line.simulated)
            stale.add_metric([name], bool(result.line.pressure_model_stale.value))
            for alarm in result.alarms:
                alarms.add_metric([name, alarm.kind, alarm.subject], 1)
            for pressure, outputs in result.pressures.items():
                health.add_metric([name, pressure], outputs.health.choice(Health).value)
                source.add_metric([name, pressure], outputs.source.choice(Source).value)
                covered.add_metric([name, pressure], outputs.estimated.value is not None)
                if isinstance(error_bar := outputs.rehearsed_error.value, float):
                    rehearsed.add_metric([name, pressure], error_bar)
                substitutions.add_metric([name, pressure], self._substitutions[name, pressure])
        yield from (
            state,
            simulated,
            alarms,
            health,
            source,
            covered,
            rehearsed,
            stale,
            substitutions,
        )


def gauge(name: str, meaning: str, *labels: str) -> GaugeMetricFamily:
    return GaugeMetricFamily(PREFIX + name, meaning, labels=labels)
