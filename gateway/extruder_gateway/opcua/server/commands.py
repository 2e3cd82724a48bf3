"""A line's actions as writable tags, and the outcome of the last action by tag or by method."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import IntEnum
from functools import partial
from typing import Any, NamedTuple

from extruder_gateway.config.plant_units import Units
from extruder_gateway.control.action_runner import ActionRunner, NotSavedError
from extruder_gateway.control.action_table import ActionForm, actions_for
from extruder_gateway.control.live_lines import LiveLine
from extruder_gateway.control.parameters import Parameter, ParameterError, ParameterKind
from extruder_gateway.core.actions import RefusedError, UnconfirmedError
from extruder_gateway.core.alarms import alarm_name
from extruder_gateway.core.values import Kind, Output
from extruder_gateway.opcua.server.output_nodes import VARIANT_TYPES, tag_node
from extruder_gateway.opcua.stack import limits
from extruder_gateway.opcua.stack.codes import Codes, Id
from extruder_gateway.opcua.stack.nodes import Node, Variable
from extruder_gateway.opcua.stack.tags import ServedTag, ServedTags

FOLDER = "Commands"
# Long enough to weigh a piece; an entry left from the last shift must not count.
ENTRY_LIFETIME_S = 900.0

KINDS = {
    ParameterKind.NUMBER: Kind.NUMBER,
    ParameterKind.TEXT: Kind.TEXT,
    ParameterKind.FLAG: Kind.FLAG,
}
_BLANK = {Kind.NUMBER: 0.0, Kind.TEXT: "", Kind.FLAG: False, Kind.COUNT: 0, Kind.CHOICE: 0}


class ActionResult(IntEnum):
    NothingYet = 0
    Done = 1
    Refused = 2
    NeedsConfirmation = 3
    DoneButNotSaved = 4


_RESULT = Output(
    "Result", Kind.CHOICE, "How the last action ended.", labels=tuple(ActionResult.__members__)
)
_MESSAGE = Output("Message", Kind.TEXT, "What the last action did, or why it was refused.")
_COUNT = Output("Count", Kind.COUNT, "Rises after each action, once its result is shown.")


class Answer(NamedTuple):
    status: int
    result: ActionResult
    message: str


@dataclass(frozen=True, slots=True)
class _Entry:
    user: str
    written_s: float


def converted(value: Any, kind: Kind) -> float | str | bool | None:
    """None if it is of no such type. HMIs send numbers and bits in whichever type they have."""
    match kind, value:
        case Kind.FLAG, 0 | 1:
            return bool(value)
        case Kind.NUMBER, int() | float() if not isinstance(value, bool):
            return float(value)
        case Kind.TEXT, str() if len(value) <= limits.TEXT_LENGTH:
            return value
    return None


class Commands:
    """An action with one parameter is done by writing that. Any other has a tag for each
    parameter, and is done by writing true to its own."""

    def __init__(
        self, line: LiveLine, tags: ServedTags, action_runner: ActionRunner, units: Units
    ) -> None:
        self.actions = actions_for(line, units)
        self._line = line
        self._action_runner = action_runner
        self._entries: dict[str, _Entry] = {}
        self._tags: dict[str, ServedTag] = {}
        kinds = {output.name: output.kind for output in (_RESULT, _MESSAGE, _COUNT)}
        for action in self.actions:
            kinds[action.name] = _kind_of(action)
            kinds |= {f"{action.name}.{p.name}": KINDS[p.kind] for p in _entered(action)}
        for name, kind in kinds.items():
            self._tags[name] = tag = tags.serve(f"{line.name}.{FOLDER}.{name}", VARIANT_TYPES[kind])
            # A reload forgets entries, so it must not go on showing them.
            if tag.value is None or "." in name:
                tag.show(_BLANK[kind])

    def awaits_acknowledgement(self, alarm: str) -> bool:
        """As of the last action, of which conditions learn only in the next cycle."""
        return any(a.name == alarm and not a.acknowledged for a in self._line.cycle.active_alarms)

    def is_shelved(self, alarm: str) -> bool:
        """As of the last action too."""
        return any(alarm_name(s.kind, s.subject) == alarm for s in self._line.cycle.shelves)

    async def perform(
        self, user: str, action: str, parameters: Mapping[str, object], note: str = ""
    ) -> Answer:
        try:
            outcome = await self._action_runner.perform(
                user, self._line.name, action, parameters, note
            )
            answer = Answer(Codes.Good, ActionResult.Done, outcome.message)
        except UnconfirmedError as error:
            answer = Answer(Codes.BadRequestNotComplete, ActionResult.NeedsConfirmation, str(error))
        except ParameterError as error:
            answer = Answer(Codes.BadInvalidArgument, ActionResult.Refused, str(error))
        except RefusedError as error:
            answer = Answer(Codes.BadInvalidState, ActionResult.Refused, str(error))
        except NotSavedError as error:
            answer = Answer(Codes.Uncertain, ActionResult.DoneButNotSaved, str(error))
        self._tags[_RESULT.name].show(answer.result)
        self._tags[_MESSAGE.name].show(answer.message)
        self._tags[_COUNT.name].show(self._tags[_COUNT.name].value + 1)
        return answer

    def folder(self) -> Node:
        return Node(
            name=FOLDER,
            description="Actions for HMIs that cannot call methods. Writing needs an account.",
            type_definition=Id.FolderType,
            make_children=self._nodes,
        )

    def _nodes(self) -> Iterator[Variable]:
        for output in (_RESULT, _MESSAGE, _COUNT):
            yield tag_node(output, self._tags[output.name])
        for action in self.actions:
            unit = action.parameters[0].unit if len(action.parameters) == 1 else ""
            output = Output(action.name, _kind_of(action), action.description, unit)
            node = tag_node(output, self._tags[action.name])
            node.write = partial(self._write_action, action)
            yield node
            for parameter in _entered(action):
                name = f"{action.name}.{parameter.name}"
                output = Output(name, KINDS[parameter.kind], parameter.label, parameter.unit)
                node = tag_node(output, self._tags[name])
                node.write = partial(self._write_entry, output)
                yield node

    async def _write_entry(self, output: Output, user: str, written: Any) -> int:
        value = converted(written, output.kind)
        if value is None:
            return Codes.BadTypeMismatch
        self._entries[output.name] = _Entry(user, time.monotonic())
        self._tags[output.name].show(value)
        return Codes.Good

    async def _write_action(self, action: ActionForm, user: str, written: Any) -> int:
        value = converted(written, _kind_of(action))
        if value is None:
            return Codes.BadTypeMismatch
        if len(action.parameters) == 1:
            answer = await self.perform(user, action.name, {action.parameters[0].name: value})
            if answer.result in (ActionResult.Done, ActionResult.DoneButNotSaved):
                self._tags[action.name].show(value)
            return answer.status
        if not value:
            return Codes.Good
        answer = await self.perform(user, action.name, self._entered_by(user, action))
        if answer.result in (ActionResult.Done, ActionResult.DoneButNotSaved):
            for parameter in action.parameters:
                name = f"{action.name}.{parameter.name}"
                self._entries.pop(name, None)
                self._tags[name].show(_BLANK[KINDS[parameter.kind]])
        return answer.status

    def _entered_by(self, user: str, action: ActionForm) -> dict[str, object]:
        """What another account entered is not recorded under this one's name."""
        oldest_s = time.monotonic() - ENTRY_LIFETIME_S
        entered = {}
        for parameter in action.parameters:
            name = f"{action.name}.{parameter.name}"
            entry = self._entries.get(name)
            if entry and entry.user == user and entry.written_s >= oldest_s:
                entered[parameter.name] = self._tags[name].value
        return entered


def _kind_of(action: ActionForm) -> Kind:
    return KINDS[action.parameters[0].kind] if len(action.parameters) == 1 else Kind.FLAG


def _entered(action: ActionForm) -> tuple[Parameter, ...]:
    return action.parameters if len(action.parameters) > 1 else ()
