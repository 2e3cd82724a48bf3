"""The three alarms of one pressure. An alarm that is active stays so until evidence ends it."""

from dataclasses import dataclass, field

from extruder_gateway.core.alarms import AlarmKind, AlarmList, alarm_name
from extruder_gateway.core.signals import PressureSignal

# How long each must have had no cause, counting only the time in which the line was watched.
CLEARS_AFTER_S = {
    AlarmKind.HighPressure: 60.0,
    AlarmKind.HighPressureEstimated: 30.0,
    AlarmKind.PressureUnmonitored: 10.0,
}
HIGH = AlarmKind.HighPressure


@dataclass(slots=True)
class Latches:
    quiet_s: dict[AlarmKind, float] = field(default_factory=dict)
    needs_operator: bool = False
    """The transducer failed while `HighPressure` stood, so its readings cannot end that."""
    is_over: bool = False

    def hold(
        self,
        kind: AlarmKind,
        signal: PressureSignal,
        cause: str | None,
        watched_s: float | None,
        alarms: AlarmList,
        now_s: float,
    ) -> None:
        """`watched_s` is this cycle's step where it shows the cause to be gone, or else None."""
        if cause is not None:
            self.quiet_s.pop(kind, None)
            alarms.report(now_s, kind, signal.name, cause)
        elif alarm := alarms.active.get(alarm_name(kind, signal.name)):
            if alarm.held and kind is not HIGH:
                return
            quiet_s = self.quiet_s.pop(kind, None)
            if watched_s is not None:
                quiet_s = self.quiet_s[kind] = 0.0 if quiet_s is None else quiet_s + watched_s
                if quiet_s >= CLEARS_AFTER_S[kind]:
                    del self.quiet_s[kind]
                    return
            alarms.report(now_s, kind, signal.name, alarm.message)

    def hold_high(
        self,
        signal: PressureSignal,
        watched_s: float | None,
        alarms: AlarmList,
        now_s: float,
        *,
        failed: bool,
    ) -> None:
        if not (self.is_over or alarms.is_active(HIGH, signal.name)):
            self.needs_operator = False
            return
        if failed and not self.needs_operator:
            self.needs_operator = True
            alarms.renew(HIGH, signal.name)
        cause = None
        if self.is_over or self.needs_operator:
            cause = f"{signal.name} read over its limit of {signal.alarm_high:g} bar."
            if not self.is_over:
                cause += " The transducer has failed since: check the line, then acknowledge."
        self.hold(HIGH, signal, cause, watched_s, alarms, now_s)
