"""The one way in for an operator's action: validate, apply, record, and only then confirm."""

from collections.abc import Mapping
from datetime import UTC, datetime

import structlog

from extruder_gateway.control.actions import ACTIONS
from extruder_gateway.control.board import Board
from extruder_gateway.control.parameters import ParameterError, read_text
from extruder_gateway.core.events import Outcome, RefusedError
from extruder_gateway.store.entries import AuditEntry, StorageError
from extruder_gateway.store.store import Store

log = structlog.get_logger()


class NotSavedError(Exception):
    """The action took effect, and its record still waits for the disk."""


class Desk:
    def __init__(self, board: Board, store: Store) -> None:
        self._board = board
        self._store = store

    async def perform(
        self, user: str, line: str, action: str, parameters: Mapping[str, object], note: str = ""
    ) -> Outcome:
        """The caller has checked the login. A `RefusedError` means that nothing changed."""
        live, chosen = self._board.lines.get(line), ACTIONS.get(action)
        if live is None:
            raise RefusedError(f'There is no line "{line}".')
        if chosen is None or not chosen.offered(live):
            raise RefusedError(f'The line "{line}" has no action "{action}".')
        names = [parameter.name for parameter in chosen.parameters]
        if unknown := parameters.keys() - names:
            takes = ", ".join(names) or "none"
            raise ParameterError(f'{action} has no parameter "{min(unknown)}". It takes: {takes}.')
        values = [parameter.read(parameters.get(parameter.name)) for parameter in chosen.parameters]
        note = read_text("The note", note)

        outcome = live.cycle.apply(chosen.event(*values))

        given = " ".join(f"{name}={value}" for name, value in zip(names, values, strict=True))
        now = datetime.now(UTC)
        entry = AuditEntry(now, line, user, action, outcome.old, outcome.new, note, given)
        log.info("action_performed", line=line, user=user, action=action, parameters=given)
        try:
            await self._store.commit_action(entry, outcome, live.cycle.state, live.simulated)
        except StorageError as error:
            raise NotSavedError(
                f"{outcome.message} Do not enter it again. It is not on disk yet, "
                f"and would be lost in a restart: {error}"
            ) from error
        return outcome
