"""Starts a line's cycle from where the last run left it."""

from datetime import datetime

import structlog

from extruder_gateway.core.cycle import Cycle
from extruder_gateway.core.frame import Frame
from extruder_gateway.core.settings import LineSettings
from extruder_gateway.store.saved_state import SavedState

log = structlog.get_logger()


def restore_cycle(settings: LineSettings, saved: SavedState | None, now: datetime) -> Cycle:
    if saved is None:
        return Cycle(settings)
    downtime_s = saved.downtime_s(now)
    signals = [*settings.inputs.values(), *settings.pressures.values()]
    try:
        # State that broke the cycle would do so again after each restart, so try it on a copy.
        trial = Cycle(settings, saved.load(settings.name), downtime_s)
        trial.step(Frame(0.0, {signal.name: signal.low + signal.span / 2 for signal in signals}))
        cycle = Cycle(settings, saved.load(settings.name), downtime_s)
    except Exception as error:  # noqa: BLE001  Damaged state can raise anything.
        log.error("state_not_restored", line=settings.name, problem=repr(error))
        return Cycle(settings)
    log.info("state_restored", line=settings.name, downtime_s=round(downtime_s))
    return cycle
