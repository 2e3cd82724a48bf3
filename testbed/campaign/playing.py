"""Plays a shift through the cycle. Nothing else in the campaign calls the gateway's core."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter

from extruder_gateway.core.actions import AlarmAcknowledged, RefusedError
from extruder_gateway.core.cycle import Cycle, CycleState
from extruder_gateway.core.frame import Absence, Frame, NoReading
from testbed.campaign.cache import simulated, trained_model
from testbed.campaign.shifts import Shift

_STATE_JSON = TypeAdapter(CycleState)
_LOST = NoReading(Absence.BAD, "the PLC reports a Bad status")
_NO_PLC = NoReading(Absence.NO_CONNECTION, "the PLC does not answer")


@dataclass(frozen=True)
class Played:
    """A shift, second by second."""

    shift: Shift
    true: dict[str, np.ndarray]
    readings: dict[str, np.ndarray]
    """NaN where the gateway got none."""
    columns: dict[str, int]
    """Each output's place in a row."""
    rows: list
    """None while the gateway is down."""
    alarms: dict[str, np.ndarray]
    """Whether it stands, for each alarm that ever did."""
    blind: np.ndarray
    """The gateway is down, or says that it has lost the PLC."""

    def numbers(self, output: str) -> np.ndarray:
        column = self.columns[output]
        return np.array([row[column].value if row else None for row in self.rows], float)

    def standing(self, kinds: tuple[str, ...], subject: str | None = None) -> np.ndarray:
        stands = np.zeros(len(self.rows), bool)
        for name, active in self.alarms.items():
            kind, _, about = name.partition(":")
            if kind in kinds and subject in (None, about):
                stands |= active
        return stands


def play(shift: Shift, folder: Path) -> Played:
    plant, duration_s = shift.plant, shift.scenario.duration_s
    settings = plant.settings(trained_model(plant, folder) if shift.trained else None)
    served, true = simulated(shift.scenario, folder)
    down, offline = _during(shift.restarts, duration_s), _during(shift.outages, duration_s)
    readings = {name: np.where(down | offline, np.nan, served[name]) for name in plant.signals}
    for gap, names in shift.lost_samples:
        for name in names:
            readings[name][gap.seconds] = np.nan
    actions = defaultdict(list)
    for timed in shift.actions:
        actions[timed.at_s].append(timed.action)

    cycle, rows, stepped_s = Cycle(settings), [None] * duration_s, -1
    alarms = defaultdict(lambda: np.zeros(duration_s, bool))
    table = np.array(list(readings.values())).T.tolist()
    for now_s in np.flatnonzero(~down).tolist():
        if now_s > stepped_s + 1:
            saved = _STATE_JSON.validate_json(_STATE_JSON.dump_json(cycle.state))
            cycle = Cycle(settings, saved, float(now_s - stepped_s))
        absent = _NO_PLC if offline[now_s] else _LOST
        frame = {n: x if x == x else absent for n, x in zip(readings, table[now_s], strict=True)}
        result = cycle.step(Frame(float(now_s), frame))
        rows[now_s], stepped_s = result.values, now_s
        for alarm in result.alarms:
            alarms[alarm.name][now_s] = True
        due = actions.get(now_s, [])
        if shift.acknowledge_every_s and now_s % shift.acknowledge_every_s == 0:
            due = due + [AlarmAcknowledged(a.name) for a in result.alarms if not a.acknowledged]
        for event in due:
            with suppress(RefusedError):
                cycle.apply(event)
    columns = {output.name: index for index, output in enumerate(cycle.outputs)}
    blind = down | alarms.get("PlcDisconnected", False)
    return Played(shift, true, readings, columns, rows, dict(alarms), blind)


def _during(gaps, duration_s: int) -> np.ndarray:
    seconds = np.zeros(duration_s, bool)
    for gap in gaps:
        seconds[gap.seconds] = True
    return seconds
