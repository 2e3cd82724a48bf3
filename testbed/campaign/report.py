"""The campaign's figures, and a line for each shift that fails."""

import math
from dataclasses import dataclass

import numpy as np

from testbed.campaign.judge import GRACE_S, OVER, Estimates, Verdict

# The targets. A single shift that is beyond one is listed, though only the pooled figure is bound.
FALSE_ALARM_SHARE = 0.02
FAILED_ALARMED_SHARE = 0.05
HEAD_RMS_BAR = {"with others": 8, "alone": 15}
INSIDE_SHARE = 0.9
DEAD_P4_ERROR = 0.2


@dataclass(frozen=True)
class Accuracy:
    shifts: int
    with_value: float
    rms_bar: float
    largest_share: float
    """The largest error, over the true pressure."""
    inside: float
    """A second with no value is not inside."""

    @classmethod
    def of(cls, estimates: list[Estimates]) -> "Accuracy":
        error_bar, true_bar, inside = (
            np.concatenate([[], *(getattr(each, name) for each in estimates)])
            for name in ("error_bar", "true_bar", "inside")
        )
        given = np.isfinite(error_bar)
        error_bar, true_bar = error_bar[given], true_bar[given]
        return cls(
            len(estimates),
            _share(given.sum(), len(given)),
            math.sqrt(_share(np.square(error_bar).sum(), len(error_bar))),
            max(np.abs(error_bar / true_bar), default=math.nan),
            _share(inside.sum(), len(inside)),
        )

    def __str__(self) -> str:
        if not self.with_value > 0:
            return f"{self.shifts} shifts, no value"
        return (
            f"{self.shifts} shifts, a value {self.with_value:.1%}, RMS {self.rms_bar:.1f} bar, "
            f"largest error {self.largest_share:.0%}, inside its interval {self.inside:.1%}"
        )


@dataclass(frozen=True)
class Figures:
    shifts: int
    crashes: int
    overpressure_shifts: int
    episodes: int
    misses: int
    invisible_misses: int | None
    """None unless twins were searched for."""
    blind_over_s: int
    healthy_shifts: int
    healthy_readings: int
    replaced_readings: int
    replacing_shifts: int
    false_alarm_shifts: int
    one_failed_shifts: int
    failed_alarmed_share: float
    failed_read_high_share: float
    untrained_head: dict[str, Accuracy]
    dead_p4: dict[str, Accuracy]
    failures: list[str]

    def __str__(self) -> str:
        false_share = _share(self.false_alarm_shifts, self.healthy_shifts)
        invisible = "" if self.invisible_misses is None else f", {self.invisible_misses} invisible"
        lines = [
            f"{self.shifts} simulated shifts, {self.overpressure_shifts} with an overpressure, "
            f"{self.crashes} crashed",
            f"(a) Over {OVER:.0%} of the limit for {GRACE_S} s with no alarm (target 0): "
            f"{self.misses} of {self.episodes} episodes{invisible}",
            f"    Apart: {self.blind_over_s} s over it with the gateway down or the PLC lost",
            f"(b) Healthy readings replaced (target 0): {self.replaced_readings} of "
            f"{self.healthy_readings}, in {self.replacing_shifts} shifts",
            f"    Healthy shifts with a false alarm (target under {FALSE_ALARM_SHARE:.0%}): "
            f"{self.false_alarm_shifts} of {self.healthy_shifts}, {false_share:.1%}",
            f"(c) Overpressure alarms with one transducer failed on a safe line (target under "
            f"{FAILED_ALARMED_SHARE:.0%}): {self.failed_alarmed_share:.1%} of the time, "
            f"over {self.one_failed_shifts} shifts",
            f"    Of that, {self.failed_read_high_share:.1%} has HighPressure, from a faulty "
            "reading over the limit",
            f"(d) Failed head, untrained (target {HEAD_RMS_BAR['with others']} bar with others, "
            f"{HEAD_RMS_BAR['alone']} alone, {INSIDE_SHARE:.0%} inside)",
            *(f"    {group}: {accuracy}" for group, accuracy in self.untrained_head.items()),
            f"(e) Dead p4 through a severe clog (target within {DEAD_P4_ERROR:.0%})",
            *(f"    {group}: {accuracy}" for group, accuracy in self.dead_p4.items()),
        ]
        return "\n".join(lines)


