"""The report's plots. A line breaks where there was no value, and is dotted where estimated."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from itertools import groupby
from typing import NamedTuple

import numpy as np
from plotly.graph_objects import Figure, Scatter

from extruder_gateway.config.plant_units import PlantUnit
from extruder_gateway.core.product.settings import DIMENSION_UNITS, DIMENSION_WORDS
from extruder_gateway.core.values import LineState
from extruder_gateway.store.clock_errors import JITTER_MS
from extruder_gateway.store.entries import from_ms
from extruder_gateway.store.production.spell import MASS, Spell, Stats, pooled
from extruder_gateway.training.production.period import ReportPeriod
from extruder_gateway.training.report import COLOURS, plot_text

# About one to a pixel.
BUCKETS = 700
MOST_RUNS_MARKED = 20
LIMIT_COLOUR, STOP_COLOUR, GAP_COLOUR = "#b3261e", "#e3e6ea", "#fbe3b8"
_RUN_MARK = {
    "type": "line",
    "yref": "paper",
    "y0": 0,
    "y1": 1,
    "line": {"color": "#1c2430", "width": 1},
    "label": {"textposition": "end", "textangle": 0, "xanchor": "left", "yanchor": "top"},
}

Path = list[tuple[int, float] | None]
"""Times and values. None lifts the pen."""


class _Step(NamedTuple):
    start_ms: int
    end_ms: int
    stats: Stats


class Plots:
    def __init__(self, period: ReportPeriod) -> None:
        self._period = period
        self._bucket_ms = (period.end_ms - period.start_ms) / BUCKETS + 1
        # One offset throughout, or the hour that summer time repeats would be drawn over itself.
        first, last = period.local(period.start_ms), period.local(period.end_ms)
        self._offset, closing = (
            wall.replace(tzinfo=None) - from_ms(ms).replace(tzinfo=None)
            for wall, ms in ((first, period.start_ms), (last, period.end_ms))
        )
        self.marked_runs = period.runs[1:] if len(period.runs) <= MOST_RUNS_MARKED else []
        self.clocks_changed = self._offset != closing

    def __iter__(self) -> Iterator[Figure]:
        period = self._period
        names = dict.fromkeys(name for spell in period.spells for name in spell.stats)
        if MASS in names:
            yield self._plot("Throughput", "kg/h", {MASS: ""})
        for dimension, unit in DIMENSION_UNITS.items():
            if f"tube.{dimension}" in names:
                title = DIMENSION_WORDS[dimension].capitalize()
                yield self._with_limits(
                    self._plot(title, unit, {f"tube.{dimension}": ""}), dimension
                )
        if pressures := {n: n.removesuffix(".Best") for n in sorted(names) if n.endswith(".Best")}:
            yield self._plot("Pressures", "bar", pressures)

    def _plot(self, title: str, unit: str, series: dict[str, str]) -> Figure:
        period, to = self._period, self._period.units.of(unit)
        figure = Figure(data=list(self._shading()))
        for number, (name, label) in enumerate(series.items()):
            colour = COLOURS[number % len(COLOURS)]
            figure.add_traces(list(self._series(name, plot_text(label), to, colour)))
        for run in self.marked_runs:
            at = self._time(run.figures.start_ms)
            figure.add_shape(_RUN_MARK, x0=at, x1=at, label_text=f" {run.number}")
        return figure.update_layout(
            title={"text": f"{title}, {to.unit}", "font": {"size": 15}, "x": 0, "xref": "paper"},
            height=330 if len(series) > 1 else 270,
            xaxis={"type": "date", "range": [*map(self._time, (period.start_ms, period.end_ms))]},
            # The shading has the first axis, so that it lies behind.
            yaxis={"range": [0, 1], "visible": False, "fixedrange": True},
            yaxis2={"overlaying": "y", "side": "left", "tickmode": "auto"},
            legend={"orientation": "h", "y": -0.25, "yanchor": "top"},
            showlegend=True,
        )

    def _series(self, name: str, label: str, to: PlantUnit, colour: str) -> Iterator[Scatter]:
        band: Path = []
        lines: dict[bool, Path] = {False: [], True: []}
        for steps in self._unbroken(name):
            band += [(ms, s.stats.high) for s in steps for ms in s[:2]]
            band += [(ms, s.stats.low) for s in steps[::-1] for ms in (s.end_ms, s.start_ms)]
            band.append(None)
            for is_estimate, group in groupby(steps, lambda step: step.stats.estimated > 0):
                alike = list(group)
                lines[is_estimate] += [
                    (alike[0].start_ms, alike[0].stats.mean),
                    *(((s.start_ms + s.end_ms) // 2, s.stats.mean) for s in alike),
                    (alike[-1].end_ms, alike[-1].stats.mean),
                    None,
                ]
        shade = {"fill": "toself", "fillcolor": colour, "opacity": 0.2, "line": {"width": 0}}
        yield self._trace(band, to, **shade, showlegend=False, hoverinfo="skip", legendgroup=name)
        for is_estimate, path in lines.items():
            if path:
                words = " ".join(filter(None, [label, "estimated" if is_estimate else "measured"]))
                line = {"color": colour, "width": 1.5, "dash": "dot" if is_estimate else "solid"}
                yield self._trace(path, to, name=words, line=line, legendgroup=name)

    def _unbroken(self, name: str) -> Iterator[list[_Step]]:
        """Each stretch in which it had a value, in steps of a bucket."""
        stretches: list[list[Spell]] = []
        for spell in self._period.spells:
            if name in spell.stats:
                if not stretches or abs(spell.start_ms - stretches[-1][-1].end_ms) > JITTER_MS:
                    stretches.append([])
                stretches[-1].append(spell)
        for stretch in stretches:
            buckets = groupby(stretch, lambda spell: spell.start_ms // self._bucket_ms)
            yield [
                _Step(spells[0].start_ms, spells[-1].end_ms, stats)
                for spells in (list(group) for _, group in buckets)
                if (stats := pooled(spells, name))
            ]

    def _with_limits(self, figure: Figure, dimension: str) -> Figure:
        """Scaled to the limits and the usual values, not to the scrap at a start."""
        period, to = self._period, self._period.units.of(DIMENSION_UNITS[dimension])
        path: Path = []
        for run in period.runs:
            for limit in next((ends for name, *ends in run.job.limits if name == dimension), ()):
                path += [(run.figures.start_ms, limit), (run.figures.end_ms, limit), None]
        if path:
            line = {"color": LIMIT_COLOUR, "width": 1}
            figure.add_trace(self._trace(path, to, name="limits", line=line))
        sizes = [s.stats[name] for s in period.spells if (name := f"tube.{dimension}") in s.stats]
        extents, means = np.array([size[:2] for size in sizes]).T
        usual = np.quantile(means, [0.02, 0.98], weights=extents, method="inverted_cdf")
        shown = [*usual, *(point[1] for point in path if point)]
        margin = max(0.3 * (max(shown) - min(shown)), 0.005 * max(shown))
        ends = [to.shown(min(shown) - margin), to.shown(max(shown) + margin)]
        return figure.update_layout(yaxis2={"range": ends})

    def _shading(self) -> Iterator[Scatter]:
        stops = [s[2:4] for s in self._period.spells if s.state is LineState.Stopped]
        gaps = [gap[:2] for gap in self._period.gaps]
        for name, spans, colour in (("stopped", stops, STOP_COLOUR), ("gap", gaps, GAP_COLOUR)):
            path: Path = []
            for start_ms, end_ms in _joined(spans):
                path += [(start_ms, 0), (start_ms, 1), (end_ms, 1), (end_ms, 0), None]
            if path:
                # The outline keeps a short one visible.
                style = {
                    "fill": "toself",
                    "fillcolor": colour,
                    "line": {"color": colour, "width": 1},
                }
                yield self._trace(
                    path, PlantUnit(""), yaxis="y", name=name, hoverinfo="skip", **style
                )
            else:
                yield Scatter(showlegend=False)

    def _trace(self, path: Path, to: PlantUnit, **style: object) -> Scatter:
        offset_ms = self._offset // timedelta(milliseconds=1)
        x, y = np.array([point or (np.nan, np.nan) for point in path]).reshape(-1, 2).T
        shown = to.shown(y).astype(np.float32)
        return Scatter(x=x + offset_ms, y=shown, mode="lines", **{"yaxis": "y2", **style})

    def _time(self, ms: int) -> datetime:
        return from_ms(ms).replace(tzinfo=None) + self._offset


def _joined(spans: Sequence[tuple[int, int]]) -> list[tuple[int, int]]:
    joined: list[tuple[int, int]] = []
    for start_ms, end_ms in spans:
        follows = joined and start_ms - joined[-1][1] <= JITTER_MS
        joined.append((joined.pop()[0] if follows else start_ms, end_ms))
    return joined
