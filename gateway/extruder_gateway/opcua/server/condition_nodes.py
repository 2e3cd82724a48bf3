"""The nodes of conditions, and the standard methods that acknowledge and shelve them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import UTC, datetime
from functools import partial
from typing import Any

from asyncua import ua

from extruder_gateway.core.alarms import LONGEST_SHELF_S, AlarmKind, alarm_name
from extruder_gateway.opcua.server.commands import ActionResult, Commands
from extruder_gateway.opcua.server.conditions import Condition, LineConditions
from extruder_gateway.opcua.stack import limits
from extruder_gateway.opcua.stack.codes import Codes, Id
from extruder_gateway.opcua.stack.events import (
    CONDITION_TYPE,
    CONDITIONS_FOLDER,
    SHELVING,
    UNSHELVE_TIME,
)
from extruder_gateway.opcua.stack.nodes import (
    Method,
    Node,
    Variable,
    arguments_node,
    property_node,
)
from extruder_gateway.opcua.stack.write_and_call import argument_refusal, call_result

# An event's other fields are properties.
_COMPONENT_TYPES = {
    "EnabledState": Id.TwoStateVariableType,
    "ActiveState": Id.TwoStateVariableType,
    "AckedState": Id.TwoStateVariableType,
    "Quality": Id.ConditionVariableType,
    "LastSeverity": Id.ConditionVariableType,
    "Comment": Id.ConditionVariableType,
    "CurrentState": Id.FiniteStateVariableType,
}
_COMMENT_ARGUMENTS = (
    ("EventId", Id.ByteString, "The event that the operator saw."),
    ("Comment", Id.LocalizedText, "For the audit record."),
)
_MS_PER_MINUTE = 60_000


def conditions_folder(
    conditions: LineConditions, alarms: Iterable[tuple[AlarmKind, str]], commands: Commands
) -> Node:
    def members(kind: AlarmKind, subject: str) -> Iterator[Node]:
        return _members(conditions.get(kind, subject), commands)

    return Node(
        name=CONDITIONS_FOLDER,
        description="Every alarm that this line can raise.",
        type_definition=Id.FolderType,
        make_children=lambda: (
            Node(
                name=alarm_name(kind, subject),
                type_definition=CONDITION_TYPE,
                make_children=partial(members, kind, subject),
            )
            for kind, subject in alarms
        ),
    )


def _members(condition: Condition, commands: Commands) -> Iterator[Node]:
    yield from _fields(condition, "")
    yield _method("Acknowledge", partial(_acknowledge, condition, commands), _COMMENT_ARGUMENTS)
    # The type demands these. Nobody may disable an alarm.
    yield _method("Enable")
    yield _method("Disable")
    yield _method("AddComment", None, _COMMENT_ARGUMENTS)
    if condition.shelvable:
        yield Node(
            name=SHELVING,
            standard=True,
            type_definition=Id.ShelvedStateMachineType,
            make_children=partial(_shelving, condition, commands),
        )


def _shelving(condition: Condition, commands: Commands) -> Iterator[Node]:
    for node in _fields(condition, SHELVING):
        if node.name == UNSHELVE_TIME:
            node.value = lambda: condition.time_on_shelf(datetime.now(UTC))
        yield node
    duration = [("ShelvingTime", Id.Duration, "In milliseconds.")]
    yield _method("TimedShelve", partial(_shelve, condition, commands), duration)
    yield _method("Unshelve", partial(_unshelve, condition, commands))
    yield _method("OneShotShelve")


def _fields(condition: Condition, under: str) -> Iterator[Variable]:
    def latest(path: str) -> ua.Variant:
        return condition.event.fields[path]

    for path, value in condition.event.fields.items():
        parent, _, name = path.rpartition("/")
        if name and parent == under:
            node = property_node(name, value.VariantType.value, partial(latest, path))
            if name in _COMPONENT_TYPES:
                node.type_definition, node.reference = _COMPONENT_TYPES[name], Id.HasComponent
                node.make_children = partial(_fields, condition, path)
            yield node


def _method(
    name: str,
    call: Callable[..., Any] | None = None,
    arguments: Sequence[tuple[str, int, str]] = (),
) -> Method:
    signature = [arguments_node("InputArguments", arguments)] if arguments else []
    return Method(name=name, standard=True, call=call, make_children=lambda: signature)


async def _acknowledge(
    condition: Condition, commands: Commands, user: str, arguments: Sequence[Any]
) -> ua.CallMethodResult:
    if refusal := argument_refusal(arguments, (bytes, ua.LocalizedText | None)):
        return refusal
    event_id, comment = arguments[0], (arguments[1] and arguments[1].Text) or ""
    if len(comment) > limits.TEXT_LENGTH:
        return call_result(Codes.BadInvalidArgument)
    if not condition.issued(event_id):
        return call_result(Codes.BadEventIdUnknown)
    if not commands.awaits_acknowledgement(condition.name):
        return call_result(Codes.BadConditionBranchAlreadyAcked)
    # Set first, because the next cycle may report the change before the disk has confirmed it.
    before = condition.comment, condition.user
    condition.comment, condition.user = comment, user
    answer = await commands.perform(user, "Acknowledge", {"alarm": condition.name}, comment)
    if answer.result is ActionResult.Refused:
        condition.comment, condition.user = before
    return call_result(answer.status)


async def _shelve(
    condition: Condition, commands: Commands, user: str, arguments: Sequence[Any]
) -> ua.CallMethodResult:
    if refusal := argument_refusal(arguments, (int | float,)):
        return refusal
    if not 0 < arguments[0] <= LONGEST_SHELF_S * 1000:
        return call_result(Codes.BadShelvingTimeOutOfRange)
    if commands.is_shelved(condition.name):
        return call_result(Codes.BadConditionAlreadyShelved)
    parameters = {"alarm": condition.name, "minutes": arguments[0] / _MS_PER_MINUTE}
    answer = await commands.perform(user, "Shelve", parameters)
    return call_result(answer.status)


async def _unshelve(
    condition: Condition, commands: Commands, user: str, arguments: Sequence[Any]
) -> ua.CallMethodResult:
    if refusal := argument_refusal(arguments, ()):
        return refusal
    if not commands.is_shelved(condition.name):
        return call_result(Codes.BadConditionNotShelved)
    answer = await commands.perform(user, "Shelve", {"alarm": condition.name, "minutes": 0.0})
    return call_result(answer.status)
