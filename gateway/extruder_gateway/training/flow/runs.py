"""Reads files of weighed steady runs."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from extruder_gateway.config.line import LineConfig
from extruder_gateway.config.plant_units import STANDARD_UNITS, Units
from extruder_gateway.config.product_settings import signal_of
from extruder_gateway.core.product.melt import ASSUMED_MELT_C
from extruder_gateway.core.product.settings import ProductSettings
from extruder_gateway.core.signals import MANDREL_TURNS, MELT_TEMPERATURE, SCREW_SPEED
from extruder_gateway.errors import UserError
from extruder_gateway.logs.options import ReadOptions
from extruder_gateway.logs.signals import table_signal
from extruder_gateway.logs.table import PlainTable
from extruder_gateway.training.flow import columns, headers
from extruder_gateway.training.provenance import SIMULATED_COLUMN, sha256_of
from extruder_models.arrays import Floats
from extruder_models.fitting.flow.candidates import SCREW
from extruder_models.fitting.flow.model import mistaken_runs
from extruder_models.fitting.flow.runs import SteadyRuns
from extruder_models.record import DataSource

MOST_RUNS = 2000
MOST_MATERIALS = 60
GRAMS = {"g": 1.0, "grams": 1.0, "kg": 1000.0, "lb": 453.59237, "lbs": 453.59237, "oz": 28.349523}
SECONDS = {"s": 1.0, "sec": 1.0, "seconds": 1.0, "min": 60.0, "h": 3600.0, "hr": 3600.0}
MASS_FLOW_UNITS = {"kg/h": 1.0} | {
    f"{mass}/{time}": 3.6 * GRAMS[mass] / SECONDS[time]
    for mass in ("kg", "g", "lb", "lbs")
    for time in ("h", "hr", "min", "s")
}
MASS_FLOW_LIMITS_KG_H = (0.0, 50_000.0)
MELT_LIMITS_C = (20.0, 600.0)
# A run without a die reads about zero, of which the laws take the logarithm.
LOWEST_PRESSURE_BAR = 1.0


@dataclass(frozen=True)
class RunFiles:
    runs: SteadyRuns
    has_pressure: bool
    has_temperature: bool
    simulated: bool
    sources: list[DataSource]
    set_aside: list[str]
    """The place of each run that was not used, and why."""
    notes: list[str]
    """How the headers were understood."""


def read_runs(
    paths: Sequence[Path],
    line: LineConfig,
    settings: ProductSettings,
    reading: ReadOptions,
    units: Units = STANDARD_UNITS,
) -> RunFiles:
    tables = [columns.read_rows(path, reading, MOST_RUNS) for path in paths]
    places = np.array([table.place(row) for table in tables for row in range(len(table))])
    # A day-one catch needs no more than the screw's speed.
    fitted = len(places) >= SCREW.fewest_runs
    for table in tables:
        _check_headers(table, line, settings, fitted, units)

    def signal(name: str, required: bool) -> Floats:
        return np.concatenate(
            [_signal(table, line, name, required, _of(table, units)) for table in tables]
        )

    pressure_bar = signal(settings.pressure, fitted)
    temperature_c = signal(MELT_TEMPERATURE, fitted)
    has_pressure, has_temperature = (np.isfinite(v).all() for v in (pressure_bar, temperature_c))
    runs = SteadyRuns(
        settings.materials,
        np.array([name for table in tables for name in _materials(table, settings)]),
        np.array([name for table in tables for name in columns.die_names(table)]),
        signal(SCREW_SPEED, True),
        np.fmax(pressure_bar, LOWEST_PRESSURE_BAR),
        np.nan_to_num(temperature_c, nan=ASSUMED_MELT_C),
        signal(MANDREL_TURNS, False),
        np.concatenate([_mass_flow_kg_h(table, _of(table, units)) for table in tables]),
    )
    if len(runs) > MOST_RUNS or len(runs.materials) > MOST_MATERIALS:
        raise UserError(
            f"{paths[0]}: the limit is {MOST_RUNS} runs of {MOST_MATERIALS} materials. "
            "Keep the latest runs, of the materials that the line still makes."
        )

    idle = (runs.speed_rpm <= 0) | (runs.mass_flow_kg_h <= 0)
    if idle.all():
        raise UserError(f"{paths[0]}: no run has both a screw speed and a flow. Add one.")
    set_aside = [f"{place}: it has no screw speed or no flow." for place in places[idle]]
    runs, places = runs[~idle], places[~idle]
    mistaken = mistaken_runs(runs)
    set_aside += [
        f"{places[row]}: its flow is {ratio:.2f} times what the other runs imply. Check the row."
        for row, ratio in mistaken.items()
    ]
    return RunFiles(
        runs[~np.isin(np.arange(len(runs)), list(mistaken))],
        bool(has_pressure),
        bool(has_temperature),
        any(_simulated(table) for table in tables),
        [DataSource(file=t.path.name, sha256=sha256_of(t.path), rows=len(t)) for t in tables],
        set_aside,
        [
            note
            for table in tables
            for note in headers.reading_notes(table, line, _of(table, units))
        ],
    )


def _of(table: PlainTable, units: Units) -> Units:
    """Only the simulator and `export` write this column, and they name any unit of the plant's."""
    return STANDARD_UNITS if table.find(SIMULATED_COLUMN) else units


