"""From recordings to runs that can be learned from, with an account of what was done."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from extruder_gateway.core.health import Fault
from extruder_gateway.core.settings import LineSettings
from extruder_gateway.core.signals import SCREW_SPEED, Signal
from extruder_gateway.training.pressure.diagnosing import (
    Diagnosed,
    LogReadings,
    diagnose,
    survey_of,
    usual_ratios,
)
from extruder_gateway.training.pressure.faults_at_start import opening_flaws
from extruder_gateway.training.pressure.recordings import Recording
from extruder_gateway.training.pressure.samples import (
    SHORT_GAP_S,
    Flaw,
    bridge,
    flawed_samples,
    held,
    mean_period_s,
)
from extruder_gateway.training.pressure.workers import JoblibWorkers
from extruder_models.arrays import Flags, Floats
from extruder_models.fitting.runs import Run
from extruder_models.record import DataSource

# Two logs whose common times agree this often are exports of the same hours.
SAME_HOURS_SHARE = 0.9
# Of several faults in one row, the first here is named. Any other is `Flaw.DISTRUSTED`.
FLAW_OF = {
    Fault.COLLAPSED: Flaw.COLLAPSED,
    Fault.UNEXPLAINED_COLLAPSE: Flaw.COLLAPSED,
    Fault.PINNED: Flaw.PINNED,
    Fault.SHUNT: Flaw.PINNED,
    Fault.FROZEN: Flaw.FROZEN,
    Fault.NEVER_MOVED: Flaw.FROZEN,
    Fault.UNRESPONSIVE: Flaw.UNRESPONSIVE,
    Fault.HIGH_AT_STANDSTILL: Flaw.HIGH_AT_STANDSTILL,
}
ONE_BY_ONE = JoblibWorkers(parallel=False)


@dataclass(frozen=True)
class Repair:
    signal: str
    flaw: Flaw
    rows: int
    in_production: int
    interpolated: int
    """Of those in production. The rest were left out."""


@dataclass
class CleanLog:
    run: Run
    source: DataSource
    reading_notes: Sequence[str]
    period_s: float
    repeated_rows: int
    """Rows that an earlier log holds too."""
    repairs: list[Repair] = field(default_factory=list)

    @property
    def production_s(self) -> float:
        return float(self.run.producing.sum() * self.period_s)

    def note(self, name: str, flaw: Flaw, rows: Flags) -> None:
        if rows.any():
            used = rows & self.run.producing
            mended = used & np.isfinite(self.run.signals[name])
            self.repairs.append(Repair(name, flaw, *(int(m.sum()) for m in (rows, used, mended))))


def clean(
    recordings: Sequence[Recording], settings: LineSettings, workers: JoblibWorkers = ONE_BY_ONE
) -> list[CleanLog]:
    specs: Mapping[str, Signal] = {**settings.inputs, **settings.pressures}
    paced = [recording.each_second() for recording in recordings]
    flaws = [_sample_flaws(log, specs) for log in paced]
    played = list(map(_as_the_service_sees, paced, flaws))
    survey = survey_of(played)
    usual = usual_ratios(survey, settings)
    jobs = [partial(diagnose, log, settings, usual) for log in (*played, survey)]
    *verdicts, overall = workers("Checking the instruments", jobs)
    # Logs that each hold one speed can show only together that a transducer never answers.
    dead = [
        name
        for (name, fault), rows in overall.faults.items()
        if fault is Fault.UNRESPONSIVE and rows[_is_read(survey, name)].all()
    ]
    return [
        _mended(recordings[n], log, flaws[n], verdicts[n], dead, _repeated(log, paced[:n]))
        for n, log in enumerate(paced)
    ]


def _sample_flaws(log: Recording, specs: Mapping[str, Signal]) -> dict[str, dict[Flaw, Flags]]:
    unmarked = np.zeros(len(log.time_s), bool)
    return {
        name: {Flaw.SUSPECT: log.suspect.get(name, unmarked)}
        | flawed_samples(log.signals[name], signal)
        | opening_flaws(log, signal)
        for name, signal in specs.items()
        if name in log.signals
    }


def _as_the_service_sees(log: Recording, flaws: Mapping[str, Mapping[Flaw, Flags]]) -> LogReadings:
    signals = {}
    for name, found in flaws.items():
        fill = bridge if name == SCREW_SPEED else held
        sound = _without(log.signals[name], found)
        signals[name] = np.where(found[Flaw.SUSPECT], np.nan, fill(log.time_s, sound))
    return LogReadings(log.time_s, signals)


def _is_read(log: LogReadings, name: str) -> Flags:
    return np.isfinite(log.signals[name] + log.signals[SCREW_SPEED])


def _mended(
    recording: Recording,
    paced: Recording,
    flaws: Mapping[str, Mapping[Flaw, Flags]],
    verdict: Diagnosed,
    dead: Sequence[str],
    repeated: Flags,
) -> CleanLog:
    time_s, signals, accounts = paced.time_s, {}, {}
    for name, samples in flaws.items():
        failed = _failed(verdict, name)
        if name in dead:
            failed = {Flaw.UNRESPONSIVE: np.ones(len(time_s), bool)}
        found = {**samples} | {f: rows | samples.get(f, False) for f, rows in failed.items()}
        if name in verdict.jumps:
            found[Flaw.SPIKE] = verdict.jumps[name]
        bridged = bridge(time_s, _without(paced.signals[name], found))
        signals[name] = _without(bridged, {Flaw.SUSPECT: samples[Flaw.SUSPECT], **failed})
        accounts[name] = found
    producing = _lasting(time_s, verdict.producing & np.isfinite(signals[SCREW_SPEED]))
    run = Run(recording.name, time_s, signals, producing & ~repeated)
    period_s = mean_period_s(time_s)
    log = CleanLog(run, recording.source, recording.notes, period_s, int(repeated.sum()))
    for name, found in accounts.items():
        counted = np.zeros(len(time_s), bool)
        for flaw, rows in found.items():
            log.note(name, flaw, rows & ~counted)
            counted |= rows
    return log


def _failed(verdict: Diagnosed, name: str) -> dict[Flaw, Flags]:
    failed: dict[Flaw, Flags] = {}
    for fault in dict.fromkeys([*FLAW_OF, *Fault]):
        if (rows := verdict.faults.get((name, fault))) is not None:
            flaw = FLAW_OF.get(fault, Flaw.DISTRUSTED)
            failed[flaw] = rows | failed.get(flaw, False)
    return failed


def _without(values: Floats, flaws: Mapping[Flaw, Flags]) -> Floats:
    return np.where(np.any(list(flaws.values()), axis=0), np.nan, values)


def _lasting(time_s: Floats, producing: Flags) -> Flags:
    """A log that opens, or resumes, on a speed pulse looks like a line that is running."""
    edges = np.flatnonzero(np.diff(producing, prepend=False, append=False))
    for first, end in edges.reshape(-1, 2).tolist():
        producing[first:end] = time_s[end - 1] - time_s[first] >= SHORT_GAP_S
    return producing


def _repeated(recording: Recording, earlier: Sequence[Recording]) -> Flags:
    """A row that is in two logs would be tested on after being learned."""
    repeated = np.zeros(len(recording.time_s), bool)
    first_s, last_s = recording.time_s[[0, -1]]
    overlapping = (one for one in earlier if one.time_s[0] < last_s and one.time_s[-1] > first_s)
    for other in overlapping:
        _, ours, theirs = np.intersect1d(recording.time_s, other.time_s, return_indices=True)
        agree = [
            np.isclose(values[ours], other.signals[name][theirs], rtol=1e-3, equal_nan=True)
            for name, values in recording.signals.items()
            if name in other.signals
        ]
        if ours.size and np.all(agree, axis=0).mean() > SAME_HOURS_SHARE:
            repeated |= np.isin(recording.time_s, other.time_s)
    return repeated
