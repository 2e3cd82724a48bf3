"""The words and tables of the flow report."""

import numpy as np

from extruder_gateway.config.plant_units import Units
from extruder_gateway.config.unit_texts import roughly
from extruder_gateway.core.product.settings import INNER, OUTER, WALL, ProductSettings
from extruder_gateway.training.flow import figures
from extruder_gateway.training.flow.trainer import FlowTraining
from extruder_gateway.training.report import Bullets, Section, Table
from extruder_models.fitting.flow.candidates import PER_REVOLUTION, RIDGE, SCREW, SVR
from extruder_models.fitting.flow.comparison import FOLDS, WINNING_RATIO, learning_curve
from extruder_models.flow.curve import FEWEST_TRUSTED_RUNS
from extruder_models.flow.steady import MIXED_DIES_SCATTER
from extruder_models.tube import inner_diameter_mm, tube_weight_g_m

# Outer and inner diameter, mm, where no product gives its own: a thin, a usual and a thick wall.
EXAMPLE_TUBES = ((16.0, 15.0), (16.0, 13.6), (16.0, 10.0))
MOST_TUBES_SHOWN = 12
# With less spread in pressure at a given speed, the runs cannot tell back flow from slip.
LEAST_PRESSURE_SPREAD = 0.04


def sections(training: FlowTraining, settings: ProductSettings, units: Units) -> list[Section]:
    runs, model = training.files.runs, training.model
    method = (
        f"RMSE in {units.of('cm³/min').unit}, on runs that the model never saw: by "
        f"{FOLDS}-fold cross-validation, with each compound left out, and with each quarter of the "
        "speeds left out. A regression's settings come from a grid search on those same folds, "
        "which flatters it a little. The slipping screw is served unless another has under "
        f"{WINNING_RATIO:.0%} of its error in all three tests. "
        "Tree, forest and MLP are only compared."
    )
    parts = [
        Section("Verdict", verdict(training)),
        Section("Comparison", [method, comparison_table(training, units), _settings(training)]),
    ]
    if training.files.has_pressure:
        note = (
            "Points are runs. Each line is the served model at one speed and its runs' temperature."
        )
        parts.append(
            Section("Throughput against pressure", [note, figures.throughput(runs, model, units)])
        )

    shown = [
        scored
        for scored in training.scores
        if scored is training.chosen or scored.candidate in (SCREW, RIDGE, SVR)
    ]
    if training.chosen.by_run is not None:
        note = "Each run less its prediction while it was left out. A pattern is something missed."
        parts.append(
            Section("Residuals", [note, figures.residuals(training.chosen.runs, shown, units)])
        )
    if len(runs) >= SVR.fewest_runs:
        curves = {scored.candidate.title: learning_curve(scored) for scored in shown}
        note = "Where the solid line is still falling at its end, more runs would help."
        parts.append(Section("Learning curves", [note, figures.learning(curves, units)]))

    note = (
        "What one error does to the tube's values. The thicker the wall, the more the bore feels "
        "an error in flow. A measured length removes the error in line speed."
    )
    return [
        *parts,
        Section("Sensitivity", [note, _sensitivity(settings, units)]),
        Section("Data", [_materials(training, units), _sources(training)]),
    ]


def comparison_table(training: FlowTraining, units: Units) -> Table:
    flow = units.of("cm³/min")
    rows = [
        [
            scored.candidate.title + (" (served)" if scored is training.chosen else ""),
            *("-" if error is None else flow.number(error, 1) for _, error in scored.errors),
        ]
        for scored in training.scores
    ]
    header = [f"RMSE in {flow.unit}, leaving out:", "Runs", "Compounds", "Speeds"]
    return Table(header, rows)


def _settings(training: FlowTraining) -> Bullets:
    return Bullets(
        [
            f"{scored.candidate.title}: "
            + ", ".join(f"{name} {value:g}" for name, value in scored.settings.items())
            for scored in training.scores
            if scored.settings
        ]
    )


