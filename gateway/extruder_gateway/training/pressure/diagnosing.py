"""Plays a log to the service's own detectors, and says with hindsight what they distrusted."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from extruder_gateway.core.drive import Drive
from extruder_gateway.core.health import RULES, Diagnosis, Fault, Trust
from extruder_gateway.core.line_state import PRODUCING, TURNING
from extruder_gateway.core.pressure.baseline import Baseline
from extruder_gateway.core.pressure.detectors.standstill import HIGHEST_ZERO
from extruder_gateway.core.pressure.diagnosis import DiagnosisState, LineDiagnosis
from extruder_gateway.core.pressure.load import UsualReadings
from extruder_gateway.core.pressure.transducer import Transducer
from extruder_gateway.core.settings import LineSettings
from extruder_gateway.core.signals import SCREW_SPEED
from extruder_gateway.core.values import LineState
from extruder_gateway.training.pressure.samples import SHORT_GAP_S, mean_period_s
from extruder_models.arrays import Flags, Floats, Indices
from extruder_models.fitting.rows import evenly

# While the screw stands, a row this often shows each transducer's zero.
IDLE_ROW_S = 60.0
# So many rows of all the logs together show what is usual, and what never moves.
SURVEY_ROWS, SURVEY_ROW_S = 2000, 5.0
# Low, so that a shunt left on for most of the logs does not make the true readings look collapsed.
USUAL_QUANTILE = 0.25
# A real loss of feed is mended, or the line is stopped, sooner than this.
LONGEST_LOSS_OF_FEED_S = 600.0


@dataclass(frozen=True)
class LogReadings:
    """All that a worker needs of a log, so that it does not import the readers of logs."""

    time_s: Floats
    signals: Mapping[str, Floats]


@dataclass(frozen=True)
class Diagnosed:
    producing: Flags
    faults: Mapping[tuple[str, Fault], Flags]
    """By signal, from when each began until its sensor was seen to work again."""
    jumps: Mapping[str, Flags]
    """Samples in which a pressure had jumped alone."""


def diagnose(log: LogReadings, settings: LineSettings, usual: Mapping[str, float]) -> Diagnosed:
    """`usual` is from `usual_ratios`. A missing reading is not held against its sensor."""
    inputs = {name: each for name, each in settings.inputs.items() if name in log.signals}
    pressures = {name: each for name, each in settings.pressures.items() if name in log.signals}
    settings = replace(settings, inputs=inputs, pressures=pressures, pressure_model=None)
    drive, baseline = Drive(), Baseline(settings)
    drive.fit_to(inputs)
    transducers = {name: Transducer() for name in pressures}
    ratios = {name: usual[name] for name in pressures if name in usual}
    line = LineDiagnosis(settings, DiagnosisState(transducers, UsualReadings(ratios)), drive)
    sensors = {name: each.diagnosis for name, each in drive.inputs.items()}
    sensors |= {name: each.diagnosis for name, each in transducers.items()}

    producing = np.zeros(len(log.time_s), bool)
    jumps = {name: producing.copy() for name in pressures}
    last_rows: dict[tuple[str, Fault, float], int] = {}
    for row, now_s, step_s, readings in _cycles(log, settings):
        if not step_s:
            drive.line.forget()
        if drive.line.state is not LineState.Running:
            line.line_changed()
        values = drive.step(readings, inputs, now_s, step_s, line.load, {})
        baselines = baseline.at(drive.speed_rpm or baseline.middle_rpm, None)
        line.step(now_s, step_s, readings, values, baselines, estimates={}, comparisons={})
        producing[row] = line.producing
        for name, transducer in transducers.items():
            if transducer.detectors.jumps.before_jump is not None:
                jumps[name][row] = True
        for name, diagnosis in sensors.items():
            if diagnosis.found:
                last_rows |= {(name, *standing): row for standing in _standing(diagnosis)}

    faults: dict[tuple[str, Fault], Flags] = defaultdict(lambda: np.zeros_like(producing))
    for (name, fault, began_s), last in last_rows.items():
        brief = log.time_s[last] - began_s < LONGEST_LOSS_OF_FEED_S
        if not (brief and fault is Fault.UNEXPLAINED_COLLAPSE):
            faults[name, fault][np.searchsorted(log.time_s, began_s) : last + 1] = True
    return Diagnosed(producing, dict(faults), jumps)


def usual_ratios(survey: LogReadings, settings: LineSettings) -> dict[str, float]:
    """Of each pressure under load to its baseline, so that one dead for a whole log is found."""
    baseline, speeds = Baseline(replace(settings, pressure_model=None)), survey.signals[SCREW_SPEED]
    at_speed = speeds > max(PRODUCING * settings.inputs[SCREW_SPEED].high, 0)
    ratios = {}
    for name in (name for name in settings.pressures if name in survey.signals):
        values = survey.signals[name]
        loaded = at_speed & (values > HIGHEST_ZERO * settings.pressures[name].span)
        if loaded.any():
            expected = [baseline.at(rpm, None)[name] for rpm in speeds[loaded].tolist()]
            ratios[name] = float(np.quantile(values[loaded] / expected, USUAL_QUANTILE))
    return ratios


def survey_of(logs: Sequence[LogReadings]) -> LogReadings:
    """A short log made of them all, one after another."""
    rows = [evenly(np.arange(len(log.time_s)), SURVEY_ROWS // len(logs) + 1) for log in logs]
    signals = {
        name: np.concatenate(
            [
                log.signals[name][kept] if name in log.signals else np.full(len(kept), np.nan)
                for log, kept in zip(logs, rows, strict=True)
            ]
        )
        for name in dict.fromkeys(name for log in logs for name in log.signals)
    }
    return LogReadings(np.arange(sum(map(len, rows)), dtype=np.float64) * SURVEY_ROW_S, signals)


def _standing(diagnosis: Diagnosis) -> Iterator[tuple[Fault, float]]:
    """A probation is not counted: if the fault returns within it, it is covered then."""
    for fault, finding in diagnosis.found.items():
        distrusts = RULES[fault].trust is not Trust.FULL and not RULES[fault].only_a_doubt
        if distrusts and finding.working_s is None:
            yield fault, finding.began_s


def _cycles(
    log: LogReadings, settings: LineSettings
) -> Iterator[tuple[int, float, float, dict[str, float]]]:
    """The row, its time, the step to it and its readings. After a gap the step is zero."""
    rows = _worth_playing(log, settings)
    known_s = log.time_s[np.isfinite(log.signals[SCREW_SPEED])]
    gaps = np.diff(known_s, prepend=-np.inf) > max(SHORT_GAP_S, 3 * mean_period_s(log.time_s))
    time_s = log.time_s[rows]
    joins = np.diff(np.searchsorted(known_s[gaps], time_s, side="right"), prepend=0) > 0
    steps_s = np.where(joins, 0.0, np.diff(time_s, prepend=0.0))
    names = [*settings.inputs, *settings.pressures]
    table = np.column_stack([time_s, steps_s, *(log.signals[name][rows] for name in names)])
    for row, cells in zip(rows.tolist(), table, strict=True):
        now_s, step_s, *values = cells.tolist()
        yield row, now_s, step_s, {n: x for n, x in zip(names, values, strict=True) if x == x}


def _worth_playing(log: LogReadings, settings: LineSettings) -> Indices:
    rows = np.flatnonzero(np.isfinite(log.signals[SCREW_SPEED]))
    turning = log.signals[SCREW_SPEED][rows] > TURNING * settings.inputs[SCREW_SPEED].high
    beside = np.diff(turning, prepend=False) | np.diff(turning, append=False)
    due = np.diff(log.time_s[rows] // IDLE_ROW_S, prepend=-np.inf) > 0
    return rows[turning | beside | due]
