"""A pressure under its `alarm_low`: a burst disc, a leak, a torn screen or a loss of feed."""

from collections.abc import Mapping

from extruder_gateway.core.alarms import AlarmKind, AlarmList
from extruder_gateway.core.health import Fault
from extruder_gateway.core.pressure.detectors.view import LineView
from extruder_gateway.core.pressure.outputs import PressureOutputs
from extruder_gateway.core.pressure.transducer import Transducer
from extruder_gateway.core.signals import PressureSignal
from extruder_gateway.core.timing import followed
from extruder_gateway.core.values import LineState, Source

# Longer than a spike or a lost sample. The alarm ends this share above its limit.
DELAY_S, DEADBAND = 5.0, 0.05
# A transducer that may just have died gets the time that its verdict takes.
VERDICT_S = 9.0
# A screw is slowing under this share of its recent speed, and the mean's time constant.
SLOWING, RECENT_S = 0.95, 10.0
LOW = AlarmKind.LowPressure


class LowPressures:
    def __init__(self, signals: Mapping[str, PressureSignal], alarms: AlarmList) -> None:
        self._limits = {n: s.alarm_low for n, s in signals.items() if s.alarm_low is not None}
        self._alarms, self._recent_rpm = alarms, 0.0

    def report(
        self,
        line: LineView,
        pressures: Mapping[str, PressureOutputs],
        transducers: Mapping[str, Transducer],
    ) -> None:
        if line.state is not LineState.Running or not self._limits:
            return
        # A line stays Running while it slows to a stop, and its pressures rightly fall.
        self._recent_rpm = followed(self._recent_rpm, line.speed_rpm, line.step_s, RECENT_S)
        slowing = line.speed_rpm < SLOWING * self._recent_rpm
        for name, limit in self._limits.items():
            bar, active = pressures[name].best.value, self._alarms.is_active(LOW, name)
            if not isinstance(bar, float) or bar >= limit + active * DEADBAND * abs(limit):
                continue
            if active or not slowing:
                undecided = Fault.UNCONFIRMED in transducers[name].diagnosis.found
                measured = pressures[name].source.value == Source.Measured
                verb = "reads" if measured else "is estimated"
                message = (
                    f"{name} {verb} under its low limit of {limit:g} bar. "
                    "Check for a burst disc, a leak or an empty hopper."
                )
                delay_s = VERDICT_S if undecided else DELAY_S
                self._alarms.report(line.now_s, LOW, name, message, on_delay_s=delay_s)
