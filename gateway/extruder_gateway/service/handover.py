"""Hands what earlier lines left behind to the lines of a config, at a start or a reload.

No overpressure alarm ends here, whatever was renamed, removed or damaged.
"""

import math
from collections.abc import Container, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

import structlog

from extruder_gateway.core.alarms import Alarm, AlarmKind
from extruder_gateway.core.outputs import heartbeat_in, overpressures_in
from extruder_gateway.core.settings import LineSettings
from extruder_gateway.core.state import LASTING_PARTS, CycleState
from extruder_gateway.service.restoring import usable_state
from extruder_gateway.store.entries import AlarmEntry, Row
from extruder_gateway.store.saved_state import CLOCK_SLACK_S, SavedState
from extruder_gateway.store.store import Store
from extruder_gateway.store.wiring import Wiring

log = structlog.get_logger()

# The history is ahead of the saved state by a few cycles after a kill, and never by this many.
OUTDATED_CYCLES = 30
STATE_LOST = (
    "Some of what was saved for this line is lost. Check its alarms, transducers out of service, "
    "product, corrections and totals, then acknowledge."
)
ALL_LOST = "No saved state was found."


@dataclass(slots=True)
class Inheritance:
    state: CycleState
    downtime_s: float = 0.0
    on_record: tuple[Alarm, ...] = ()
    """The alarms that the records show as active."""
    losses: list[str] = field(default_factory=list)
    """Sentences for the operator."""
    is_altered: bool = True
    """False where the cycle that saved it can simply carry on."""

    @property
    def now_s(self) -> float:
        return self.state.clock_s + self.downtime_s


def hand_over(
    store: Store, settings: Mapping[str, LineSettings], unchanged: Container[str], now: datetime
) -> dict[str, Inheritance]:
    """By line. Saves them, and what remains under each name that is gone.

    `unchanged` are the lines that are running with these very settings.
    """
    wiring = store.wiring
    last_rows, states_lost = store.take_evidence()
    left = {
        name: _left_by(name, store.states.get(name), last_rows.get(name), now)
        for name in store.states | last_rows
    }
    heirs = _heirs(left, wiring)
    losses = [ALL_LOST] if states_lost else []
    lines = {name: Inheritance(CycleState(), losses=losses.copy()) for name in settings}
    for old, new in heirs.items():
        lines[new] = line = left[old]
        _follow_names(line, old, settings[new], store, now)
        if line.is_altered or new not in unchanged:
            line.state, given_up = usable_state(settings[new], line.state, line.downtime_s)
            if given_up:
                line.losses.append(_unreadable(given_up))
            log.info("state_restored", line=new, saved_as=old, downtime_s=round(line.downtime_s))
    # A line that is new is the likeliest to be the same machine.
    host = next((name for name in lines if name not in heirs.values()), next(iter(lines)))

    remains = {}
    for name, gone in left.items():
        if name not in heirs:
            if _pass_on(gone, name, lines[host], host, store, now):
                remains[name] = gone
        elif name not in lines:
            # The count shows that the history under this name is accounted for.
            remains[name] = Inheritance(CycleState(heartbeat=gone.state.heartbeat), gone.downtime_s)
    for name, line in lines.items():
        line.state.plc.address = wiring[name].address
        line.state.plc.pressures = _pressures(settings[name], wiring[name])
        if line.losses:
            _tell(line)
        _save(store, name, line, now)
    for name, remainder in remains.items():
        if name not in lines:
            _save(store, name, remainder, now)
    return lines


def _left_by(name: str, saved: SavedState | None, last: Row | None, now: datetime) -> Inheritance:
    if saved is None:
        left = Inheritance(CycleState(), losses=[ALL_LOST])
    else:
        loaded = saved.load()
        state = loaded.state
        left = Inheritance(state, saved.downtime_s(now), tuple(state.alarms.active.values()))
        if loaded.lost:
            places = [".".join(map(str, place)) for place in loaded.lost]
            log.warning("state_partly_restored", line=name, lost=places)
        if parts := [str(place[0]) for place in loaded.lost_for_good]:
            left.losses.append(_unreadable(parts))
        counted = heartbeat_in(last.by_name) if last and ("heartbeat",) not in loaded.lost else 0
        if counted > state.heartbeat + OUTDATED_CYCLES:
            left.losses.append("The saved state was older than the history.")
    if left.losses and last is not None:
        for kind, subject in overpressures_in(last.by_name):
            if not left.state.alarms.is_active(kind, subject):
                message = "It was active when the history ended, and the saved state lacks it."
                left.state.alarms.hold(Alarm(kind, subject, message, left.now_s))
    left.is_altered = bool(left.losses)
    return left


