"""The three alarms that keep an overpressure from passing unseen."""

from dataclasses import dataclass

from extruder_gateway.core.alarms import AlarmKind, AlarmList
from extruder_gateway.core.faults import HEALTH, Fault
from extruder_gateway.core.pressure.estimator import Estimate
from extruder_gateway.core.pressure.transducer import Transducer
from extruder_gateway.core.signals import PressureSignal
from extruder_gateway.core.timing import held, lasted
from extruder_gateway.core.values import Health, LineState

CLEAR_AFTER_S = 60.0
ESTIMATE_OFF_DELAY_S = 30.0
# An estimate clears this share under the limit.
ESTIMATE_DEADBAND = 0.02


@dataclass(slots=True)
class HighPressure:
    """Only readings and operators move this latch. It never sees an estimate."""

    highest_bar: float | None = None
    below_s: float | None = None
    needs_operator: bool = False
    is_over: bool = False

    def update(
        self,
        transducer: Transducer,
        signal: PressureSignal,
        alarms: AlarmList,
        now_s: float,
        step_s: float,
    ) -> None:
        reading, found, limit = transducer.reading, transducer.findings.found, signal.alarm_high
        self.is_over = False
        if reading is not None and limit is not None and reading > limit:
            # A wire known to be broken would otherwise hold the alarm for months.
            known_broken = Fault.PINNED in found or Fault.OUT_OF_SERVICE in found
            self.is_over = reading < signal.high or not known_broken
            if self.is_over:
                self.highest_bar = max(self.highest_bar or reading, reading)
        if self.highest_bar is None:
            return
        failed = any(HEALTH[fault] in (Health.Failure, Health.CheckFunction) for fault in found)
        lost = reading is None and Fault.OFF_SCALE in found
        if (failed or lost) and not self.needs_operator:
            self.needs_operator = True
            alarms.renew(AlarmKind.HighPressure, signal.name)
        believed_below = reading is not None and not found and not self.is_over
        self.below_s = held(self.below_s, believed_below, step_s)
        if lasted(self.below_s, CLEAR_AFTER_S) and not self.needs_operator:
            self.highest_bar = self.below_s = None
            return
        message = f"{signal.name} read over its limit of {limit:g} bar."
        if self.needs_operator and not self.is_over:
            message += " The transducer has failed since: check the line, then acknowledge."
        alarms.report(now_s, AlarmKind.HighPressure, signal.name, message)

    def acknowledge(self) -> None:
        """Clears an alarm that readings cannot clear."""
        if not self.is_over and (self.needs_operator or self.below_s is None):
            self.highest_bar, self.below_s, self.needs_operator = None, None, False


def report_unseen(
    signal: PressureSignal,
    estimate: Estimate | None,
    line_state: LineState,
    alarms: AlarmList,
    now_s: float,
    *,
    healthy: bool,
    followed: bool,
    unseen_bar: float,
) -> None:
    """`followed` says that a healthy pressure would show this one rising.

    `unseen_bar` is how far the pressure may lie above its estimate, which leans on its own level.
    """
    name, limit = signal.name, signal.alarm_high
    if limit is None:
        return
    if estimate is not None:
        kind = AlarmKind.HighPressureEstimated
        highest = estimate.bar + max(unseen_bar, 0 if healthy else estimate.half_width_bar)
        near = highest > limit * (1 - ESTIMATE_DEADBAND)
        if highest > limit or (near and alarms.is_active(kind, name)):
            verb = "is estimated" if estimate.bar > limit else "may be"
            message = f"{name} {verb} over its limit of {limit:g} bar."
            alarms.report(now_s, kind, name, message, off_delay_s=ESTIMATE_OFF_DELAY_S)
    if healthy or line_state not in (LineState.Starting, LineState.Running):
        return
    if estimate is None or not followed:
        starting = line_state is LineState.Starting
        why = "no model foresees a start" if starting else "no healthy pressure stands in for it"
        message = f"{name} has no healthy reading, and {why}. An overpressure would go unseen."
        alarms.report(now_s, AlarmKind.PressureUnmonitored, name, message)
