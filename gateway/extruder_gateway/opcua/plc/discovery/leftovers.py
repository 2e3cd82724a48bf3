"""The tags that no name or unit gave away, with those first that look like a measurement."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence

from extruder_gateway.opcua.plc.discovery.browsing import Found
from extruder_gateway.opcua.plc.discovery.matching import Match
from extruder_gateway.opcua.plc.discovery.vocabulary import A_MEASUREMENT, NOT_A_MEASUREMENT, words

_MOVES, _BESIDE_A_MATCH, _NOT_ZERO, _DESCRIBED, _HINT, _A_SETTING = 6, 3, 3, 2, 1, -8
_PER_ARRAY = 8


def likeliest(variables: Sequence[Found], matches: Sequence[Match]) -> list[Found]:
    matched = {match.found for match in matches}
    folders = {found.path[:-1] for found in matched}

    def score(found: Found) -> int:
        name = " / ".join(map(words, found.path[-2:]))
        return (
            _MOVES * found.moves
            + _BESIDE_A_MATCH * (found.path[:-1] in folders)
            + _NOT_ZERO * bool(found.value)
            + _DESCRIBED * bool(found.details)
            + _HINT * (isinstance(found.value, float) + bool(A_MEASUREMENT.search(name)))
            + _A_SETTING * (found.is_property or bool(NOT_A_MEASUREMENT.search(name)))
        )

    numbers = [found for found in variables if found.is_number and found not in matched]
    numbers.sort(key=score, reverse=True)
    # One long array must not crowd out all else.
    places: dict[object, Iterator[int]] = defaultdict(itertools.count)
    return sorted(
        numbers, key=lambda f: f.part.member is None and next(places[f.node]) >= _PER_ARRAY
    )