def _check_headers(
    table: PlainTable, line: LineConfig, settings: ProductSettings, fitted: bool, units: Units
) -> None:
    headers.adopt_everyday_headers(table, line)
    signals = [SCREW_SPEED, *[settings.pressure, MELT_TEMPERATURE] * fitted]
    needed = [name for name in signals if name in line.tags]
    needed += [columns.MATERIAL] * (len(settings.materials) > 1)
    is_timed = table.find("grams") or (table.find("seconds") and not table.find("mass_flow"))
    needed += ["grams", "seconds"] if is_timed else ["mass_flow"]
    remedy = f' The flow is "mass_flow" in {units.of("kg/h").unit}, or "grams" and "seconds".'
    remedy += ' Another unit goes in brackets, as in "Catch weight (lb)".'
    headers.require_all(table, line, needed, remedy)


def _signal(table: PlainTable, line: LineConfig, name: str, required: bool, units: Units) -> Floats:
    tag = line.tags.get(name)
    if tag is None or not headers.find(table, line, name):
        return np.full(len(table), np.nan)
    signal = signal_of(tag)
    values = table_signal(table, tag.as_typed(units), allow_empty=not required)
    if name == MELT_TEMPERATURE:
        columns.require_within(table, name, values, MELT_LIMITS_C, signal.unit, units)
    return columns.require_within(table, name, values, signal.possible, signal.unit, units)


def _materials(table: PlainTable, settings: ProductSettings) -> list[str]:
    if table.find(columns.MATERIAL) is None and len(settings.materials) == 1:
        return list(settings.materials) * len(table)
    names = columns.known_names(table, columns.MATERIAL, settings.materials)
    if "" in names:
        place = table.place(names.index(""), columns.MATERIAL)
        raise UserError(f"{place}: the cell is empty. Name the material in every row.")
    return names


def _mass_flow_kg_h(table: PlainTable, units: Units) -> Floats:
    """A row gives `mass_flow`, or the `grams` caught in so many `seconds`."""
    timed = table.find("grams") is not None
    kg_h = np.full(len(table), np.nan)
    if table.find("mass_flow"):
        kg_h = columns.scaled(table, "mass_flow", MASS_FLOW_UNITS, timed, units.of("kg/h").unit)
    if timed:
        grams = columns.scaled(table, "grams", GRAMS, allow_empty=True)
        seconds = columns.scaled(table, "seconds", SECONDS, allow_empty=True)
        columns.require_within(table, "seconds", seconds, (1.0, 86_400.0), "s")
        kg_h = np.where(np.isnan(kg_h), 3.6 * grams / seconds, kg_h)
    for row in np.flatnonzero(np.isnan(kg_h)).tolist():
        raise UserError(f"{table.place(row)}: give mass_flow, or both grams and seconds.")
    return columns.require_within(table, "the flow", kg_h, MASS_FLOW_LIMITS_KG_H, "kg/h", units)


def _simulated(table: PlainTable) -> bool:
    marks = table.texts(SIMULATED_COLUMN) if table.find(SIMULATED_COLUMN) else []
    return any(mark.lower().strip("0.,") not in ("", "false", "no") for mark in marks)