def verdict(training: FlowTraining) -> list[str | Bullets]:
    runs, model, chosen = training.files.runs, training.model, training.chosen
    summary = (
        f"Served{', as asked' if training.forced else ''}: {chosen.candidate.title}, from "
        f"{len(runs)} run{'s' * (len(runs) > 1)} of {', '.join(runs.materials)}. "
        f"Expect 95% of flows within {model.uncertainty:.1%}, "
        f"or {model.new_material_uncertainty:.0%} for a compound with no runs."
    )
    notes = [f"Not used: {note}" for note in training.files.set_aside]
    if len(chosen.runs) < len(runs):
        notes.append(f"The models were compared on {len(chosen.runs)} runs drawn at random.")
    if chosen.candidate is PER_REVOLUTION or len(runs) < FEWEST_TRUSTED_RUNS:
        notes.append(
            f"Its values will be Uncertain. {FEWEST_TRUSTED_RUNS} runs or more, at several speeds "
            "and pressures, give a model that can be checked."
        )
    elif _pressure_spread(training) < LEAST_PRESSURE_SPREAD:
        notes.append(
            "Pressure hardly varied at a given speed, so its effect on flow rests on theory. "
            "Add runs with another die, mandrel setting or screen."
        )
    if model.resistance is not None and model.resistance.scatter > MIXED_DIES_SCATTER:
        notes.append(
            f"Pressures scatter by {model.resistance.scatter:.0%} about each die's law. For set-up "
            "advice, name each run's die in a column `die`. The flow sensor does not need it."
        )
    return [summary, Bullets(notes)] if notes else [summary]


def _pressure_spread(training: FlowTraining) -> float:
    """The RMS share of pressure that speed and material do not explain."""
    runs = training.files.runs
    terms = np.column_stack([runs.material[:, None] == runs.materials, np.log(runs.speed_rpm)])
    pressure = np.log(runs.pressure_bar)
    return float(np.std(pressure - terms @ np.linalg.lstsq(terms, pressure)[0]))


def _sensitivity(settings: ProductSettings, units: Units) -> Table:
    rows, size = [], units.of("mm")
    decimals = size.decimals(3)
    for outer_mm, inner_mm in _tubes(settings):
        weight, wall_mm = tube_weight_g_m(outer_mm, inner_mm, 1.0), (outer_mm - inner_mm) / 2
        errors = {
            "flow reads 1% high": (1.01, 0.0),
            "line speed reads 1% high": (1 / 1.01, 0.0),
            units.text("laser reads 0.05 mm high"): (1.0, 0.05),
        }
        for error, (ratio, more_mm) in errors.items():
            bore_mm = inner_diameter_mm(outer_mm + more_mm, weight * ratio, 1.0) or 0.0
            wall_error_mm = (outer_mm + more_mm - bore_mm) / 2 - wall_mm
            rows.append(
                [
                    units.text(f"{outer_mm:g} × {wall_mm:.3g} mm"),
                    error,
                    f"{ratio - 1:+.1%}",
                    f"{size.shown(bore_mm - inner_mm):+.{decimals}f} {size.unit} "
                    f"({bore_mm / inner_mm - 1:+.2%})",
                    f"{size.shown(wall_error_mm):+.{decimals}f} {size.unit} "
                    f"({wall_error_mm / wall_mm:+.2%})",
                ]
            )
    return Table(["Tube", "Error", "Weight", "Inner diameter", "Wall"], rows, word_columns=2)


def _tubes(settings: ProductSettings) -> list[tuple[float, float]]:
    tubes = set()
    for product in settings.products.values():
        sizes = {name: sum(limits) / 2 for name, limits in product.tolerances.items()}
        if OUTER in sizes and (INNER in sizes or WALL in sizes):
            tubes.add((sizes[OUTER], sizes.get(INNER) or sizes[OUTER] - 2 * sizes[WALL]))
    possible = sorted((outer, inner) for outer, inner in tubes if 0 < inner < outer)
    return possible[:MOST_TUBES_SHOWN] or list(EXAMPLE_TUBES)


def _materials(training: FlowTraining, units: Units) -> Table:
    files, rows = training.files, []
    pressure, melt, flow = map(units.of, ("bar", "°C", "kg/h"))
    for name in files.runs.materials:
        own = files.runs[files.runs.material == name]
        spans = [
            f"{roughly(values.min())} to {roughly(values.max())}" if given else "-"
            for values, given in (
                (own.speed_rpm, True),
                (pressure.shown(own.pressure_bar), files.has_pressure),
                (melt.shown(own.temperature_c), files.has_temperature),
                (flow.shown(own.mass_flow_kg_h), True),
            )
        ]
        viscosity = "given" if own.has_viscosity else "assumed"
        rows.append([name, viscosity, ", ".join(sorted(set(own.die))), str(len(own)), *spans])
    header = [
        "Material",
        "Viscosity",
        "Dies",
        "Runs",
        "Speed, rpm",
        f"Pressure, {pressure.unit}",
        f"Melt, {melt.unit}",
        flow.unit,
    ]
    return Table(header, rows, word_columns=3)


def _sources(training: FlowTraining) -> Table:
    rows = [
        [source.file, source.sha256[:12], str(source.rows)] for source in training.files.sources
    ]
    return Table(["File", "SHA-256", "Rows"], rows, word_columns=2)
