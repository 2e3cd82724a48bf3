"""From recordings to runs that can be learned from, with an account of what was done."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from extruder_gateway.core.line_state import LineStateTracker
from extruder_gateway.core.settings import LineSettings
from extruder_gateway.core.signals import MOTOR_CURRENT, SCREW_SPEED, Signal
from extruder_gateway.core.values import LineState
from extruder_gateway.training.pressure import failures
from extruder_gateway.training.pressure.recordings import Mask, Recording
from extruder_gateway.training.pressure.samples import (
    SHORT_GAP_S,
    Flaw,
    bridge,
    flawed_samples,
    mean_period_s,
)
from extruder_models.fitting.runs import Run
from extruder_models.network import Floats
from extruder_models.record import DataSource

# Two logs whose common times agree this often are exports of the same hours.
SAME_HOURS_SHARE = 0.9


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

    def note(self, name: str, flaw: Flaw, rows: Mask) -> None:
        if rows.any():
            used = rows & self.run.producing
            mended = used & np.isfinite(self.run.signals[name])
            self.repairs.append(Repair(name, flaw, *(int(m.sum()) for m in (rows, used, mended))))

    def leave_out(self, name: str, flaw: Flaw, rows: Mask) -> None:
        rows = rows & np.isfinite(self.run.signals[name])
        self.run.signals[name][rows] = np.nan
        self.note(name, flaw, rows)


def clean(recordings: Sequence[Recording], settings: LineSettings) -> list[CleanLog]:
    logs = [_clean_samples(one, recordings[:n], settings) for n, one in enumerate(recordings)]
    for pressure in settings.pressures.values():
        _leave_out_stuck([log for log in logs if pressure.name in log.run.signals], pressure)
    runs = [log.run for log in logs]
    present = [n for n in settings.pressures if any(n in run.signals for run in runs)]
    usual = {name: failures.UsualLevel.of(runs, name) for name in present}
    for log in logs:
        for name in (name for name in present if name in log.run.signals):
            rows = failures.collapsed(log.run, settings.pressures[name], usual)
            log.leave_out(name, Flaw.COLLAPSED, rows)
        if MOTOR_CURRENT in log.run.signals:
            # A motor that turns draws current.
            idle = log.run.signals[MOTOR_CURRENT] <= 0.01 * settings.inputs[MOTOR_CURRENT].high
            log.leave_out(MOTOR_CURRENT, Flaw.COLLAPSED, idle & log.run.producing)
            log.leave_out(MOTOR_CURRENT, Flaw.FROZEN, failures.frozen(log.run, MOTOR_CURRENT))
    return logs


def _clean_samples(
    recording: Recording, earlier: Sequence[Recording], settings: LineSettings
) -> CleanLog:
    specs: Mapping[str, Signal] = {**settings.inputs, **settings.pressures}
    paced = recording.each_second()
    time_s = paced.time_s
    signals, flaws = {}, {}
    for name in (name for name in specs if name in recording.signals):
        values = paced.signals[name]
        suspect = paced.suspect.get(name, np.zeros(len(time_s), bool))
        flaws[name] = {Flaw.SUSPECT: suspect} | flawed_samples(values, specs[name])
        flawed = np.any(list(flaws[name].values()), axis=0)
        signals[name] = np.where(suspect, np.nan, bridge(time_s, np.where(flawed, np.nan, values)))
    period_s = mean_period_s(time_s)
    repeated = _repeated(paced, earlier)
    producing = _producing(time_s, signals[SCREW_SPEED], specs[SCREW_SPEED], period_s) & ~repeated
    run = Run(recording.name, time_s, signals, producing)
    log = CleanLog(run, recording.source, recording.notes, period_s, int(repeated.sum()))
    for name, found in flaws.items():
        counted = np.zeros(len(time_s), bool)
        for flaw, rows in found.items():
            log.note(name, flaw, rows & ~counted)
            counted |= rows
    return log


def _producing(time_s: Floats, speeds: Floats, signal: Signal, period_s: float) -> Mask:
    """By the service's own tracker, so that the two agree on what production is."""
    known = np.isfinite(speeds)
    after_gap = np.diff(time_s[known], prepend=-np.inf) > max(SHORT_GAP_S, 3 * period_s)
    tracker = LineStateTracker()

    def running(now_s: float, speed: float, joins: bool) -> bool:
        if joins:
            tracker.forget()
        return tracker.update(now_s, speed, signal) is LineState.Running

    producing = known.copy()
    columns = (column.tolist() for column in (time_s[known], speeds[known], after_gap))
    producing[known] = list(map(running, *columns))
    # A log that opens, or resumes, on a speed pulse looks like a line that is running.
    for rows in failures.stretches(producing):
        producing[rows] = time_s[rows.stop - 1] - time_s[rows.start] >= SHORT_GAP_S
    return producing


def _repeated(recording: Recording, earlier: Sequence[Recording]) -> Mask:
    """A row that is in two logs would be tested on after being learned."""
    repeated = np.zeros(len(recording.time_s), bool)
    first_s, last_s = recording.time_s[[0, -1]]
    overlapping = (one for one in earlier if one.time_s[0] < last_s and one.time_s[-1] > first_s)
    for other in map(Recording.each_second, overlapping):
        _, ours, theirs = np.intersect1d(recording.time_s, other.time_s, return_indices=True)
        agree = [
            np.isclose(values[ours], other.signals[name][theirs], rtol=1e-3, equal_nan=True)
            for name, values in recording.signals.items()
            if name in other.signals
        ]
        if ours.size and np.all(agree, axis=0).mean() > SAME_HOURS_SHARE:
            repeated |= np.isin(recording.time_s, other.time_s)
    return repeated


def _leave_out_stuck(logs: Sequence[CleanLog], pressure: Signal) -> None:
    def dead_in(some: Sequence[CleanLog]) -> bool:
        values, speed = (
            np.concatenate([log.run.signals[name] for log in some])
            for name in (pressure.name, SCREW_SPEED)
        )
        return failures.unresponsive(values, speed, pressure)

    # A log at one speed cannot show it alone.
    dead_throughout = bool(logs) and dead_in(logs)
    for log in logs:
        if dead_throughout or (log.run.producing.any() and dead_in([log])):
            log.leave_out(pressure.name, Flaw.UNRESPONSIVE, np.ones_like(log.run.producing))
        log.leave_out(pressure.name, Flaw.PINNED, failures.pinned(log.run, pressure))
        log.leave_out(pressure.name, Flaw.FROZEN, failures.frozen(log.run, pressure.name))
