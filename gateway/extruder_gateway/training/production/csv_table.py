"""The report as CSV, with a row for each run."""

from collections.abc import Sequence

from extruder_gateway.config.files import spreadsheet_safe
from extruder_gateway.config.plant_units import Units
from extruder_gateway.core.product.settings import DIMENSION_UNITS, INNER, OUTER, WALL, WEIGHT
from extruder_gateway.core.values import LineState
from extruder_gateway.store.export import csv_text
from extruder_gateway.training.production.figures import Figure
from extruder_gateway.training.production.period import ProductRun, ReportPeriod, episodes
from extruder_gateway.training.production.screens import ChangedScreen, screens

DECIMALS = {WEIGHT: 2, OUTER: 3, INNER: 3, WALL: 3}
HIDDEN_SCATTER = "A Cpk from estimates may be too good, since they hide short-term scatter."
_STEMS = {WEIGHT: "weight", OUTER: "outer_diameter", INNER: "inner_diameter", WALL: "wall"}


class _Row:
    def __init__(self, units: Units) -> None:
        self._units = units
        self.cells: dict[str, str] = {}

    def number(self, stem: str, unit: str, value: float | None, decimals: int) -> None:
        """A name states its unit, so the plant's own gets a second column."""
        name = "_".join(filter(None, [stem, unit.lower().replace("/", "_")]))
        to = self._units.of(unit)
        shown = {name: (value, decimals)}
        shown[self._units.name(name, unit)] = to.shown(value), to.decimals(decimals)
        for column, (number, places) in shown.items():
            self.cells[column] = "" if number is None else f"{number:z.{places}f}"

    def figure(self, stem: str, unit: str, figure: Figure | None, decimals: int) -> None:
        self.number(stem, unit, figure and figure.value, decimals)
        self.cells[f"{stem.removesuffix('_mean')}_source"] = figure.basis if figure else ""

    def text(self, name: str, text: str) -> None:
        self.cells[name] = spreadsheet_safe(text)


def run_table(period: ReportPeriod) -> str:
    changes = screens(period)
    rows = [_row(period, run, [s for s in changes if s.run is run]) for run in period.runs]
    return csv_text([rows[0], *(row.values() for row in rows)])


def _row(period: ReportPeriod, run: ProductRun, changes: Sequence[ChangedScreen]) -> dict[str, str]:
    row, figures = _Row(period.units), run.figures
    for name, ms in (("start", figures.start_ms), ("end", figures.end_ms)):
        row.text(name, period.local(ms).isoformat(timespec="seconds"))
    row.text("product", run.job.product)
    row.text("material", run.job.material)
    row.figure("mass", "kg", figures.mass_kg, 3)
    row.number("mass_uncertainty", "kg", figures.mass_uncertainty_kg, 3)
    row.figure("length", "m", figures.length_m, 1)

    tolerance = figures.tolerance
    row.figure("in_tolerance", "percent", tolerance and tolerance.inside, 2)
    row.number("out_of_tolerance", "percent", tolerance and tolerance.outside.value, 2)
    row.number("not_judged", "percent", tolerance and tolerance.not_judged, 2)
    row.number("uncertain", "percent", tolerance and tolerance.uncertain, 2)
    never_known = tolerance.never_known if tolerance else []
    row.text("judged_without", " ".join(_STEMS[name] for name in never_known))
    sizes = {size.name: size for size in figures.dimensions}
    for name, stem in _STEMS.items():
        size, unit = sizes.get(name), DIMENSION_UNITS[name]
        row.figure(f"{stem}_mean", unit, size and size.mean, DECIMALS[name] + 1)
        row.number(f"{stem}_sd", unit, size and size.deviation, DECIMALS[name] + 1)
        row.number(f"{stem}_cpk", "", size and size.cpk, 2)
    row.figure("given_away", "kg", figures.given_away_kg, 3)
    share = figures.given_away_percent
    row.number("given_away", "percent", share and share.value, 2)
    row.figure("energy", "kWh/kg", figures.energy_kwh_kg, 4)

    for state in (LineState.Running, LineState.Starting, LineState.Stopped):
        row.number(state.name.lower(), "s", figures.seconds_in(state), 0)
    row.number("stops", "", figures.stops, 0)
    row.number("gap", "s", period.gap_s(*period.extent_of(run)), 0)
    row.number("no_flow", "s", figures.no_flow_s, 0)
    row.number("on_estimates", "s", figures.on_estimates_s, 0)

    is_known = changes or period.recorded.screen_changes is not None
    row.number("screen_changes", "", len(changes) if is_known else None, 0)
    row.figure("screen_rise", "bar", max(filter(None, (s.rise for s in changes)), default=None), 1)
    alarms = [episode.name for episode in episodes(figures.spells)]
    row.number("alarms", "", len(alarms), 0)
    row.text("alarm_names", " ".join(dict.fromkeys(alarms)))
    row.text("note", HIDDEN_SCATTER * any(size.hides_scatter for size in figures.dimensions))
    row.text("simulated", "1" * any(spell.simulated for spell in figures.spells))
    return row.cells
