"""Which events a client wants, and which of their fields (OPC 10000-4, 7.7 and 7.22.3)."""

import operator
from collections.abc import Callable
from typing import Any

from asyncua import ua

from extruder_gateway.opcua.stack import limits
from extruder_gateway.opcua.stack.codes import Codes, fault
from extruder_gateway.opcua.stack.events import CONDITION_ID, Event

Operator = ua.FilterOperator

_NULL = ua.Variant()
# Each with the number of operands that it takes, or None for two and more.
_OPERATORS: dict[ua.FilterOperator, tuple[int | None, Callable[..., Any]]] = {
    Operator.Equals: (2, operator.eq),
    Operator.IsNull: (1, lambda value: value is None),
    Operator.GreaterThan: (2, operator.gt),
    Operator.LessThan: (2, operator.lt),
    Operator.GreaterThanOrEqual: (2, operator.ge),
    Operator.LessThanOrEqual: (2, operator.le),
    Operator.Not: (1, operator.not_),
    Operator.Between: (3, lambda value, low, high: low <= value <= high),
    Operator.InList: (None, lambda value, *choices: value in choices),
    Operator.And: (2, lambda first, second: first and second),
    Operator.Or: (2, lambda first, second: first or second),
    Operator.OfType: (1, Event.is_a),
}


class EventFilter:
    """Refuses a filter that it could not follow, since guessing might hide an alarm."""

    def __init__(self, requested: object) -> None:
        if not isinstance(requested, ua.EventFilter) or not requested.SelectClauses:
            raise fault(Codes.BadEventFilterInvalid)
        self._selected = [_path(clause) for clause in requested.SelectClauses]
        self._where = requested.WhereClause.Elements
        operands = sum(len(element.FilterOperands or ()) for element in self._where)
        if max(operands, len(self._selected)) > limits.FILTER_TERMS:
            raise fault(Codes.BadMonitoredItemFilterUnsupported)
        for index, element in enumerate(self._where):
            self._check(index, element)

    def select(self, event: Event) -> list[ua.Variant]:
        return [event.fields.get(path, _NULL) for path in self._selected]

    def passes(self, event: Event) -> bool:
        # An element refers only to later ones, so going backwards evaluates each once.
        results: list[Any] = [None] * len(self._where)
        for index, element in reversed(list(enumerate(self._where))):
            values = [_value(operand, event, results) for operand in element.FilterOperands]
            if element.FilterOperator == Operator.OfType:
                values.insert(0, event)
            try:
                results[index] = _OPERATORS[element.FilterOperator][1](*values)
            except TypeError:
                # The event lacks the field, or the two cannot be compared.
                results[index] = None
        return not results or bool(results[0])

    def _check(self, index: int, element: ua.ContentFilterElement) -> None:
        if element.FilterOperator not in _OPERATORS:
            raise fault(Codes.BadMonitoredItemFilterUnsupported)
        wanted, given = _OPERATORS[element.FilterOperator][0], len(element.FilterOperands or ())
        later = range(index + 1, len(self._where))
        if given != (wanted or max(given, 2)) or not all(
            isinstance(operand, ua.LiteralOperand | ua.SimpleAttributeOperand)
            or (isinstance(operand, ua.ElementOperand) and operand.Index in later)
            for operand in element.FilterOperands
        ):
            raise fault(Codes.BadEventFilterInvalid)


def _path(operand: ua.SimpleAttributeOperand) -> str:
    return "/".join(name.Name or "" for name in operand.BrowsePath or ()) or CONDITION_ID


def _value(operand: Any, event: Event, results: list[Any]) -> Any:
    if isinstance(operand, ua.ElementOperand):
        return results[operand.Index]
    if isinstance(operand, ua.LiteralOperand):
        value = operand.Value.Value
    else:
        value = event.fields.get(_path(operand), _NULL).Value
    return value.Text if isinstance(value, ua.LocalizedText) else value
