"""What the cleaned logs can teach, and a refusal where that is nothing."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from extruder_gateway.core.line_state import PRODUCING
from extruder_gateway.core.settings import LineSettings
from extruder_gateway.core.signals import (
    MANDREL_TURNS,
    MELT_TEMPERATURE,
    MOTOR_CURRENT,
    SCREW_SPEED,
)
from extruder_gateway.errors import UserError
from extruder_gateway.text import counted
from extruder_gateway.training.pressure.cleaning import CleanLog
from extruder_gateway.training.pressure.samples import Flaw
from extruder_models.arrays import Flags
from extruder_models.fitting.rows import Rows, Stretch, deal, production_rows
from extruder_models.fitting.runs import Run
from extruder_models.fitting.search import InputSet

# The paper's choice first, then its other two, one without current, and a last resort.
INPUT_SETS = (
    (MOTOR_CURRENT, SCREW_SPEED, MANDREL_TURNS),
    (MOTOR_CURRENT, SCREW_SPEED, MANDREL_TURNS, MELT_TEMPERATURE),
    (MOTOR_CURRENT, SCREW_SPEED),
    (SCREW_SPEED, MANDREL_TURNS, MELT_TEMPERATURE),
    (SCREW_SPEED,),
)
OPTIONAL_INPUTS = (MOTOR_CURRENT, MANDREL_TURNS, MELT_TEMPERATURE)
# A line takes about this long to settle at a single speed.
LEAST_PRODUCTION_S = 15 * 60
LEAST_ROWS = 100
# A speed that changes by this share within this time is on a ramp.
RAMP_SHARE, RAMP_S = 0.1, 30.0
# Above a thermocouple's noise, and below one notch of a mandrel.
LEAST_VARIATION_OF_SPAN = 0.003
# An input that fewer of a pressure's rows have would cost more data than it brings.
LEAST_INPUT_SHARE = 0.4
# These say that a log lacks the readings, and not that the transducer is broken.
NOT_THE_TRANSDUCER = (Flaw.MISSING, Flaw.SUSPECT)

MOST_NAMED = 5
WHAT_TO_RECORD = (
    "Record two hours of production or more, a row every 1 to 10 s, with each screw speed that "
    "you run held for 10 minutes or more. Several days are best."
)


@dataclass(frozen=True)
class TrainingPlan:
    logs: list[CleanLog]
    """Those that teach something."""
    stretches: list[Stretch]
    rows: Rows
    pressures: list[str]
    inputs: list[str]
    dead: dict[str, str]
    """Transducers that the logs show to be broken, and how."""
    unused: dict[str, str]
    """Other signals that teach nothing, and why."""

    @property
    def input_sets(self) -> list[InputSet]:
        sets = (tuple(name for name in names if name in self.inputs) for names in INPUT_SETS)
        return list(dict.fromkeys(sets))

    @property
    def runs(self) -> list[Run]:
        return [log.run for log in self.logs]

    @property
    def by_whole_runs(self) -> bool:
        return len(self.stretches) == len(self.runs)


def plan(logs: Sequence[CleanLog], settings: LineSettings) -> TrainingPlan:
    files = ", ".join(log.run.name for log in logs[:MOST_NAMED])
    if len(logs) > MOST_NAMED:
        files += f" and {len(logs) - MOST_NAMED} more"
    if lack := _lack(logs, SCREW_SPEED):
        raise UserError(f"{files}: {lack}{_main_flaw(logs, SCREW_SPEED)}. {WHAT_TO_RECORD}")
    dead, unused = {}, {}
    for name in settings.pressures:
        if lack := _lack(logs, name):
            flaw = _commonest_flaw(logs, name)
            if flaw and flaw not in NOT_THE_TRANSDUCER:
                dead[name] = f"in the training logs it was {flaw.value}"
            else:
                unused[name] = lack + _main_flaw(logs, name)
    pressures = [name for name in settings.pressures if name not in dead | unused]
    useful = [log for log in logs if any(_usable(log, name).any() for name in pressures)]
    runs = [log.run for log in useful]
    optional = [name for name in OPTIONAL_INPUTS if name in settings.inputs]
    if pressures:
        names = [SCREW_SPEED, *optional, *pressures]
        stretches = deal(runs, names)
        rows = production_rows(runs, stretches, names)
        untestable = [name for name in pressures if not _testable(rows, [name])]
        unused |= dict.fromkeys(untestable, "too little of it is left to test on")
        pressures = [name for name in pressures if name not in untestable]
    if not pressures:
        reasons = "".join(f"\n  {name}: {why}." for name, why in (dead | unused).items())
        raise UserError(
            f"{files}: no pressure can be learned.{reasons}\n"
            f"Check each pressure's column, unit and range in the config. {WHAT_TO_RECORD}"
        )
    inputs = [SCREW_SPEED]
    for name in optional:
        if why := _useless(rows, [*inputs, name], pressures, settings.inputs[name].span):
            unused[name] = why + _main_flaw(logs, name)
        else:
            inputs.append(name)
    return TrainingPlan(useful, stretches, rows, pressures, inputs, dead, unused)


def steady_rows(run: Run) -> Flags:
    """Production without its ramps, which pass through speeds too quickly to teach them."""
    speed, steady = run.signals[SCREW_SPEED], run.producing
    for away_s in (-RAMP_S, RAMP_S):
        other = speed.take(np.searchsorted(run.time_s, run.time_s + away_s), mode="clip")
        steady = steady & (np.abs(speed - other) < RAMP_SHARE * speed)
    return steady


def _usable(log: CleanLog, name: str) -> Flags:
    return log.run.producing & np.isfinite(log.run.signals.get(name, np.nan))


def _lack(logs: Sequence[CleanLog], name: str) -> str | None:
    if not any(name in log.run.signals for log in logs):
        return "no log has its column"
    counts = [int(_usable(log, name).sum()) for log in logs]
    rows = sum(counts)
    if not rows:
        return (
            f"there is no production to learn from: the screw never runs above {PRODUCING:.2%} of "
            "its range for long"
            if name == SCREW_SPEED
            else "it has no usable reading in production"
        )
    seconds = sum(count * log.period_s for count, log in zip(counts, logs, strict=True))
    if seconds < LEAST_PRODUCTION_S or rows < LEAST_ROWS:
        minutes = counted(round(seconds / 60), "minute")
        return f"there is production for only {minutes}, in {counted(rows, 'row')}"
    if not any((_usable(log, name) & steady_rows(log.run)).any() for log in logs):
        return f"no screw speed is held for {RAMP_S:.0f} s"
    return None


def _commonest_flaw(logs: Sequence[CleanLog], name: str) -> Flaw | None:
    """Where flaws cost the signal most of its rows."""
    lost: Counter[Flaw] = Counter()
    rows = 0
    for log in (log for log in logs if name in log.run.signals):
        # Without a speed there is no production to count in.
        everywhere = name == SCREW_SPEED
        rows += len(log.run.time_s) if everywhere else log.run.producing.sum()
        for repair in (repair for repair in log.repairs if repair.signal == name):
            flawed = repair.rows if everywhere else repair.in_production
            lost[repair.flaw] += flawed - repair.interpolated
    return lost.most_common(1)[0][0] if lost.total() > rows / 2 else None


def _main_flaw(logs: Sequence[CleanLog], name: str) -> str:
    flaw = _commonest_flaw(logs, name)
    if flaw is None:
        return ""
    remedies = {
        Flaw.MISSING: "; if it is logged only on change, pass --hold",
        Flaw.OUT_OF_RANGE: "; check its unit and range in the config",
    }
    return f" ({name} is mostly {flaw.value}{remedies.get(flaw, '')})"


def _testable(rows: Rows, names: Sequence[str]) -> bool:
    """Whichever fold is left out, enough remains to learn from."""
    counts = np.bincount(rows.fold[rows.known(names)], minlength=1)
    return bool(counts.sum() - counts.max() >= LEAST_ROWS / 4)


def _useless(rows: Rows, inputs: list[str], pressures: list[str], span: float) -> str | None:
    """Why the last of the inputs cannot join the others."""
    for pressure in pressures:
        together = [*inputs, pressure]
        share = rows.known(together).sum() / rows.known([pressure]).sum()
        if share < LEAST_INPUT_SHARE or not _testable(rows, together):
            return f"it has a value in {share:.0%} of the production in which {pressure} has one"
    low, high = np.nanquantile(rows.signals[inputs[-1]], [0.005, 0.995])
    if high - low < LEAST_VARIATION_OF_SPAN * span:
        return f"it stayed at about {(low + high) / 2:.4g}, so its effect cannot be learned"
    return None
