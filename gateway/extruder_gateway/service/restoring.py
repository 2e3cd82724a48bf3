"""Starts a line's cycle from where the last run left it."""

from collections.abc import Iterator
from dataclasses import replace

import structlog

from extruder_gateway.core.alarms import AlarmList
from extruder_gateway.core.cycle import Cycle
from extruder_gateway.core.frame import Frame
from extruder_gateway.core.settings import LineSettings
from extruder_gateway.core.state import LASTING_PARTS, CycleState
from extruder_gateway.store.saved_state import STATE_JSON

log = structlog.get_logger()


def usable_state(
    settings: LineSettings, state: CycleState, downtime_s: float
) -> tuple[CycleState, list[str]]:
    """As much of it as a cycle can run on, and the lasting parts that were given up.

    State that broke the cycle would do so again after each restart, so it is tried on a copy.
    """
    signals = [*settings.inputs.values(), *settings.pressures.values()]
    frame = Frame(0.0, {signal.name: signal.low + signal.span / 2 for signal in signals})
    for candidate, given_up in _candidates(state):
        try:
            copy = STATE_JSON.validate_python(STATE_JSON.dump_python(candidate))
            Cycle(settings, copy, downtime_s).step(frame)
        except Exception as error:  # noqa: BLE001  Damaged state can raise anything.
            log.error("state_not_restored", line=settings.name, problem=repr(error))
        else:
            return candidate, given_up
    alarms = AlarmList()
    for alarm in state.alarms.overpressures():
        alarms.hold(replace(alarm, raised_s=0.0))
    return CycleState(alarms=alarms), list(LASTING_PARTS)


def _candidates(state: CycleState) -> Iterator[tuple[CycleState, list[str]]]:
    yield state, []
    lasting, fresh = state.without_private_parts(), CycleState()
    yield lasting, []
    for part in LASTING_PARTS:
        if part not in ("alarms", "clock_s"):
            yield replace(lasting, **{part: getattr(fresh, part)}), [part]