def _heirs(left: Mapping[str, Inheritance], wiring: Mapping[str, Wiring]) -> dict[str, str]:
    addresses = {name: line.address for name, line in wiring.items()}
    # A line that was removed long ago does not take the place of one that has run since.
    ran_s = {at: left[name].downtime_s for name, at in addresses.items() if name in left}
    old: dict[str, str | None] = {}
    for name, line in sorted(left.items(), key=lambda item: item[1].downtime_s):
        at = line.state.plc.address
        old[name] = at if line.downtime_s <= ran_s.get(at, math.inf) + CLOCK_SLACK_S else None
    return successors(old, addresses)


def _follow_names(
    line: Inheritance, old: str, settings: LineSettings, store: Store, now: datetime
) -> None:
    new = settings.name
    names = successors(line.state.plc.pressures, _pressures(settings, store.wiring[new]))
    renamed = line.state.rename_pressures(names)
    moved = [alarm for alarm in line.on_record if old != new or alarm.name in renamed]
    for alarm in moved:
        _record_move(store, now, old, alarm, new, renamed.get(alarm.name, alarm.name))
    line.on_record = tuple(alarm for alarm in line.on_record if alarm not in moved)
    line.is_altered |= old != new or list(names) != list(names.values())


def _pass_on(
    gone: Inheritance, name: str, host: Inheritance, host_name: str, store: Store, now: datetime
) -> bool:
    """Shows a removed line's overpressure alarms and losses on another. True if it had any."""
    alarms = gone.state.alarms.overpressures()
    for alarm in alarms:
        carried = replace(alarm, raised_s=host.now_s - (gone.now_s - alarm.raised_s))
        if "/" not in alarm.subject:
            why = f'Its line, "{name}", has since left the config.'
            carried = replace(carried.orphaned(why), subject=f"{name}/{alarm.subject}")
        host.state.alarms.hold(carried)
        gone.state.alarms.drop(alarm.name)
        _record_move(store, now, name, alarm, host_name, carried.name)
    host.losses += [f'On the former line "{name}": {loss}' for loss in gone.losses]
    host.is_altered |= bool(alarms or gone.losses)
    return bool(alarms or gone.losses)


def _tell(line: Inheritance) -> None:
    """An earlier loss that nobody has acknowledged stays in the message."""
    earlier = line.state.alarms.active.get(AlarmKind.StateLost)
    message = earlier.message if earlier and not earlier.acknowledged else STATE_LOST
    for loss in line.losses:
        if loss not in message:
            message += f" {loss}"
    line.state.alarms.hold(Alarm(AlarmKind.StateLost, "", message, line.now_s))


def _save(store: Store, name: str, line: Inheritance, now: datetime) -> None:
    store.save_state(name, now - timedelta(seconds=line.downtime_s), line.state)


def _record_move(
    store: Store, now: datetime, line: str, alarm: Alarm, to_line: str, to_name: str
) -> None:
    message = f'It goes on as {to_name} on the line "{to_line}".'
    store.record_alarm(AlarmEntry(now, line, alarm.name, "moved", message))
    log.warning("alarm_moved", line=line, alarm=alarm.name, message=message)


def _pressures(settings: LineSettings, wiring: Wiring) -> dict[str, str | None]:
    return {name: wiring.signals[name].address for name in settings.pressures}


def _unreadable(parts: list[str]) -> str:
    words = dict.fromkeys(LASTING_PARTS[part] for part in parts)
    return f"Damaged: {'; '.join(words)}."


def successors(old: Mapping[str, str | None], new: Mapping[str, str | None]) -> dict[str, str]:
    """Each is given as names and the addresses that they are read from. The address decides, and
    failing that the name, so that either may change at a time. One that is gone has no entry."""
    found = {name: name for name, at in old.items() if at and new.get(name) == at}
    free = {at: name for name, at in new.items() if at and name not in found}
    for name, at in old.items():
        if name not in found and at in free:
            found[name] = free.pop(at)
    taken = set(found.values())
    return {name: name for name in old if name in new and name not in taken} | found