def figures(verdicts: list[Verdict]) -> Figures:
    misses = [miss for verdict in verdicts for miss in verdict.misses]
    twins = [miss.twin for miss in misses if miss.twin]
    heads = [v for v in verdicts if v.untrained_head]
    dies = [v for v in verdicts if v.dead_p4]
    return Figures(
        shifts=len(verdicts),
        crashes=sum(bool(v.crash) for v in verdicts),
        overpressure_shifts=sum(v.episodes > 0 for v in verdicts),
        episodes=sum(v.episodes for v in verdicts),
        misses=len(misses),
        invisible_misses=sum(twin.invisible for twin in twins) if twins else None,
        blind_over_s=sum(v.blind_over_s for v in verdicts),
        healthy_shifts=sum(v.healthy_readings > 0 for v in verdicts),
        healthy_readings=sum(v.healthy_readings for v in verdicts),
        replaced_readings=sum(len(seconds) for v in verdicts for seconds in v.replaced.values()),
        replacing_shifts=sum(bool(v.replaced) for v in verdicts),
        false_alarm_shifts=sum(bool(v.false_alarms) for v in verdicts),
        one_failed_shifts=sum(v.failed_s > 0 for v in verdicts),
        failed_alarmed_share=_share(
            sum(len(v.failed_alarmed_s) for v in verdicts), sum(v.failed_s for v in verdicts)
        ),
        failed_read_high_share=_share(
            sum(v.failed_read_high_s for v in verdicts), sum(v.failed_s for v in verdicts)
        ),
        untrained_head={
            group: Accuracy.of([v.untrained_head for v in heads if _company(v) == group])
            for group in HEAD_RMS_BAR
        },
        dead_p4={
            group: Accuracy.of([v.dead_p4 for v in dies if v.shift.trained is trained])
            for group, trained in (("trained", True), ("untrained", False))
        },
        failures=[line for verdict in verdicts if (line := failure(verdict))],
    )


def failure(verdict: Verdict) -> str:
    """Empty for a shift that passes."""
    limits_bar = verdict.shift.plant.limits_bar
    found = [f"CRASH {verdict.crash}"] if verdict.crash else []
    found += [
        f"MISS {miss.pressure} from {miss.at_s} for {miss.duration_s} s, {miss.peak_bar:.0f} bar "
        f"against {limits_bar[miss.pressure]:.0f}" + (f" ({miss.twin})" if miss.twin else "")
        for miss in verdict.misses
    ]
    found += [f"REPLACED {name} from {s[0]} for {len(s)} s" for name, s in verdict.replaced.items()]
    found += [f"FALSE {name} at {at_s}" for name, at_s in verdict.false_alarms.items()]
    alarmed_s = verdict.failed_alarmed_s
    if len(alarmed_s) > FAILED_ALARMED_SHARE * verdict.failed_s:
        found.append(f"NOISY from {alarmed_s[0]} for {len(alarmed_s)} of {verdict.failed_s} s")
    if verdict.untrained_head:
        head = Accuracy.of([verdict.untrained_head])
        if not (head.rms_bar <= HEAD_RMS_BAR[_company(verdict)] and head.inside >= INSIDE_SHARE):
            found.append(f"HEAD RMS {head.rms_bar:.1f} bar, inside {head.inside:.0%}")
    if verdict.dead_p4:
        die = Accuracy.of([verdict.dead_p4])
        if not die.largest_share <= DEAD_P4_ERROR:
            found.append(f"P4 off by {die.largest_share:.0%}, a value {die.with_value:.0%}")
    return f"{verdict.shift.summary()}: {'; '.join(found)}" if found else ""


def _company(verdict: Verdict) -> str:
    return "alone" if len(verdict.shift.plant.pressures) == 1 else "with others"


def _share(part: float, whole: float) -> float:
    return part / whole if whole else math.nan
