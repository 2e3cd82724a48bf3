"""The nodes of conditions, and the standard methods that acknowledge and shelve them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import UTC, datetime
from functools import partial
from typing import Any

from asyncua import ua

from extruder_gateway.core.alarms import LONGEST_SHELF_S, AlarmKind, alarm_name
from extruder_gateway.opcua.server import limits
from extruder_gateway.opcua.server.codes import Codes, Id, standard_id
from extruder_gateway.opcua.server.commands import Commands, Result
from extruder_gateway.opcua.server.conditions import (
    CONDITION_TYPE,
    FOLDER,
    UNSHELVE_TIME,
    Condition,
    LineConditions,
)
from extruder_gateway.opcua.server.methods import argument_refusal, call_result
from extruder_gateway.opcua.server.nodes import (
    Method,
    Node,
    Variable,
    arguments_node,
    property_node,
)

# Clients may name a method by its node in the type, on the condition or on its shelving state.
STANDARD_METHODS = {
    standard_id(Id.AcknowledgeableConditionType_Acknowledge): "Acknowledge",
    standard_id(Id.ShelvedStateMachineType_TimedShelve): "TimedShelve",
    standard_id(Id.AlarmConditionType_ShelvingState_TimedShelve): "TimedShelve",
    standard_id(Id.ShelvedStateMachineType_Unshelve): "Unshelve",
    standard_id(Id.AlarmConditionType_ShelvingState_Unshelve): "Unshelve",
}
SHELVING = "ShelvingState"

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
        name=FOLDER,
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
    alarm = commands.alarms.active.get(condition.name)
    if alarm is None or alarm.acknowledged:
        return call_result(Codes.BadConditionBranchAlreadyAcked)
    # Set first, because the next cycle may report the change before the disk has confirmed it.
    before = condition.comment, condition.user
    condition.comment, condition.user = comment, user
    answer = await commands.perform(user, "Acknowledge", {"alarm": condition.name}, comment)
    if answer.result is Result.Refused:
        condition.comment, condition.user = before
    return call_result(answer.status)


async def _shelve(
    condition: Condition, commands: Commands, user: str, arguments: Sequence[Any]
) -> ua.CallMethodResult:
    if refusal := argument_refusal(arguments, (int | float,)):
        return refusal
    if not 0 < arguments[0] <= LONGEST_SHELF_S * 1000:
        return call_result(Codes.BadShelvingTimeOutOfRange)
    if condition.name in commands.alarms.shelved_until_s:
        return call_result(Codes.BadConditionAlreadyShelved)
    parameters = {"alarm": condition.name, "minutes": arguments[0] / _MS_PER_MINUTE}
    answer = await commands.perform(user, "Shelve", parameters)
    return call_result(answer.status)


async def _unshelve(
    condition: Condition, commands: Commands, user: str, arguments: Sequence[Any]
) -> ua.CallMethodResult:
    if refusal := argument_refusal(arguments, ()):
        return refusal
    if condition.name not in commands.alarms.shelved_until_s:
        return call_result(Codes.BadConditionNotShelved)
    answer = await commands.perform(user, "Shelve", {"alarm": condition.name, "minutes": 0.0})
    return call_result(answer.status)
