"""Which variables are our signals, and how sure that is."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from extruder_gateway.config import units
from extruder_gateway.core.signals import (
    FEEDER_THROUGHPUT,
    MELT_TEMPERATURE,
    OUTER_DIAMETER_Y,
    SCREW_SPEED,
)
from extruder_gateway.opcua.plc.binding import stated_unit
from extruder_gateway.opcua.plc.discovery.browsing import Found
from extruder_gateway.opcua.plc.discovery.vocabulary import (
    A_MEASUREMENT,
    NOT_A_MEASUREMENT,
    PERCENT,
    PRESSURE,
    ROLES,
    SUGGESTIONS,
    words,
)

# Folders further up name the plant, not the signal.
_NEAR = 3
_LAYOUT, _MEASURE, _SYMBOL, _SUBJECT, _UNIT, _HINT = 20, 4, 2, 4, 3, 1
# Units that many other things on a line have too.
_COMMON_UNITS = {"%", "mm", "in", "°C", "°F", "K", "A"}
# A line has a dozen temperatures, and only the name tells a second axis from the first. A
# throughput with no feeder is often worked out from the speed, and no measurement.
_NEED_A_SUBJECT = {MELT_TEMPERATURE, OUTER_DIAMETER_Y, FEEDER_THROUGHPUT}
BY_UNIT_ALONE = "its unit fits, but its name does not say what it is"
_PER_MINUTE = re.compile(r"\b(m|u|tr|ft|1) min\b")


@dataclass(frozen=True, slots=True)
class Match:
    found: Found
    role: str
    score: int
    unit: str | None
    doubt: str | None

    @property
    def is_readable(self) -> bool:
        return self.found.is_number

    @property
    def unit_in_name(self) -> str | None:
        """As in `MeltTemp_degF`. `MPa` and `ft_min` count as two words."""
        last = words(self.found.path[-1]).split()[-2:]
        spellings = "".join(last), "/".join(last), *(PERCENT.sub("%", word) for word in last[-1:])
        return next(filter(None, map(quantity_of(self.role).spelt, spellings)), None)


def quantity_of(role: str) -> units.Quantity:
    return units.PRESSURE if role == PRESSURE else units.INPUT_QUANTITIES[role]


def find_matches(variables: Sequence[Found]) -> list[Match]:
    """Best first. A variable fills at most one role."""
    # In OPC 40084, what stands beside an ActualValue is its setpoint, limits and so on.
    monitored = {found.path[:-1] for found in variables if found.path[-1] == "ActualValue"} - {()}
    matches = []
    for found in variables:
        is_placeholder = any(name.endswith(">") for name in found.path)
        is_accessory = found.path[-1] != "ActualValue" and any(
            found.path[:-up] in monitored for up in range(1, _NEAR + 1)
        )
        if is_placeholder or is_accessory:
            continue
        near = [words(name) for name in found.path[-_NEAR:]]
        own = _PER_MINUTE.sub("", f"{near[-1]} / {words(found.label)}")
        text = " / ".join([*near[:-1], own])
        if NOT_A_MEASUREMENT.search(" / ".join([*near[-2:-1], own])):
            continue
        fits = [match for role in ROLES if (match := _match(found, role, own, text))]
        if fits:
            matches.append(max(fits, key=lambda match: match.score))
    return sorted(matches, key=lambda match: -match.score)


def find_suggestions(variables: Sequence[Found]) -> dict[str, Found]:
    suggested: dict[str, Found] = {}
    for found in variables:
        for key, pattern in SUGGESTIONS.items():
            if pattern.search(words(found.path[-1])):
                suggested.setdefault(key, found)
    return suggested


def split_into_lines(matches: Sequence[Match]) -> dict[tuple[str, ...], list[Match]]:
    """By folder, where several hold an equally likely screw speed. The rest is offered to all."""
    speeds = [m for m in matches if m.role == SCREW_SPEED and m.is_readable]
    paths = [m.found.path for m in speeds if m.score == speeds[0].score]
    depth = next(
        (i for i, names in enumerate(zip(*paths, strict=False)) if len(set(names)) > 1), None
    )
    if depth is None or any(len(path) <= depth + 1 for path in paths):
        return {(): list(matches)}
    by_folder = defaultdict(list)
    for match in matches:
        by_folder[match.found.path[: depth + 1]].append(match)
    lines = {path[: depth + 1]: by_folder[path[: depth + 1]] for path in paths}
    if any(all(match.role == SCREW_SPEED for match in own) for own in lines.values()):
        return {(): list(matches)}
    outside = [
        replace(match, doubt="it lies outside this line's folder, and may belong to another")
        for match in matches
        if match.found.path[: depth + 1] not in lines and match.role != PRESSURE
    ]
    return {folder: own + outside for folder, own in lines.items()}


def _match(found: Found, name: str, own: str, text: str) -> Match | None:
    role, quantity = ROLES[name], quantity_of(name)
    has_subject = bool(role.subject.search(text))
    # A letter is also a prefix that programmers give to any variable, so it needs more beside it.
    has_symbol = bool(role.symbol and role.symbol.match(own) and role.subject.search(own))
    has_word = bool(role.measure.search(text))
    if not has_word and has_symbol and any(r.measure.search(own) for r in ROLES.values()):
        return None
    has_measure = has_word or has_symbol
    if not has_measure and found.units is None:
        return None
    unit = stated_unit(found.units, quantity)
    if unit is not None and unit not in quantity.units:
        return None
    if role.layout and role.layout.search("/".join(found.path)):
        return Match(found, name, _LAYOUT, unit, None)
    if role.other.search(text) or (name in _NEED_A_SUBJECT and not has_subject):
        return None
    if not has_measure and (unit is None or (unit in _COMMON_UNITS and not has_subject)):
        return None
    score = (
        (_MEASURE if has_word else _SYMBOL * has_symbol)
        + _SUBJECT * has_subject
        + _UNIT * (unit is not None)
    )
    hints = role.measure.search(own), role.subject.search(own), A_MEASUREMENT.search(text)
    score += _HINT * (sum(map(bool, hints)) + (name == OUTER_DIAMETER_Y))
    if has_word and name == FEEDER_THROUGHPUT:
        doubt: str | None = "keep it only if it weighs all that the screw is fed"
    elif has_word:
        doubt = None if has_subject else "its name does not say where it is measured"
    elif has_symbol:
        doubt = None if unit else "only its first letter says what it measures"
    else:
        doubt = BY_UNIT_ALONE
    return Match(found, name, score, unit, doubt)
