"""What a line shows in place of a cycle that raised an error."""

from dataclasses import fields

from extruder_gateway.control.live_lines import Snapshot
from extruder_gateway.core.alarms import AlarmKind
from extruder_gateway.core.cycle import Cycle
from extruder_gateway.core.declaration import OutputGroup, declared
from extruder_gateway.core.frame import Frame
from extruder_gateway.core.outputs import LineOutputs
from extruder_gateway.core.pressure.outputs import PressureOutputs
from extruder_gateway.core.result import CycleResult
from extruder_gateway.core.values import Health, LineState, Source, Status, Value

MESSAGE = "An error in the gateway keeps it from judging this line. Its log has the cause."
# As long as the cycle itself takes to believe that a pressure has fallen.
_HIGH_PRESSURE_STANDS_S = 60.0
_BAD = Value(None, Status.BadInternalError)


def failed_result(cycle: Cycle, frame: Frame, last: Snapshot | None) -> CycleResult:
    """No value is offered, no alarm ends, and a reading over its limit still raises one."""
    state, settings = cycle.state, cycle.settings
    if last is not None:
        state.clock_s = max(state.clock_s, last.result.time_s + frame.time_s - last.frame.time_s)
    now_s, alarms = state.clock_s, state.alarms
    alarms.reported.update(alarms.active)
    alarms.report(now_s, AlarmKind.CycleFailed, "", MESSAGE)
    for name, pressure in settings.pressures.items():
        bar, limit = frame.readings.get(name), pressure.alarm_high
        if limit is not None and isinstance(bar, float) and limit < bar <= pressure.possible[1]:
            message = f"{name} reads above its limit of {limit:g} bar."
            alarms.report(
                now_s, AlarmKind.HighPressure, name, message, off_delay_s=_HIGH_PRESSURE_STANDS_S
            )
    active = alarms.settle(now_s)
    state.heartbeat += 1

    line = LineOutputs(
        state=Value(LineState.Disconnected.value),
        in_training_range=Value(False),
        pressure_model_stale=Value(False),
        heartbeat=Value(state.heartbeat),
        alarms=Value(" ".join(alarm.name for alarm in active if alarm.shelved_until_s is None)),
    )
    told = {
        "source": Value(Source.Unavailable.value),
        "health": Value(Health.Failure.value),
        "reason": Value(MESSAGE),
    }
    each = PressureOutputs(**{f.name: told.get(f.name, _BAD) for f in fields(PressureOutputs)})
    named = dict(zip(declared(LineOutputs), OutputGroup(LineOutputs).values(line), strict=True))
    for name in settings.pressures:
        named |= {f"{name}.{member.title()}": value for member, value in told.items()}
    return CycleResult(
        values=[named.get(output.name, _BAD) for output in cycle.outputs],
        alarms=active,
        time_s=now_s,
        line=line,
        pressures=dict.fromkeys(settings.pressures, each),
        product=None,
        inputs=dict.fromkeys(settings.inputs, _BAD),
        entered=last.result.entered if last else {},
        shelves=alarms.shelves(),
    )
