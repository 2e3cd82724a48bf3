"""The one way in for an operator's action: validate, apply, record, and only then confirm."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime

import structlog

from extruder_gateway.config.plant_units import Units
from extruder_gateway.control.action_table import ACTIONS, ActionForm
from extruder_gateway.control.live_lines import LiveLines
from extruder_gateway.control.parameters import ParameterError, read_text
from extruder_gateway.core.actions import Outcome, RefusedError
from extruder_gateway.store.entries import AuditEntry, StorageError
from extruder_gateway.store.store import Store

log = structlog.get_logger()


class NotSavedError(Exception):
    """The action took effect, and its record still waits for the disk."""


class ActionRunner:
    def __init__(self, live_lines: LiveLines, store: Store) -> None:
        self._live_lines = live_lines
        self._store = store

    async def perform(
        self, user: str, line: str, action: str, parameters: Mapping[str, object], note: str = ""
    ) -> Outcome:
        """The caller has checked the login. A `RefusedError` means that nothing changed."""
        live, chosen = self._live_lines.lines.get(line), ACTIONS.get(action)
        if live is None:
            raise RefusedError(f'There is no line "{line}".')
        if chosen is None or not chosen.offered(live):
            raise RefusedError(f'The line "{line}" has no action "{action}".')
        units = self._live_lines.config.plant_units
        values = _read(chosen, parameters, units)
        note = read_text("The note", note)

        try:
            outcome = live.cycle.apply(chosen.make(*values.values()))
        except RefusedError as refusal:
            raise type(refusal)(units.text(str(refusal))) from None

        message = units.text(outcome.message)
        given = " ".join(f"{name}={value}" for name, value in values.items())
        now = datetime.now(UTC)
        entry = AuditEntry(now, line, user, action, outcome.old, outcome.new, note, given)
        live.recent_actions.append(entry)
        log.info("action_performed", line=line, user=user, action=action, parameters=given)
        try:
            await self._store.commit_action(entry, outcome, live.cycle.state, live.simulated)
        except StorageError as error:
            raise NotSavedError(
                f"{message} Do not enter it again. It is not on disk yet, "
                f"and would be lost in a restart: {error}"
            ) from error
        return replace(outcome, message=message)


def _read(action: ActionForm, given: Mapping[str, object], units: Units) -> dict[str, object]:
    """In the action's order, and in standard units."""
    parameters = list(action.parameters)
    if action.which_sample and action.which_sample.name in given:
        parameters.append(action.which_sample)
    asked = [parameter.in_units(units).name for parameter in parameters]
    if unknown := given.keys() - asked - {parameter.name for parameter in parameters}:
        takes = ", ".join(asked) or "none"
        raise ParameterError(f'{action.name} has no parameter "{min(unknown)}". It takes: {takes}.')
    return {parameter.name: parameter.take(given, units) for parameter in parameters}
