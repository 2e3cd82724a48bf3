"""The report as a page."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

from extruder_gateway.core.alarms import OVERPRESSURE
from extruder_gateway.core.product.settings import DIMENSION_UNITS, DIMENSION_WORDS
from extruder_gateway.core.values import LineState
from extruder_gateway.core.wording import alarm_title
from extruder_gateway.training.production.csv_table import DECIMALS, HIDDEN_SCATTER
from extruder_gateway.training.production.figures import (
    ESTIMATED,
    MEASURED,
    MIXED,
    Figure,
    Figures,
)
from extruder_gateway.training.production.period import (
    AlarmEpisode,
    ProductRun,
    ReportPeriod,
    episodes,
)
from extruder_gateway.training.production.plots import Plots
from extruder_gateway.training.production.screens import screen_pressure, screens
from extruder_gateway.training.report import Alert, Block, Bullets, Section, Table, report_html

NONE = "–"
NO_BREAK = "\N{NO-BREAK SPACE}"
MARKS = {MEASURED: "meas.", ESTIMATED: "est.", MIXED: "mixed"}
LEGEND = (
    "A figure is measured (meas.), estimated (est.), or each for part of the time (mixed). A dash "
    "stands where the line could give none."
)
# Ten printed pages.
MOST_ROWS = 500


def page(period: ReportPeriod) -> str:
    return _Page(period).html()


class _Page:
    def __init__(self, period: ReportPeriod) -> None:
        self._period = period
        self._parts: list[tuple[str, Figures]] = [(_label(r), r.figures) for r in period.runs]
        if len(period.runs) > 1:
            self._parts.append(("All", period.whole))
        self._alarms = sorted(episodes(period.spells), key=lambda episode: episode.start_ms)
        self._plots = Plots(period)

    def html(self) -> str:
        period = self._period
        parts = {
            "Runs": self._runs(),
            "Days": self._days(),
            "Dimensions": self._dimensions(),
            "Material and energy": self._material(),
            "Time": self._time(),
            "Trends": self._trends(),
            "Screen changes": self._screens(),
            "Alarms": self._alarm_list(),
            "Gaps": self._gaps(),
            "Notes": iter([Bullets(period.recorded.notes)] if period.recorded.notes else []),
        }
        sections = [Section(title, blocks) for title in parts if (blocks := list(parts[title]))]
        # A period that ends with a day does so a moment before midnight.
        span = f"{self._when(period.start_ms)} to {self._when(period.end_ms + 1)}"
        return report_html(
            f"Production report: {period.name}",
            sections,
            simulated=any(spell.simulated for spell in period.spells),
            subtitle=f"{span}. Times are in {period.zone}.",
        )

    def _runs(self) -> Iterator[Block]:
        period, whole = self._period, self._period.whole
        names = [e.name for e in self._alarms if e.name.partition(":")[0] in OVERPRESSURE]
        if names:
            titles = "; ".join(map(alarm_title, dict.fromkeys(names)))
            yield Alert(f"Overpressure alarms stood in this period. {titles}.")
        if gap_s := period.gap_s(period.start_ms, period.end_ms):
            yield Alert(f"Gaps cover {duration(gap_s)}. What was made in them is not counted.")
        if whole.mass_kg and whole.no_flow_s >= 1:
            unknown = duration(whole.no_flow_s)
            yield Alert(
                f"The flow had no value for {unknown} of running. The mass lacks that time."
            )
        rows = [
            [label, self._when(each.start_ms), self._when(each.end_ms), *self._output(each)]
            for label, each in self._parts
        ]
        yield from _table(["Run and product", "Start", "End", *self._output_header()], rows, 3)
        yield LEGEND
        yield Bullets(list(self._about_output()))

    def _output_header(self) -> list[str]:
        shares = ["In tolerance, %", "Outside, %", "Not judged, %"]
        return [self._head("Mass", "kg"), self._head("Length", "m"), *shares]

    def _output(self, figures: Figures) -> list[str]:
        tolerance, doubt_kg = figures.tolerance, figures.mass_uncertainty_kg
        return [
            self._cell(figures.mass_kg, "kg", 1, doubt_kg),
            self._cell(figures.length_m, "m", 0),
            self._cell(tolerance and tolerance.inside, "%", 1),
            self._cell(tolerance and tolerance.outside, "%", 1),
            f"{tolerance.not_judged:.1f}" if tolerance else NONE,
        ]

    def _about_output(self) -> Iterator[str]:
        whole = self._period.whole
        if whole.mass_kg is None:
            yield (
                "There is no mass, since the flow had no value. It takes a flow section in the "
                "config, and a flow model, a timed catch or a weighing feeder."
            )
        else:
            measured = 1 - whole.mass_kg.estimated
            feeder = f" A feeder weighed it for {measured:.0%} of the time." * (measured > 1e-9)
            yield "The mass is all that left the die, with scrap. ± is its 95% interval." + feeder
        if whole.length_m is None:
            yield "There is no length, since the line had no tube section in the config."
        elif whole.tolerance is None:
            yield "Nothing was judged. That takes a product with tolerances, and a value for one."
        else:
            yield (
                "The shares are of the length. A piece is in tolerance if every dimension with "
                "limits was inside them, and not judged if one had no value and none was outside."
            )
            if whole.tolerance.uncertain >= 0.05:
                yield (
                    f"{whole.tolerance.uncertain:.1f}% of the length was judged on values that the "
                    "gateway marked Uncertain, as it does at a start or when it doubts the flow."
                )
            for run in self._period.runs[:MOST_ROWS]:
                if (tolerance := run.figures.tolerance) and tolerance.never_known:
                    words = ", ".join(DIMENSION_WORDS[name] for name in tolerance.never_known)
                    yield f"Run {run.number} is judged without what never had a value: {words}."

    def _days(self) -> Iterator[Block]:
        period = self._period
        days = groupby(period.spells, lambda spell: period.local(spell.start_ms).date())
        rows = [
            [
                f"{day:%a %Y-%m-%d}",
                *self._output(each),
                duration(each.seconds_in(LineState.Stopped)),
            ]
            for day, each in ((day, Figures(list(spells))) for day, spells in days)
        ]
        if period.end_ms - period.start_ms > 25 * 3_600_000:
            yield from _table(["Day", *self._output_header(), "Stopped"], rows)

    def _dimensions(self) -> Iterator[Block]:
        rows, estimated = [], False
        for run in self._period.runs:
            for size in run.figures.dimensions:
                unit, decimals = DIMENSION_UNITS[size.name], DECIMALS[size.name]
                to, share = self._period.units.of(unit), size.mean.estimated
                figures = (
                    (size.mean.value, unit, decimals),
                    (size.deviation, unit, decimals),
                    (size.cpk, "", 2),
                    (size.outside_percent, "%", 1),
                )
                cells = [
                    self._cell(None if value is None else Figure(value, share), its_unit, places)
                    for value, its_unit, places in figures
                ]
                limits = " to ".join(to.number(limit, decimals) for limit in size.limits or ())
                name = self._head(DIMENSION_WORDS[size.name].capitalize(), unit)
                rows.append([_label(run), name, limits or NONE, *cells])
                estimated |= size.hides_scatter
        if rows:
            header = ["Run and product", "Dimension", "Limits", "Mean", "σ", "Cpk", "Outside, %"]
            yield from _table(header, rows, 2)
            yield (
                "These are by length, while the line was Running. σ is the standard deviation over "
                "the whole run, drift included, so some would call this Cpk a Ppk."
            )
            if estimated:
                yield HIDDEN_SCATTER

    def _material(self) -> Iterator[Block]:
        whole = self._period.whole
        energy = self._head("Motor energy", "kWh/kg")
        if whole.given_away_kg or whole.energy_kwh_kg:
            header = ["Run and product", self._head("Given away", "kg"), "Of the mass, %", energy]
            rows = [
                [
                    label,
                    self._cell(each.given_away_kg, "kg", 1),
                    self._cell(each.given_away_percent, "%", 1),
                    self._cell(each.energy_kwh_kg, "kWh/kg", 3),
                ]
                for label, each in self._parts
            ]
            yield from _table(header, rows)
        given = (
            "Given away is the material above the least allowed weight: the product's lower limit "
            "for it, or else the weight of its thinnest wall."
            if whole.given_away_kg
            else "Material given away takes a weight, and a limit on the weight or the wall."
        )
        power = (
            "The energy is worked out from the motor's current, its speed and its nameplate. No "
            "power is measured, and heaters, cooling and the drive's losses are not in it."
            if whole.energy_kwh_kg
            else "There is no figure for energy. It takes a flow, the motor's current, and the "
            "motor's nameplate under flow.motor in the config."
        )
        yield Bullets([given, power])

    def _time(self) -> Iterator[Block]:
        period, rows = self._period, []
        extents = [*map(period.extent_of, period.runs), (period.start_ms, period.end_ms)]
        for (label, each), extent in zip(self._parts, extents, strict=False):
            states = (LineState.Running, LineState.Starting, LineState.Stopped)
            rows.append(
                [
                    label,
                    *(duration(each.seconds_in(state)) for state in states),
                    f"{each.stops:,}",
                    duration(period.gap_s(*extent)),
                    duration(each.on_estimates_s),
                    f"{sum(1 for _ in episodes(each.spells)):,}",
                ]
            )
        header = ["Running", "Starting", "Stopped", "Stops", "Gaps", "On estimates", "Alarms"]
        yield from _table(["Run and product", *header], rows)
        yield (
            "All of these are measured, the states by the screw's speed. On estimates is the time "
            "in which an estimate stood in for a transducer, a feeder or a gauge."
        )

    def _trends(self) -> Iterator[Block]:
        if plots := list(self._plots):
            fixed = " The clocks changed in this period. The plots keep the time of its start."
            yield (
                "A line is the mean, and its band runs from the lowest value to the highest."
                + " An upright line starts the run with that number."
                * bool(self._plots.marked_runs)
                + fixed * self._plots.clocks_changed
            )
            yield from plots

    def _screens(self) -> Iterator[Block]:
        period = self._period
        rows = [
            [
                self._when(screen.time_ms),
                _label(screen.run),
                screen.note,
                *(self._cell(bar, "bar", 1) for bar in (screen.before, screen.after, screen.rise)),
            ]
            for screen in screens(period)
        ]
        if not rows:
            entries = "There are no entries of operators to go by"
            if period.recorded.screen_changes is not None:
                entries = "None was recorded"
            yield f"{entries}, and no clog was seen to clear."
        else:
            levels = [self._head(name, "bar") for name in ("Before", "After", "Rise")]
            yield from _table(["Time", "Run and product", "Note", *levels], rows, 3)
            if pressure := screen_pressure(period.line):
                yield (
                    f"The rise is what the old screen had added to {pressure}. It is given where "
                    "the line ran the same product at the same speed before and after."
                )

    def _alarm_list(self) -> Iterator[Block]:
        by_name: dict[str, list[AlarmEpisode]] = defaultdict(list)
        for episode in self._alarms:
            by_name[episode.name].append(episode)
        rows = [
            [
                alarm_title(name),
                self._when(found[0].start_ms),
                self._when(found[-1].start_ms),
                f"{len(found):,}",
                duration(sum(episode.seconds for episode in found)),
            ]
            for name, found in by_name.items()
        ]
        if rows:
            yield from _table(["Alarm", "First", "Latest", "Times", "Stood for"], rows, 3)
        yield "An alarm is not counted while it is shelved." if rows else "None stood unshelved."

    def _gaps(self) -> Iterator[Block]:
        rows = [
            [
                self._when(gap.start_ms, "%H:%M:%S"),
                self._when(gap.end_ms + 1, "%H:%M:%S"),
                "No readings from the line" if gap.is_recorded else "Nothing recorded",
                duration((gap.end_ms - gap.start_ms) / 1000),
            ]
            for gap in self._period.gaps
        ]
        yield from _table(["From", "To", "Cause", "Length"], rows, 3) if rows else ["None."]

    def _head(self, words: str, unit: str) -> str:
        return f"{words}, {self._period.units.of(unit).unit}"

    def _cell(
        self, figure: Figure | None, unit: str, decimals: int, doubt: float | None = None
    ) -> str:
        if figure is None:
            return NONE
        to = self._period.units.of(unit)
        spread = [] if doubt is None else ["±", to.number(doubt, decimals)]
        return NO_BREAK.join([to.number(figure.value, decimals), *spread, MARKS[figure.basis]])

    def _when(self, ms: int, style: str = "%H:%M") -> str:
        """The hour that summer time repeats is told apart by its zone."""
        moment = self._period.local(ms)
        wall = moment.replace(tzinfo=None)
        neighbours = (self._period.local(ms + step) for step in (-3_600_000, 3_600_000))
        is_twice = any(other.replace(tzinfo=None) == wall for other in neighbours)
        date = f"{moment:%Y-%m-%d}".replace("-", "\N{NON-BREAKING HYPHEN}")
        return f"{date} {moment:{style}}" + f" {moment:%Z}" * is_twice


def duration(seconds: float) -> str:
    minutes, rest_s = divmod(round(seconds), 60)
    if minutes >= 60:
        hours, minutes = divmod(round(seconds / 60), 60)
        text = f"{hours:,} h {minutes:02} min"
    else:
        text = f"{minutes} min {rest_s:02} s" if minutes else f"{rest_s} s"
    return text.replace(" ", NO_BREAK)


def _label(run: ProductRun) -> str:
    return f"{run.number}. {run.job.product or run.job.material or 'No product'}"


def _table(header: list[str], rows: Sequence[list[str]], word_columns: int = 1) -> Iterator[Block]:
    shown = [*rows[: MOST_ROWS - 1], *rows[MOST_ROWS - 1 :][-1:]]
    yield Table(header, shown, word_columns)
    if len(rows) > len(shown):
        left_out = len(rows) - len(shown)
        yield f"{left_out:,} rows before the last are left out. Choose a shorter period, or CSV."
