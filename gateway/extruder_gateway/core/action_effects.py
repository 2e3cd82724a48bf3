"""Applies what people do to a line. Each action resets only what it makes untrue."""

from typing import assert_never

from extruder_gateway.core import actions
from extruder_gateway.core.actions import Outcome, RefusedError
from extruder_gateway.core.alarms import LONGEST_SHELF_S, OVERPRESSURE, AlarmKind, alarm_name
from extruder_gateway.core.pressure.monitor import PressureMonitor
from extruder_gateway.core.settings import LineSettings
from extruder_gateway.core.signals import MANDREL_TURNS
from extruder_gateway.core.state import CycleState
from extruder_gateway.core.values import Health
from extruder_gateway.core.wording import alarm_title

NO_READING = "No reading"
_IN_SERVICE = {
    Health.Normal.name: "Its reading is used for as long as it passes the checks.",
    Health.Failure.name: "It still counts as failed, until it is seen to work.",
    NO_READING: "It gives no reading at present.",
}


def change_transducer(
    action: actions.TransducerAction, state: CycleState, monitor: PressureMonitor
) -> Outcome:
    transducers, name = state.pressures.diagnosis.transducers, action.pressure
    if name not in transducers:
        known = ", ".join(transducers)
        raise RefusedError(f'This line has no pressure "{name}". It has: {known}.')
    transducer, marked = transducers[name], state.marks.out_of_service
    was_out = name in marked

    def condition() -> str:
        health = transducer.health(in_service=name not in marked)
        unread = health is Health.Normal and transducer.reading is None
        return NO_READING if unread else health.name

    old = condition()
    match action:
        case actions.TransducerReplaced():
            monitor.replaced(name)
            done = f"The new {name} is recorded, and the old one's faults are forgotten."
        case actions.TransducerRezeroed():
            monitor.zeroed(name)
            done = f"The new zero of {name} is recorded."
        case actions.TransducerServiceSet(in_service=True):
            marked[:] = [other for other in marked if other != name]
            done = f"{name} {'is no longer' if was_out else 'was not'} marked out of service."
        case actions.TransducerServiceSet():
            marked[:] = sorted({*marked, name})
            done = f"{name} {'was already' if was_out else 'is'} out of service."
        case _:
            assert_never(action)
    new = condition()
    if name not in marked:
        sequel = _IN_SERVICE.get(new, "Its reading is still in doubt.")
    elif not isinstance(action, actions.TransducerServiceSet):
        sequel = "It stays out of service until you return it to service."
    elif state.alarms.is_active(AlarmKind.HighPressure, name):
        sequel = "Its high reading still counts, and the alarm stays."
    elif name in monitor.estimator.estimates:
        sequel = "An estimate takes its place."
    else:
        sequel = "There is no estimate at present, so this pressure has no value."
    return Outcome(f"{done} {sequel}", old, new)


def set_mandrel(turns: float, state: CycleState, settings: LineSettings) -> Outcome:
    signal, drive = settings.inputs.get(MANDREL_TURNS), state.drive
    if signal is None:
        raise RefusedError("This line's config has no mandrel_turns input.")
    if drive.mandrel_is_wired:
        raise RefusedError("The mandrel's turns come from the PLC. Enter them there.")
    if not signal.low <= turns <= signal.high:
        raise RefusedError(f"The mandrel runs from {signal.low:g} to {signal.high:g} turns.")
    old, state.marks.entered_turns = state.marks.entered_turns, float(turns)
    return Outcome(
        f"The mandrel is at {turns:g} turns.", "" if old is None else f"{old:g}", f"{turns:g}"
    )


def acknowledge(name: str, state: CycleState, monitor: PressureMonitor) -> Outcome:
    alarm = state.alarms.active.get(name)
    if alarm is None:
        raise RefusedError(f'The alarm "{alarm_title(name)}" is not active.')
    state.alarms.acknowledge(name)
    monitor.acknowledged(alarm)
    old = "acknowledged" if alarm.acknowledged else "unacknowledged"
    return Outcome(f'"{alarm_title(name)}" is acknowledged.', old, "acknowledged")


def shelve(
    action: actions.AlarmShelved, state: CycleState, possible: tuple[tuple[AlarmKind, str], ...]
) -> Outcome:
    name = action.alarm
    kind = next((kind for kind, subject in possible if alarm_name(kind, subject) == name), None)
    if kind is None:
        raise RefusedError(f'This line has no alarm "{name}".')
    if kind in OVERPRESSURE:
        raise RefusedError("An overpressure alarm cannot be shelved.")
    if not 0 <= action.duration_s <= LONGEST_SHELF_S:
        raise RefusedError(f"An alarm can be shelved for up to {LONGEST_SHELF_S / 3600:g} hours.")
    old = "shelved" if name in state.alarms.shelved_until_s else "not shelved"
    state.alarms.shelve(name, state.clock_s + action.duration_s if action.duration_s else None)
    new = f"shelved for {action.duration_s / 60:g} min" if action.duration_s else "not shelved"
    return Outcome(f'"{alarm_title(name)}" is {new}.', old, new)
