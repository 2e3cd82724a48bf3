"""Reads decoded JSON into its type, giving up as little of it as possible."""

from collections.abc import Container
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

T = TypeVar("T")
Place = tuple[str | int, ...]


def mend(
    adapter: TypeAdapter[T], document: dict[str, Any], *, whole_lists_in: Container[str]
) -> tuple[T, list[Place]]:
    """An unreadable field takes its default. With none, a text is left empty, and any other field
    takes with it the entry that it belongs to. Returns the places too, and changes `document`.

    In the parts named by `whole_lists_in`, lists go by position and must match each other, so an
    unreadable item takes with it the entry that holds its list.
    """
    lost: list[Place] = []
    emptied: set[Place] = set()
    while True:
        try:
            return adapter.validate_python(document), lost
        except ValidationError as error:
            problem = error.errors(include_url=False, include_context=False)[0]
        place = _existing(document, problem["loc"])
        if problem["type"] == "missing" and problem["loc"] not in emptied:
            entry = _at(document, place)
            if isinstance(entry, dict) and problem["loc"][:-1] == place:
                emptied.add(problem["loc"])
                entry[problem["loc"][-1]] = ""
                lost.append(problem["loc"])
                continue
        if place in emptied:
            place = place[:-1]
        if place[0] in whole_lists_in:
            lists = [depth for depth, key in enumerate(place) if isinstance(key, int)]
            place = place[: max(lists[0] - 1, 1)] if lists else place
        del _at(document, place[:-1])[place[-1]]
        # The next item of a list has moved into this place.
        emptied = {each for each in emptied if each[: len(place)] != place}
        lost.append(place)


def unused(document: Any, known: Any, place: Place = ()) -> list[Place]:
    """The fields that reading passed over, as it does one whose name is damaged."""
    if not (isinstance(document, dict) and isinstance(known, dict)):
        return []
    return [
        found
        for key, value in document.items()
        for found in (unused(value, known[key], (*place, key)) if key in known else [(*place, key)])
    ]


def _existing(document: Any, location: Place) -> Place:
    """An error's location may go on past the data, to name a missing field or a union's type."""
    for depth, key in enumerate(location):
        in_list = isinstance(document, list) and isinstance(key, int) and key < len(document)
        if not (in_list or (isinstance(document, dict) and key in document)):
            return location[:depth]
        document = document[key]
    return location


def _at(document: Any, place: Place) -> Any:
    for key in place:
        document = document[key]
    return document
