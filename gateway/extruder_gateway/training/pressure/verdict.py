"""How far to trust a new pressure model, in plain words."""

from collections.abc import Iterator, Mapping

import numpy as np
from scipy.ndimage import uniform_filter1d

from extruder_gateway.config.plant_units import STANDARD_UNITS, PlantUnit, Units
from extruder_gateway.core.signals import SCREW_SPEED
from extruder_gateway.training.blind_test import BlindErrors
from extruder_gateway.training.pressure.comparison import ModelComparison
from extruder_gateway.training.pressure.recordings import DAY_S
from extruder_gateway.training.pressure.trainer import Training
from extruder_gateway.training.pressure.training_plan import steady_rows
from extruder_gateway.training.report import Bullets, Table
from extruder_models.fitting.scores import overall_rmse
from extruder_models.fitting.search import CLEARLY_BETTER

# Errors as shares of the mean pressure. Lots of one resin differ by a few percent.
GOOD_SHARE, FAIR_SHARE = 0.05, 0.15
GOOD = "Good: the fallback can stand in for a transducer that fails."
FAIR = "Fair: the fallback shows the trend of a failed transducer, but not its exact value."
POOR = "Poor: do not rely on the fallback. Train again with more runs and speeds."
UNPROVEN = (
    "Unproven: there is too little production for a full blind test of the fallback. "
    "Train again with two hours or more."
)
# The grade speaks for half-hour outages, and shorter ones flatter any estimate.
LEAST_BLANKED_S = 20 * 60
# Speeds closer than this factor show nothing of how pressure follows speed.
ONE_SPEED_RATIO = 1.1
# A 95% interval that holds less than this misleads.
LEAST_COVERAGE = 0.85
LEAST_AVAILABILITY = 0.9
# Shorter losses are left to the report.
NOTABLE_LOSS_S = 300
# Between rows further apart the process itself moves.
NOISE_PERIOD_S = 10.0
# Several turns of the screw, so that its beat averages out.
NOISE_ROWS = 7
# The largest departures from the running mean are changes of setting.
SHARE_OF_REAL_STEPS = 0.02


def verdict(
    training: Training, comparison: ModelComparison | None, units: Units = STANDARD_UNITS
) -> list[str | Bullets | Table]:
    pressure = units.of("bar")
    remarks = [*_remarks(training), *([_replacement(comparison, pressure)] if comparison else [])]
    return [
        f"Errors (RMSE, {pressure.unit}) on {left_out(training)} that the model never saw. "
        "The fallback is the value published while that transducer is blanked for up to 30 "
        "minutes, and beside it is the error of simply holding its last value.",
        _errors_table(training, pressure),
        _grade(training),
        Bullets(remarks),
    ]


def left_out(training: Training) -> str:
    if training.training_plan.by_whole_runs:
        return "whole runs"
    return "long blocks" if len(training.training_plan.runs) == 1 else "runs and long blocks"


def logs_table(training: Training) -> Table:
    used = [*training.training_plan.inputs, *training.training_plan.pressures]
    rows = []
    for log in training.logs:
        repairs = [repair for repair in log.repairs if repair.signal in used]
        mended = sum(repair.interpolated for repair in repairs)
        lost = sum(repair.in_production for repair in repairs) - mended
        counts = log.source.rows, log.production_s / 60, mended, lost
        rows.append([log.run.name, *(f"{count:,.0f}" for count in counts)])
    header = "Log", "Rows", "Minutes of\nproduction", "Samples\ninterpolated", "Samples\nleft out"
    return Table(header, rows)


def reading_notes(training: Training) -> list[Bullets]:
    notes = [f"{log.run.name}: {note}" for log in training.logs for note in log.reading_notes]
    return [Bullets(notes)] if notes else []


def held_error(blind: BlindErrors, pressure: PlantUnit) -> str:
    return pressure.number(blind.held_rmse_bar, 2) if blind.held_rows else "–"


def _errors_table(training: Training, pressure: PlantUnit) -> Table:
    rows = []
    for name, score in training.choices[0].trial.held_out.items():
        fallback = ["–"] * 3
        if blind := training.blind.get(name):
            fallback = [
                pressure.number(blind.rmse_bar, 2),
                held_error(blind, pressure),
                f"{blind.coverage:.0%}",
            ]
        errors = (pressure.number(bar, 2) for bar in (_noise_bar(training, name), score.rmse))
        rows.append([name, pressure.number(score.level, 1), *errors, *fallback])
    alone = "Pressure", "Mean", "Noise", "Network"
    return Table((*alone, "Fallback", "Last value\nheld", "In its 95%\ninterval"), rows)


def _noise_bar(training: Training, name: str) -> float:
    """The scatter about a running mean, which no estimate can follow."""
    fast = (log.run for log in training.logs if log.period_s <= NOISE_PERIOD_S)
    series = [run.signals[name][run.producing] for run in fast if name in run.signals]
    values = np.concatenate([[], *series])
    values = values[np.isfinite(values)]
    if not values.size:
        return 0.0
    squares = (values - uniform_filter1d(values, NOISE_ROWS)) ** 2
    quiet = squares[squares <= np.quantile(squares, 1 - SHARE_OF_REAL_STEPS)]
    return float(np.sqrt(quiet.mean() * NOISE_ROWS / (NOISE_ROWS - 1)))


