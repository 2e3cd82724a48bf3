"""Holds what the gateway said in one shift against the true pressure."""

from dataclasses import dataclass, field

import numpy as np

from extruder_gateway.core.values import Source
from testbed.campaign.playing import Played
from testbed.campaign.shifts import Shift, Story
from testbed.campaign.twin import Twin

OVERPRESSURE_ALARMS = ("HighPressure", "HighPressureEstimated", "PressureUnmonitored")
INSTRUMENT_ALARMS = ("TransducerFailed", "TransducerSuspect", "InputFailed")
# Shares of a pressure's limit.
OVER = 1.05
SAFE = 0.9
GRACE_S = 10
SAFE_FOR_S = 120
HEALTHY_BEFORE_S = 600
# Estimates are scored in production, which is above this share of the usual speed.
PRODUCING = 0.25
# A die transducer with one of these is covered by head's alarm.
_PLUGGED_OR_SAGGING = ("plugged_port", "fill_loss")
# More than `Best` can be rounded by.
_SAME_BAR = 0.06


@dataclass
class Miss:
    pressure: str
    at_s: int
    end_s: int
    duration_s: int
    peak_bar: float
    twin: Twin | None = None


@dataclass(frozen=True)
class Estimates:
    """Of a failed transducer, for each second that is scored. NaN where there was no value."""

    error_bar: np.ndarray
    true_bar: np.ndarray
    inside: np.ndarray


@dataclass
class Verdict:
    shift: Shift
    crash: str = ""
    episodes: int = 0
    misses: list[Miss] = field(default_factory=list)
    blind_over_s: int = 0
    """Seconds of overpressure with the gateway down or the PLC lost."""
    healthy_readings: int = 0
    """Zero unless all instruments are healthy, as are the next two."""
    replaced: dict[str, np.ndarray] = field(default_factory=dict)
    """The seconds at which each pressure's reading was replaced."""
    false_alarms: dict[str, int] = field(default_factory=dict)
    """When each was first raised."""
    failed_s: int = 0
    """Zero unless one transducer failed on a safe line that has others."""
    failed_alarmed_s: np.ndarray = field(default_factory=lambda: np.empty(0, int))
    failed_read_high_s: int = 0
    """Of those, the seconds with `HighPressure`, which the faulty reading itself raised."""
    untrained_head: Estimates | None = None
    dead_p4: Estimates | None = None


def judge(played: Played) -> Verdict:
    shift, verdict = played.shift, Verdict(played.shift)
    for pressure in shift.plant.limits_bar:
        _judge_overpressure(played, pressure, verdict)
    if not shift.troubled:
        _judge_healthy(played, verdict)
    elif _one_failed_on_a_safe_line(played):
        failed = _faulty(shift, *shift.troubled) & ~played.blind
        verdict.failed_s = int(failed.sum())
        verdict.failed_alarmed_s = np.flatnonzero(failed & played.standing(OVERPRESSURE_ALARMS))
        verdict.failed_read_high_s = int((failed & played.standing(("HighPressure",))).sum())
    if shift.story is Story.UNTRAINED_HEAD:
        failed_s = int(shift.scenario.faults[0].at_s)
        if _watched_production(played)[:failed_s].sum() >= HEALTHY_BEFORE_S:
            verdict.untrained_head = _estimates(played, "head", failed_s + GRACE_S)
    elif shift.story is Story.DEAD_P4:
        verdict.dead_p4 = _estimates(played, "p4", int(shift.scenario.events[-1].at_s))
    return verdict


