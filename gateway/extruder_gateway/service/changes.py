"""Notices what changed from one cycle to the next, to log and record it once."""

from collections.abc import Iterator
from datetime import datetime

import structlog

from extruder_gateway.control.board import LiveLine
from extruder_gateway.core.alarms import Alarm
from extruder_gateway.core.cycle import Result
from extruder_gateway.core.values import Health, Value
from extruder_gateway.store.entries import AlarmChange, AlarmEntry
from extruder_gateway.store.store import Store

log = structlog.get_logger()


class ChangeWatch:
    def __init__(self, line: LiveLine, store: Store, alarms: tuple[Alarm, ...]) -> None:
        """`alarms` are those on record as active."""
        self.alarms = alarms
        self._line = line.name
        self._store = store
        self._outputs = outputs = line.cycle.outputs
        self._positions = {output.name: index for index, output in enumerate(outputs)}
        healths = [self._positions[f"{name}.Health"] for name in line.settings.pressures]
        self._watched = [self._positions["State"], *healths]
        self._seen = [Value(None), *[Value(Health.Normal.value)] * len(healths)]

    def notice(self, result: Result, time: datetime) -> bool:
        """True if anything changed that a restart must not forget."""
        changed = False
        values = result.values
        seen = [values[index] for index in self._watched]
        if seen != self._seen:
            for index, old, new in zip(self._watched, self._seen, seen, strict=True):
                if new != old:
                    self._log_output(index, values)
            self._seen, changed = seen, True
        if result.alarms != self.alarms:
            for alarm, change in alarm_changes(self.alarms, result.alarms):
                entry = AlarmEntry(time, self._line, alarm.name, change, alarm.message)
                self._store.record_alarm(entry)
                write = log.warning if change == "raised" else log.info
                write(f"alarm_{change}", line=self._line, alarm=alarm.name, message=alarm.message)
                changed = True
            self.alarms = result.alarms
        return changed

    def _log_output(self, index: int, values: list[Value]) -> None:
        output = self._outputs[index]
        label = output.labels[int(values[index].value or 0)]
        if output.name == "State":
            log.info("line_state_changed", line=self._line, state=label)
            return
        pressure = output.name.removesuffix(".Health")
        reason = values[self._positions[f"{pressure}.Reason"]].value
        log.info("health_changed", line=self._line, pressure=pressure, health=label, reason=reason)


def alarm_changes(
    before: tuple[Alarm, ...], after: tuple[Alarm, ...]
) -> Iterator[tuple[Alarm, AlarmChange]]:
    gone = {alarm.name: alarm for alarm in before}
    for alarm in after:
        old = gone.pop(alarm.name, None)
        if old is None or old.raised_s != alarm.raised_s:
            yield alarm, "raised"
            continue
        if alarm.acknowledged != old.acknowledged:
            yield alarm, "acknowledged" if alarm.acknowledged else "raised"
        if alarm.shelved_until_s != old.shelved_until_s:
            yield alarm, "unshelved" if alarm.shelved_until_s is None else "shelved"
    for alarm in gone.values():
        yield alarm, "cleared"