def _grade(training: Training) -> str:
    held_out = training.choices[0].trial.held_out
    alone = {name: score.rmse for name, score in held_out.items()}
    share_alone, worst_alone = _worst(training, alone)
    network = f"The network alone is {share_alone:.1%} off at {worst_alone}, noise aside."
    if _unproven(training):
        return f"{UNPROVEN} {network}"
    share, worst = _worst(training, training.model.blind_rmse_bar)
    if share <= GOOD_SHARE and not any(_shortcomings(training)):
        grade = GOOD
    else:
        grade = FAIR if share <= FAIR_SHARE else POOR
    return f"{grade} Noise aside, it is typically {share:.1%} off at {worst}, its worst. {network}"


def _worst(training: Training, rmse_bar: Mapping[str, float]) -> tuple[float, str]:
    held_out = training.choices[0].trial.held_out
    squares = {name: rmse**2 - _noise_bar(training, name) ** 2 for name, rmse in rmse_bar.items()}
    return max((max(s, 0) ** 0.5 / max(held_out[n].level, 1), n) for n, s in squares.items())


def _unproven(training: Training) -> list[str]:
    pressures = training.training_plan.pressures
    return [name for name in pressures if training.blanked_s.get(name, 0) < LEAST_BLANKED_S]


def _shortcomings(training: Training) -> Iterator[str]:
    """What keeps a fallback from being Good, however small its error."""
    for name, blind in training.blind.items():
        if blind.availability < LEAST_AVAILABILITY:
            yield f"{name} had an estimate for only {blind.availability:.0%} of the blind test."
        elif blind.coverage < LEAST_COVERAGE:
            yield f"The interval of {name} is too narrow. More runs would show how it varies."


def _speeds(training: Training) -> str:
    speeds = training.model.ranges[SCREW_SPEED]
    steady = [run.signals[SCREW_SPEED][steady_rows(run)] for run in training.training_plan.runs]
    # The ends of ramps are not speeds that were run.
    slow, usual, fast = np.quantile(np.concatenate(steady), [0.002, 0.5, 0.998])
    known = f"{speeds.low:.4g} to {speeds.high:.4g} {speeds.unit}"
    marked = "untrained: there InTrainingRange is false and the network is Uncertain."
    if fast < ONE_SPEED_RATIO * slow:
        return (
            f"All production was at one screw speed, about {usual:.3g} {speeds.unit}. "
            f"Speeds outside {known} are {marked}"
        )
    return f"The model knows screw speeds of {known}. Other speeds are {marked}"


def _remarks(training: Training) -> Iterator[str]:
    taught = training.training_plan
    yield _speeds(training)
    for name, why in taught.dead.items():
        yield f"{name} is set aside: {why}. Check the transducer, and its column, unit and range."
    for name, why in taught.unused.items():
        yield f"{name} is not used: {why}."
    for name in _unproven(training):
        yield (
            f"{name} was blind-tested for {training.blanked_s.get(name, 0) // 60:.0f} min, "
            f"and a grade needs {LEAST_BLANKED_S // 60}."
        )
    yield from _shortcomings(training)
    for name, blind in training.blind.items():
        if blind.held_rmse_bar < blind.rmse_bar:
            yield f"Holding the last value of {name} would have erred less than the fallback."
    for log in training.logs:
        for repair in log.repairs:
            lost_s = (repair.in_production - repair.interpolated) * log.period_s
            if repair.signal in (*taught.inputs, *taught.pressures) and lost_s >= NOTABLE_LOSS_S:
                yield (
                    f"{log.run.name}: {repair.signal} was {repair.flaw.value} "
                    f"for {lost_s / 60:.0f} min of production, which was left out."
                )
        if log.repeated_rows:
            yield f"{log.run.name} repeats {log.repeated_rows:,} rows of another log, used once."
        elif not any(log.run is run for run in taught.runs):
            yield f"{log.run.name} has no production with a usable pressure, and taught nothing."
    if len(taught.runs) == 1 and np.ptp(taught.rows.time_s) < DAY_S:
        yield "One run cannot show how days and lots differ, so expect larger errors than these."


def _replacement(comparison: ModelComparison, pressure: PlantUnit) -> str:
    if comparison.obstacle:
        return f"The present model cannot be compared. {comparison.obstacle}"
    new, present = overall_rmse(comparison.new.values()), overall_rmse(comparison.present.values())
    figures = f"{pressure.amount(new, 2)} against {pressure.number(present, 2)}"
    if comparison.seen_before:
        return (
            f"The new network errs by {figures} for the present one. The present one may have "
            "seen these same logs, which flatters it: only newer production can tell the two apart."
        )
    if new < CLEARLY_BETTER * present:
        judgement = "better than"
    else:
        judgement = "worse than" if present < CLEARLY_BETTER * new else "about as good as"
    return f"On logs that neither saw, the new network is {judgement} the present one: {figures}."
