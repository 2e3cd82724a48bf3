"""The pressure report, section by section."""

from collections.abc import Mapping

import numpy as np

from extruder_gateway.training.pressure import plots
from extruder_gateway.training.pressure.comparison import Comparison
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


def sections(training: Training, comparison: Comparison | None) -> list[Section]:
    over_time = (
        f"The network sees only the machine's inputs, and here it predicts {left_out(training)} "
        "that it was not fitted to. Dotted lines part the logs. Drag to zoom."
    )
    return [
        Section("Verdict", verdict(training, comparison)),
        Section("Predicted and measured", [over_time, plots.over_time(training)]),
        Section("Errors", _errors(training)),
        *([_present_model(comparison)] if comparison and not comparison.obstacle else []),
        Section("Training ranges", _ranges(training)),
        Section("Input sets", _input_sets(training)),
        Section("Cleaning", _cleaning(training)),
        Section("Correlations", _correlations(training)),
        Section("Search", _search(training)),
    ]


def _errors(training: Training) -> list[Block]:
    rows = [
        [
            name,
            f"{blind.rmse_bar:.2f}",
            held_error(blind),
            f"{blind.availability:.1%}",
            f"{blind.coverage:.1%}",
            f"{blind.rows:,}",
        ]
        for name, blind in training.blind.items()
    ]
    errors = "RMSE, bar", "Last value held, bar"
    header = "Pressure", *errors, "Had a value", "In its 95% interval", "Rows blanked"
    return [
        "A random split flatters a network, since each test row has near twins in training. "
        "Go by the figures for data left out.",
        plots.errors(training),
        "In the blind test each transducer is blanked in turn for 30 of every 36 minutes, and the "
        "service's own cycle estimates it from its last trusted level and the other signals. "
        "The errors include the transducer's own noise. Over days without it they grow.",
        Table(header, rows),
    ]


def _present_model(comparison: Comparison) -> Section:
    rows = [
        [name, f"{score.rmse:.2f}", f"{comparison.new[name].rmse:.2f}"]
        for name, score in comparison.present.items()
    ]
    basis = (
        "The present model may have seen these very rows and the new one is judged without them, "
        "so this favours the present model."
        if comparison.seen_before
        else "Both networks are judged on the same rows, which neither was fitted to."
    )
    table = Table(("Pressure", "Present, RMSE in bar", "New, RMSE in bar"), rows)
    return Section("The model it replaces", [basis, table])


def _ranges(training: Training) -> list[Block]:
    rows = [
        [name, trained.unit, f"{trained.low:.4g}", f"{trained.high:.4g}"]
        for name, trained in training.model.ranges.items()
    ]
    return [
        "Outside these ranges, and in the gaps between the bars, the model is guessing.",
        Table(("Signal", "Unit", "Lowest", "Highest"), rows, word_columns=2),
        plots.input_spread(training),
    ]


def _input_sets(training: Training) -> list[Block]:
    pressures = training.curriculum.pressures
    rows = [
        [
            ", ".join(choice.trial.inputs),
            _shape(choice.trial),
            *(f"{choice.trial.held_out[name].rmse:.2f}" for name in pressures),
            f"{overall_rmse(choice.trial.held_out.values()):.2f}",
            _mean_r2(choice.trial.held_out),
            _mean_r2(choice.random_split),
        ]
        for choice in training.choices
    ]
    header = "Inputs", "Layers", *pressures, "All", "R², left out", "R², random split"
    return [
        "RMSE in bar, on data left out; All is the geometric mean. The service uses the first "
        "network whose inputs are healthy. The one on current, speed and mandrel, as far as the "
        "line has them, leads unless another errs 5% less.",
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
    inputs = training.curriculum.inputs
    components = principal_components(training.curriculum.rows.columns(inputs))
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


def _search(training: Training) -> list[Block]:
    chosen = [choice.trial for choice in training.choices]
    rows = [
        [
            ", ".join(trial.inputs),
            _shape(trial),
            "kept" if any(trial is kept for kept in chosen) else "",
            f"{trial.recipe.decay:g}",
            f"{trial.error:.2f}",
        ]
        for trial in sorted(training.trials, key=lambda trial: trial.error)
    ]
    return [
        "Every network tried, on the rows that have all inputs. Hidden layers of 10 and 8 are kept "
        "unless others err 5% less, and a stronger weight decay unless it costs 2%.",
        Table(("Inputs", "Layers", "", "Weight decay", "RMSE, bar"), rows, word_columns=3),
    ]


def _shape(trial: Trial) -> str:
    return "-".join(map(str, (len(trial.inputs), *trial.recipe.hidden, len(trial.held_out))))


def _mean_r2(each: Mapping[str, Score]) -> str:
    return f"{np.mean([score.r2 for score in each.values()]):.3f}"
