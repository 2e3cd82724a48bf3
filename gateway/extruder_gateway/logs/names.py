"""Column names: the unit in them, and matching them however they were typed."""

import re
from collections.abc import Sequence
from pathlib import Path

from extruder_gateway.config.units import is_signal_unit, is_unit
from extruder_gateway.errors import UserError
from extruder_gateway.logs.cells import plain
from extruder_gateway.text import folded, nearest, quoted

_BRACKETED = re.compile(r"(.+?)\s*[\[({]\s*((?:[^\[\](){}]|\(\w*\))*?)\s*[\])}]")
# A shorter ending, as in "zone_a" or "p_in", is seldom a unit.
_ENDING = re.compile(r"([^\[({]+?)(?: in |[ _,/]+)(°.|\w[^ _,]{2,})")
UNIT_NAME = re.compile(r"(?P<tag>.*?)(?:(?:eng|engineering)?units?(?:label)?|uom|einheit|unité)")
TIME_NAME = re.compile(
    r"(elapsed|rel|relative|local|utc|unix|epoch|sample|log|source)?"
    r"(ts?|time|date|datetime|dateandtime|timestamp|timestring|epoch|elapsed|seconds|zeit"
    r"|uhrzeit|zeitstempel|datum|horodatage|temps|heure|fecha|hora|tiempo|tempo|ora|tijd"
    r"|xvalue)"
    r"(utc|local|unix)?(?P<unit>s|sec|seconds|ms|min|minutes|h|hours)?"
)


def split_unit(name: str) -> tuple[str, str | None]:
    """ "Head pressure [bar]" is "Head pressure" in bar."""
    for pattern, is_known in ((_ENDING, is_signal_unit), (_BRACKETED, is_unit)):
        if (match := pattern.fullmatch(plain(name[:300]))) and is_known(match[2]):
            return match[1], match[2]
    return name, None


def unit_beyond(wanted: str, name: str) -> str | None:
    """What a column has in brackets after the name that it was found by is its unit."""
    match = _BRACKETED.fullmatch(plain(name[:300]))
    return match[2] if match and folded(name) != folded(wanted) else None


def stem(name: str) -> str:
    return folded(re.split(r"[\[({]", plain(name))[0])


def find_name(path: Path, wanted: str, names: Sequence[str]) -> str | None:
    """The closest spelling wins, so "P1.1" and "P11" can both be told apart."""
    for spelling in (str, str.casefold, folded, lambda name: folded(split_unit(name)[0]), stem):
        key = (folded if spelling is stem else spelling)(wanted)
        matches = [name for name in names if key and spelling(name) == key]
        if len(matches) > 1:
            raise UserError(
                f"{path}: {len(matches)} columns match {quoted(wanted)}: "
                f"{', '.join(map(quoted, matches[:5]))}. Rename or delete all but one."
            )
        if matches:
            return matches[0]
    return None


def require_name(path: Path, wanted: str, names: Sequence[str], remedy: str = "") -> str:
    found = find_name(path, wanted, names)
    if found is None:
        close = ", ".join(map(quoted, nearest(wanted, filter(None, names), 3, likeness=0)))
        raise UserError(
            f"{path}: there is no column {quoted(wanted)}. The nearest names are {close}. "
            + (remedy or "Rename the column, or add it.")
        )
    return found
