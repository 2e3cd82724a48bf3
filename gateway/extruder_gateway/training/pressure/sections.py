"""The pressure report, section by section."""

from collections.abc import Mapping

import numpy as np

from extruder_gateway.config.plant_units import STANDARD_UNITS, PlantUnit, Units
from extruder_gateway.config.unit_texts import roughly
from extruder_gateway.training.pressure import plots
from extruder_gateway.training.pressure.comparison import ModelComparison
from extruder_gateway.training.pressure.trainer import Training
from extruder_gateway.training.pressure.verdict import (
    held_error,
    left_out,
    logs_table,
    reading_notes,
    verdict,
)
from extruder_gateway.training.report import Block, Section, Table
from extruder_models.fitting.exploration import principal_components
from extruder_models.fitting.scores import Score, overall_rmse
from extruder_models.fitting.search import Trial


def sections(
    training: Training, comparison: ModelComparison | None, units: Units = STANDARD_UNITS
) -> list[Section]:
    pressure = units.of("bar")
    over_time = (
        f"The network sees only the machine's inputs, and here it predicts {left_out(training)} "
        "that it was not fitted to. Dotted lines part the logs. Drag to zoom."
    )
    return [
        Section("Verdict", verdict(training, comparison, units)),
        Section("Predicted and measured", [over_time, plots.over_time(training, pressure)]),
        Section("Errors", _errors(training, pressure)),
        *([_present_model(comparison, pressure)] if comparison and not comparison.obstacle else []),
        Section("Training ranges", _ranges(training, units)),
        Section("Input sets", _input_sets(training, pressure)),
        Section("Cleaning", _cleaning(training)),
        Section("Correlations", _correlations(training)),
        Section("Search", _search(training, pressure)),
    ]


def _errors(training: Training, pressure: PlantUnit) -> list[Block]:
    rows = [
        [
            name,
            pressure.number(blind.rmse_bar, 2),
            held_error(blind, pressure),
            f"{blind.availability:.1%}",
            f"{blind.coverage:.1%}",
            f"{blind.rows:,}",
        ]
        for name, blind in training.blind.items()
    ]
    errors = f"RMSE, {pressure.unit}", f"Last value held, {pressure.unit}"
    header = "Pressure", *errors, "Had a value", "In its 95% interval", "Rows blanked"
    return [
        "A random split flatters a network, since each test row has near twins in training. "
        "Go by the figures for data left out.",
        plots.errors(training, pressure),
        "In the blind test each transducer is blanked in turn for 30 of every 36 minutes, and the "
        "service's own cycle estimates it from its last trusted level and the other signals. "
        "The errors include the transducer's own noise. Over days without it they grow.",
        Table(header, rows),
    ]


def _present_model(comparison: ModelComparison, pressure: PlantUnit) -> Section:
    rows = [
        [name, pressure.number(score.rmse, 2), pressure.number(comparison.new[name].rmse, 2)]
        for name, score in comparison.present.items()
    ]
    basis = (
        "The present model may have seen these very rows and the new one is judged without them, "
        "so this favours the present model."
        if comparison.seen_before
        else "Both networks are judged on the same rows, which neither was fitted to."
    )
    table = Table(
        ("Pressure", *(f"{m}, RMSE in {pressure.unit}" for m in ("Present", "New"))), rows
    )
    return Section("The model it replaces", [basis, table])


def _ranges(training: Training, units: Units) -> list[Block]:
    rows = []
    for name, trained in training.model.ranges.items():
        to = units.of(trained.unit)
        rows.append(
            [name, to.unit, roughly(to.shown(trained.low)), roughly(to.shown(trained.high))]
        )
    return [
        "Outside these ranges, and in the gaps between the bars, the model is guessing.",
        Table(("Signal", "Unit", "Lowest", "Highest"), rows, word_columns=2),
        plots.input_spread(training, units),
    ]


def _input_sets(training: Training, pressure: PlantUnit) -> list[Block]:
    pressures = training.training_plan.pressures
    rows = [
        [
            ", ".join(choice.trial.inputs),
            _shape(choice.trial),
            *(pressure.number(choice.trial.held_out[name].rmse, 2) for name in pressures),
            pressure.number(overall_rmse(choice.trial.held_out.values()), 2),
            _mean_r2(choice.trial.held_out),
            _mean_r2(choice.random_split),
        ]
        for choice in training.choices
    ]
    header = "Inputs", "Layers", *pressures, "All", "R², left out", "R², random split"
    return [
        f"RMSE in {pressure.unit}, on data left out; All is the geometric mean. The service uses "
        "the first network whose inputs are healthy. The one on current, speed and mandrel, as far "
        "as the line has them, leads unless another errs 5% less.",
        Table(header, rows, word_columns=2),
    ]


def _cleaning(training: Training) -> list[Block]:
    rows = [
        [
            log.run.name,
            repair.signal,
            repair.flaw.value,
            *(f"{count:,}" for count in (repair.rows, repair.in_production, repair.interpolated)),
        ]
        for log in training.logs
        for repair in log.repairs
    ]
    header = "Log", "Signal", "Was", "Samples", "In production", "Of those, interpolated"
    return [
        "Only production is learned from: no standstill, speed pulse or first 90 s of a start. "
        "Short gaps are interpolated, and long ones are left out. A wrapped value is a small "
        "negative logged as about 65535, or a mean that includes one.",
        logs_table(training),
        Table(header, rows, word_columns=3) if rows else "No sample needed repair.",
        *reading_notes(training),
    ]


def _correlations(training: Training) -> list[Block]:
    inputs = training.training_plan.inputs
    components = principal_components(training.training_plan.rows.columns(inputs))
    rows = [
        [str(number), f"{share:.1%}", *(f"{loading:.2f}" for loading in loadings)]
        for number, (share, loadings) in enumerate(
            zip(components.variance_shares, components.loadings, strict=True), start=1
        )
    ]
    return [
        plots.correlation_map(training),
        "The principal components of the scaled inputs show how independently they were varied. "
        "They do not say which input predicts pressure.",
        Table(("Component", "Share of variance", *inputs), rows),
    ]


def _search(training: Training, pressure: PlantUnit) -> list[Block]:
    chosen = [choice.trial for choice in training.choices]
    rows = [
        [
            ", ".join(trial.inputs),
            _shape(trial),
            "kept" if any(trial is kept for kept in chosen) else "",
            f"{trial.recipe.decay:g}",
            pressure.number(trial.error, 2),
        ]
        for trial in sorted(training.trials, key=lambda trial: trial.error)
    ]
    return [
        "Every network tried, on the rows that have all inputs. Hidden layers of 10 and 8 are kept "
        "unless others err 5% less, and a stronger weight decay unless it costs 2%.",
        Table(
            ("Inputs", "Layers", "", "Weight decay", f"RMSE, {pressure.unit}"), rows, word_columns=3
        ),
    ]


def _shape(trial: Trial) -> str:
    return "-".join(map(str, (len(trial.inputs), *trial.recipe.hidden, len(trial.held_out))))


def _mean_r2(each: Mapping[str, Score]) -> str:
    return f"{np.mean([score.r2 for score in each.values()]):.3f}"