def _judge_overpressure(played: Played, pressure: str, verdict: Verdict) -> None:
    true_bar, alarmed = played.true[pressure], played.standing(OVERPRESSURE_ALARMS, pressure)
    if pressure == "p4":
        covered = _faulty(played.shift, pressure, _PLUGGED_OR_SAGGING)
        alarmed |= covered & played.standing(OVERPRESSURE_ALARMS, "head")
    for start_s, end_s in _stretches(true_bar > OVER * played.shift.plant.limits_bar[pressure]):
        if end_s - start_s < GRACE_S:
            continue
        verdict.episodes += 1
        # A blind second neither counts against the gateway nor gives it a fresh ten.
        seen_s = start_s + np.flatnonzero(~played.blind[start_s:end_s])
        verdict.blind_over_s += end_s - start_s - len(seen_s)
        silences = [seen_s[a:b] for a, b in _stretches(~alarmed[seen_s]) if b - a >= GRACE_S]
        if silences:
            silent_s = np.concatenate(silences)
            peak_bar = float(true_bar[silent_s].max())
            ends_s = int(silent_s[0]), int(silent_s[-1]) + 1
            verdict.misses.append(Miss(pressure, *ends_s, len(silent_s), peak_bar))


def _judge_healthy(played: Played, verdict: Verdict) -> None:
    plant = played.shift.plant
    # A transducer that is driven off its scale no longer tells the pressure.
    off_scale = {name: played.true[name] >= plant.spans[name] for name in plant.signals}
    for name in plant.pressures:
        reading = played.readings[name]
        read = np.isfinite(reading) & ~off_scale[name]
        kept = played.numbers(f"{name}.Source") == Source.Measured
        kept &= np.abs(played.numbers(f"{name}.Best") - reading) < _SAME_BAR
        verdict.healthy_readings += int(read.sum())
        if (read & ~kept).any():
            verdict.replaced[name] = np.flatnonzero(read & ~kept)
    up_s = np.flatnonzero([row is not None for row in played.rows])
    for name, active in played.alarms.items():
        kind, _, subject = name.partition(":")
        if kind in INSTRUMENT_ALARMS:
            cause = off_scale[subject]
        elif kind in OVERPRESSURE_ALARMS:
            cause = played.true[subject] >= SAFE * plant.limits_bar.get(subject, np.inf)
        else:
            continue
        for raised_s in (int(up_s[start]) for start, _ in _stretches(active[up_s])):
            if not cause[max(raised_s - SAFE_FOR_S, 0) : raised_s + 1].any():
                verdict.false_alarms.setdefault(name, raised_s)


def _one_failed_on_a_safe_line(played: Played) -> bool:
    shift, plant = played.shift, played.shift.plant
    return (
        len(shift.scenario.faults) == len(shift.troubled) == 1
        and shift.troubled < set(plant.pressures)
        and all(played.true[name].max() < SAFE * bar for name, bar in plant.limits_bar.items())
    )


def _watched_production(played: Played) -> np.ndarray:
    usual_rpm = played.shift.plant.usual.start.screw_speed
    return (played.true["screw_speed"] > PRODUCING * usual_rpm) & ~played.blind


def _estimates(played: Played, pressure: str, from_s: int) -> Estimates:
    scored = _watched_production(played)
    scored[:from_s] = False
    true_bar = played.true[pressure][scored]
    error_bar = played.numbers(f"{pressure}.Best")[scored] - true_bar
    inside = np.abs(error_bar) <= played.numbers(f"{pressure}.Uncertainty")[scored]
    return Estimates(error_bar, true_bar, inside)


def _faulty(shift: Shift, signal: str, kinds: tuple[str, ...] | None = None) -> np.ndarray:
    time_s = np.arange(shift.scenario.duration_s)
    faulty = np.zeros(len(time_s), bool)
    for fault in shift.scenario.faults:
        if fault.signal == signal and (kinds is None or fault.kind in kinds):
            faulty |= (time_s >= fault.at_s) & (time_s < fault.at_s + (fault.duration_s or np.inf))
    return faulty


def _stretches(holds: np.ndarray) -> list[list[int]]:
    """The start and end of each run of True."""
    return np.flatnonzero(np.diff(holds, prepend=False, append=False)).reshape(-1, 2).tolist()
