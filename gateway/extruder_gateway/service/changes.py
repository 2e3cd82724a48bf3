"""Notices what changed from one cycle to the next, to log and record it once."""

from collections.abc import Iterator
from datetime import datetime

import structlog

from extruder_gateway.config.plant_units import Units
from extruder_gateway.control.live_lines import LiveLine
from extruder_gateway.core.alarms import Alarm
from extruder_gateway.core.cycle import CycleResult
from extruder_gateway.core.values import Health, LineState
from extruder_gateway.store.entries import AlarmChange, AlarmEntry
from extruder_gateway.store.store import Store

log = structlog.get_logger()


class ChangeWatch:
    def __init__(
        self, line: LiveLine, store: Store, alarms: tuple[Alarm, ...], units: Units
    ) -> None:
        """`alarms` are those on record as active."""
        self._alarms = alarms
        self._line = line.name
        self._store = store
        self._units = units
        self._state: LineState | None = None
        self._health = dict.fromkeys(line.settings.pressures, Health.Normal)
        self._model_is_stale = False

    def notice(self, result: CycleResult, time: datetime) -> bool:
        """True if anything changed that a restart must not forget."""
        changed = False
        if result.line.state.value != self._state:
            self._state, changed = result.line.state.choice(LineState), True
            log.info("line_state_changed", line=self._line, state=self._state.name)
        for name, pressure in result.pressures.items():
            if pressure.health.value != self._health[name]:
                self._health[name], changed = pressure.health.choice(Health), True
                health = self._health[name].name
                reason = self._units.text(str(pressure.reason.value or ""))
                log.info(
                    "health_changed", line=self._line, pressure=name, health=health, reason=reason
                )
        stale = bool(result.line.pressure_model_stale.value)
        if stale and not self._model_is_stale:
            remedy = "Run `train pressure` and `activate`, then reload."
            log.warning("pressure_model_stale", line=self._line, remedy=remedy)
        self._model_is_stale = stale
        return self.notice_alarms(result.alarms, time) or changed

    def notice_alarms(self, alarms: tuple[Alarm, ...], time: datetime) -> bool:
        if alarms == self._alarms:
            return False
        changes = list(alarm_changes(self._alarms, alarms))
        for alarm, change in changes:
            self._store.record_alarm(
                AlarmEntry(time, self._line, alarm.name, change, alarm.message)
            )
            write = log.warning if change == "raised" else log.info
            write(
                f"alarm_{change}",
                line=self._line,
                alarm=alarm.name,
                message=self._units.text(alarm.message),
            )
        self._alarms = alarms
        return bool(changes)


def alarm_changes(
    before: tuple[Alarm, ...], after: tuple[Alarm, ...]
) -> Iterator[tuple[Alarm, AlarmChange]]:
    gone = {alarm.name: alarm for alarm in before}
    for alarm in after:
        old = gone.pop(alarm.name, None)
        if old is None or old.raised_s != alarm.raised_s or (alarm.held and not old.held):
            yield alarm, "raised"
            continue
        if alarm.acknowledged != old.acknowledged:
            yield alarm, "acknowledged" if alarm.acknowledged else "raised"
        if alarm.shelved_until_s != old.shelved_until_s:
            yield alarm, "unshelved" if alarm.shelved_until_s is None else "shelved"
    for alarm in gone.values():
        yield alarm, "cleared"
