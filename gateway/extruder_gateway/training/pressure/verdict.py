"""How far to trust a new pressure model, in plain words."""

from collections.abc import Iterator

from extruder_gateway.core.signals import SCREW_SPEED
from extruder_gateway.training.pressure.comparison import Comparison
from extruder_gateway.training.pressure.trainer import Training
from extruder_gateway.training.report import Bullets, Table
from extruder_models.fitting.scores import overall_rmse
from extruder_models.fitting.search import CLEARLY_BETTER

# Errors as shares of the mean pressure. Lots of one resin differ by a few percent.
GRADES = (
    (0.05, "Good: the estimate can stand in for a failed transducer."),
    (0.15, "Fair: the estimate shows the trend of a failed transducer, but not its exact value."),
    (float("inf"), "Poor: do not rely on the estimate. Train again with more runs and speeds."),
)
# A 95% interval that holds less than this misleads.
LEAST_COVERAGE = 0.85
LEAST_AVAILABILITY = 0.9


def verdict(training: Training, comparison: Comparison | None) -> list[str | Bullets | Table]:
    remarks = [*_remarks(training), *([_replacement(comparison)] if comparison else [])]
    return [
        f"Errors (RMSE) on {left_out(training)} that the model never saw. "
        "The fallback is the value published while that transducer is blanked for 30 minutes.",
        _errors_table(training),
        _grade(training),
        Bullets(remarks),
    ]


def left_out(training: Training) -> str:
    if training.curriculum.by_whole_runs:
        return "whole runs"
    return "long blocks" if len(training.curriculum.runs) == 1 else "runs and long blocks"


def logs_table(training: Training) -> Table:
    rows = []
    for log in training.logs:
        mended = sum(repair.interpolated for repair in log.repairs)
        lost = sum(repair.in_production for repair in log.repairs) - mended
        counts = len(log.run.time_s), log.production_s / 60, mended, lost
        rows.append([log.run.name, *(f"{count:,.0f}" for count in counts)])
    header = "Log", "Rows", "Production, minutes", "Samples interpolated", "Samples left out"
    return Table(header, rows)


def _errors_table(training: Training) -> Table:
    rows = []
    for name, score in training.choices[0].trial.held_out.items():
        blind = training.blind.get(name)
        fallback = [f"{blind.rmse_bar:.2f}", f"{blind.coverage:.0%}"] if blind else ["–", "–"]
        rows.append([name, f"{score.level:.1f}", f"{score.rmse:.2f}", *fallback])
    header = "Pressure", "Mean, bar", "Network, bar", "Fallback, bar", "In its 95% interval"
    return Table(header, rows)


def _grade(training: Training) -> str:
    held_out = training.choices[0].trial.held_out
    errors = {name: score.rmse for name, score in held_out.items()} | training.model.blind_rmse_bar
    shares = {name: error / max(held_out[name].level, 1.0) for name, error in errors.items()}
    worst = max(shares, key=shares.__getitem__)
    grade = next(words for limit, words in GRADES if shares[worst] <= limit)
    return (
        f"{grade} It errs most at {worst}, by {errors[worst]:.1f} bar, "
        f"or {shares[worst]:.1%} of the mean pressure there."
    )


def _remarks(training: Training) -> Iterator[str]:
    taught, speeds = training.curriculum, training.model.ranges[SCREW_SPEED]
    yield (
        f"The model knows screw speeds of {speeds.low:.0f} to {speeds.high:.0f} {speeds.unit}. "
        "Outside its training ranges it is guessing."
    )
    for name, why in taught.dead.items():
        yield f"{name} is set aside: {why}. Check the transducer, and its column, unit and range."
    for name, why in taught.unused.items():
        yield f"{name} is not used: {why}."
    for name in taught.pressures:
        if not (blind := training.blind.get(name)):
            yield f"The logs were too short to blind-test {name}."
        elif blind.availability < LEAST_AVAILABILITY:
            yield f"{name} had an estimate for only {blind.availability:.0%} of the blind test."
        elif blind.coverage < LEAST_COVERAGE:
            yield f"The interval of {name} is too narrow. More runs would show how it varies."
    for log in training.logs:
        if log.repeated_rows:
            yield f"{log.run.name} repeats {log.repeated_rows:,} rows of another log, used once."
        elif not any(log.run is run for run in taught.runs):
            yield f"{log.run.name} has no production with a usable pressure, and taught nothing."
    if len(taught.runs) == 1:
        yield "One log cannot show how days and lots differ, so expect larger errors than these."


def _replacement(comparison: Comparison) -> str:
    if comparison.obstacle:
        return f"The present model cannot be compared. {comparison.obstacle}"
    new, present = overall_rmse(comparison.new.values()), overall_rmse(comparison.present.values())
    figures = f"{new:.2f} bar against {present:.2f}"
    if comparison.seen_before:
        return (
            f"The new network errs by {figures} for the present one. The present one was trained "
            "on these same logs, which flatters it: only a newer log can tell the two apart."
        )
    if new < CLEARLY_BETTER * present:
        judgement = "better than"
    else:
        judgement = "worse than" if present < CLEARLY_BETTER * new else "about as good as"
    return f"On logs that neither saw, the new network is {judgement} the present one: {figures}."
