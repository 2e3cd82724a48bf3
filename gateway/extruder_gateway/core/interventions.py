"""Applies what people do to a line. Each event resets only what it makes untrue."""

from typing import assert_never

from extruder_gateway.core import events
from extruder_gateway.core.alarms import LONGEST_SHELF_S, OVERPRESSURE, AlarmKind, alarm_name
from extruder_gateway.core.events import Outcome, RefusedError
from extruder_gateway.core.pressure.monitor import PressureMonitor
from extruder_gateway.core.settings import LineSettings
from extruder_gateway.core.signals import MANDREL_TURNS
from extruder_gateway.core.state import CycleState
from extruder_gateway.core.values import Health


def change_transducer(
    event: events.TransducerEvent, state: CycleState, monitor: PressureMonitor
) -> Outcome:
    transducers, name = state.pressures.diagnosis.transducers, event.pressure
    if name not in transducers:
        known = ", ".join(transducers)
        raise RefusedError(f'This line has no pressure "{name}". It has: {known}.')
    marked = state.marks.out_of_service

    def health() -> str:
        return transducers[name].health(in_service=name not in marked).name

    old = health()
    match event:
        case events.TransducerReplaced():
            monitor.replaced(name)
            message = f"{name} is judged afresh."
        case events.TransducerRezeroed():
            monitor.zeroed(name)
            message = f"{name} starts from its new zero."
        case events.TransducerServiceSet(in_service=True):
            marked[:] = [other for other in marked if other != name]
            message = f"{name} is back in service."
        case events.TransducerServiceSet():
            marked[:] = sorted({*marked, name})
            message = f"{name} is out of service."
        case _:
            assert_never(event)
    if name in marked and not isinstance(event, events.TransducerServiceSet):
        message = f"Recorded. {name} stays out of service until it is put back."
    elif name not in marked and health() != Health.Normal.name:
        message += f" Its health is still {health()}."
    return Outcome(message, old, health())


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
        raise RefusedError(f'The alarm "{name}" is not active.')
    state.alarms.acknowledge(name)
    monitor.acknowledged(alarm)
    old = "acknowledged" if alarm.acknowledged else "unacknowledged"
    return Outcome(f"{name} is acknowledged.", old, "acknowledged")


def shelve(
    event: events.AlarmShelved, state: CycleState, possible: tuple[tuple[AlarmKind, str], ...]
) -> Outcome:
    name = event.alarm
    kind = next((kind for kind, subject in possible if alarm_name(kind, subject) == name), None)
    if kind is None:
        raise RefusedError(f'This line has no alarm "{name}".')
    if kind in OVERPRESSURE:
        raise RefusedError("An overpressure alarm cannot be shelved.")
    if not 0 <= event.duration_s <= LONGEST_SHELF_S:
        raise RefusedError(f"An alarm can be shelved for up to {LONGEST_SHELF_S / 3600:g} hours.")
    old = "shelved" if name in state.alarms.shelved_until_s else "not shelved"
    state.alarms.shelve(name, state.clock_s + event.duration_s if event.duration_s else None)
    new = f"shelved for {event.duration_s / 60:g} min" if event.duration_s else "not shelved"
    return Outcome(f"{name} is {new}.", old, new)
