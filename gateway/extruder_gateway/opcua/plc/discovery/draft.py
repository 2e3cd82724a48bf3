"""Writes matches as a commented config. What the PLC says stays inside quotes and comments."""

import math
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import yaml
from asyncua import ua

from extruder_gateway.config.source import SourceConfig
from extruder_gateway.config.units import INPUT_QUANTITIES
from extruder_gateway.core.signals import SCREW_SPEED
from extruder_gateway.opcua.plc.binding import stated_unit
from extruder_gateway.opcua.plc.discovery.browsing import Found
from extruder_gateway.opcua.plc.discovery.matching import (
    BY_UNIT_ALONE,
    Match,
    quantity_of,
    split_into_lines,
)
from extruder_gateway.opcua.plc.discovery.vocabulary import (
    AFTER_SCREEN,
    FILLER,
    HEARTBEAT,
    PRESSURE,
    PRODUCT,
    RAW,
    ROLES,
    words,
)
from extruder_gateway.opcua.plc.failures import status_name
from extruder_gateway.opcua.plc.nodes import address_of
from extruder_gateway.text import printable

UNSURE = "# UNSURE:"
# More than any single-screw line has.
_MAX_PRESSURES = 12
_MAX_ALTERNATIVES = 3
_MAX_LEFTOVERS = 25
# PLCs state the limits of the data type where nobody entered a range.
_WIDEST_RANGE = 20
_LARGEST = 1e9
_YAML_WORDS = {"yes", "no", "on", "off", "true", "false", "null"}
_TAKEN_NAMES = {
    *INPUT_QUANTITIES,
    "flow",
    "tube",
    "time",
    "state",
    "alarms",
    "heartbeat",
    "material",
}


@dataclass(frozen=True, slots=True)
class Draft:
    source: SourceConfig
    state_dir: Path
    namespaces: Sequence[str]
    suggestions: Mapping[str, Found]
    leftovers: Sequence[Found] = ()
    """Likeliest first."""

    def text(self, matches: Sequence[Match]) -> str:
        rows = [
            "# Drafted by `extruder-gateway discover`. Settle each comment marked UNSURE, set",
            "# alarm_high, then run `extruder-gateway check` on this file.",
            f"state_dir: {_quote(self.state_dir)}",
            "",
            "lines:",
        ]
        names = set(_YAML_WORDS)
        lines = split_into_lines(matches)
        for folder, own in lines.items():
            leftovers = [
                found
                for found in self.leftovers
                if found.path[: len(folder)] == folder or found.path[: len(folder)] not in lines
            ]
            name = _identifier(words(folder[-1]) if folder else "extruder", "line", names)
            names.add(name)
            rows += _indented([f"{name}:", *_indented(self._line(name, own, leftovers))])
        return "\n".join(rows) + "\n"

    def _line(
        self, name: str, matches: Sequence[Match], leftovers: Sequence[Found]
    ) -> Iterator[str]:
        yield "plc:"
        for key, value in self.source.model_dump(exclude_defaults=True).items():
            yield f"  {key}: {_quote(value.resolve() if isinstance(value, Path) else value)}"
        if heartbeat := self.suggestions.get(HEARTBEAT):
            yield f"  {UNSURE} if this changes each second while the PLC runs, use it."
            yield f"  # heartbeat: {self._address(heartbeat)}"
            yield from (f"  # heartbeat_{key}" for key in part_keys(heartbeat))
        yield ""
        yield "inputs:"
        for role in INPUT_QUANTITIES:
            yield from _indented(self._input(role, [m for m in matches if m.role == role]))
        yield ""
        yield from self._pressures(name, [m for m in matches if m.role == PRESSURE], leftovers)
        if product := self.suggestions.get(PRODUCT):
            yield "# Lets the PLC choose among `products`, once the line has a `flow` section."
            yield f"# product_tag: {{node: {self._located(product)}}}"
        yield ""

    def _input(self, role: str, matches: Sequence[Match]) -> Iterator[str]:
        best = next((match for match in matches if match.is_readable), None)
        if best:
            yield from self._signal(role, best)
        elif role == SCREW_SPEED:
            yield f"{UNSURE} no screw speed was found, and it is required. Add its node."
            yield f"{role}: {{range: [0, {ROLES[role].usual_top}]}}"
        else:
            yield f"# {role}: not found"
        for other in [match for match in matches if match is not best][:_MAX_ALTERNATIVES]:
            is_rival = best is None or other.score >= best.score
            yield f"  {UNSURE if is_rival else '# Less likely:'} {self._mention(other)}"

    def _pressures(
        self, line: str, matches: Sequence[Match], leftovers: Sequence[Found]
    ) -> Iterator[str]:
        readable = [match for match in matches if match.is_readable]
        chosen = ([m for m in readable if m.doubt != BY_UNIT_ALONE] or readable)[:_MAX_PRESSURES]
        if chosen:
            yield "# Put these in their order on the line, from hopper to die."
        yield "pressures:" if chosen else f"{UNSURE} no pressure was found."
        names = _TAKEN_NAMES | _YAML_WORDS
        for match in sorted(chosen, key=lambda match: match.found.path):
            own = next((n for n in match.found.path[::-1] if FILLER.sub("", words(n)).strip()), "")
            name = _identifier(FILLER.sub("", words(own)), "p", names)
            names.add(name)
            yield from _indented(self._signal(name, match))
            if AFTER_SCREEN.search(words(own)):
                yield f"    after_screen: true  {UNSURE} going by its name"
            elif match.doubt:
                yield "    # after_screen: true  # if it is measured after the screen pack"
            yield "    # alarm_high:  # without it, this pressure raises no overpressure alarm"
        left = [match for match in matches if match not in chosen]
        for other in left[:_MAX_PRESSURES]:
            yield f"  {UNSURE} left out: {self._mention(other)}"
        if len(left) > _MAX_PRESSURES:
            yield f"  # {len(left) - _MAX_PRESSURES} more were left out; see `discover --list`."
        if leftovers and not chosen:
            yield "# pressures:"
        yield from _indented(self._leftovers(leftovers, names))
        if chosen:
            yield f"pressure_model: {line}-pressure.json  # optional: `train pressure` writes it"

    def _leftovers(self, leftovers: Sequence[Found], names: set[str]) -> Iterator[str]:
        if leftovers:
            yield "# Not recognised, likeliest first. Uncomment a pressure where it is. Move any"
            yield "# other signal to `inputs`, under its name there. Then set its unit and range."
        for found in leftovers[:_MAX_LEFTOVERS]:
            name = _identifier(words(found.path[-1]), "p", names)
            names.add(name)
            unit = stated_unit(found.units, quantity_of(PRESSURE))
            top = ROLES[PRESSURE].usual_top
            low, high = _stated_range(found, math.inf) or (0, _round_top(found, top))
            keys = [self._located(found), *([f"unit: {_quote(unit)}"] if unit else [])]
            keys.append(f"range: [{_number(low)}, {_number(high)}]")
            moves = ", changing" if found.moves else ""
            yield f"# {name}: {{node: {', '.join(keys)}}}  # {_describe(found, unit)}{moves}"
        if len(leftovers) > _MAX_LEFTOVERS:
            yield f"# {len(leftovers) - _MAX_LEFTOVERS:,} more hold numbers; see `discover --list`."

    def _signal(self, name: str, match: Match) -> Iterator[str]:
        found = match.found
        unit = match.unit or match.unit_in_name or next(iter(quantity_of(match.role).units))
        yield f"{name}:  # {_describe(found, match.unit)}"
        yield f"  node: {self._address(found)}" + (
            f"  {UNSURE} {match.doubt}" if match.doubt else ""
        )
        yield from _indented(part_keys(found))
        is_raw = isinstance(found.value, int) and bool(RAW.search(words(found.path[-1])))
        counts = (
            "; if it holds counts, add `raw`" if isinstance(found.value, int) and not is_raw else ""
        )
        guess = "going by its name" if match.unit_in_name else "the PLC states none"
        yield f"  unit: {_quote(unit)}" + ("" if match.unit else f"  {UNSURE} {guess}{counts}")
        top = quantity_of(match.role).units[unit].from_standard(ROLES[match.role].usual_top)
        if is_raw:
            yield f"  range: [0, {_number(top)}]  {UNSURE} a guess; enter the sensor's range"
            yield f"  raw: [0, 27648]  {UNSURE} its name says counts; these are a Siemens input's"
        elif stated := _stated_range(found, _WIDEST_RANGE * top):
            yield f"  range: [{_number(stated[0])}, {_number(stated[1])}]"
        else:
            top = _round_top(found, top)
            yield f"  range: [0, {_number(top)}]  {UNSURE} a guess; enter the sensor's range"

    def _mention(self, match: Match) -> str:
        return f"{self._located(match.found)} ({_describe(match.found, match.unit)})"

    def _located(self, found: Found) -> str:
        return ", ".join([self._address(found), *part_keys(found)])

    def _address(self, found: Found) -> str:
        return _quote(address_of(found.node, self.namespaces))


def show_value(found: Found) -> str:
    if found.status >> 30:
        return status_name(found.status)
    if found.value is None:
        return "no value"
    return f"{found.value:g}" if type(found.value) is float else printable(str(found.value)[:60])


def part_keys(found: Found) -> list[str]:
    index, member = found.part.index, found.part.member
    keys = [] if index is None else [f"index: {index}"]
    return keys if member is None else [*keys, f"member: {_quote(member)}"]


def _describe(found: Found, unit: str | None) -> str:
    path = "/".join(found.path)[-120:]
    return printable(f"{path}, now {show_value(found)} {unit or ''}").rstrip()


def _stated_range(found: Found, widest: float) -> tuple[float, float] | None:
    if not isinstance(found.range, ua.Range):
        return None
    low, high = found.range.Low, found.range.High
    return (low, high) if 0 < high - low < widest and max(-low, high) <= _LARGEST else None


def _round_top(found: Found, least: float) -> float:
    return float(f"{min(max(least, 1.5 * found.value), _LARGEST):.2g}")


def _quote(text: object) -> str:
    text = str(text)
    # Siemens puts double quotes in its addresses.
    style = "'" if '"' in text and text.isprintable() else '"'
    return yaml.safe_dump(text, default_style=style, allow_unicode=True, width=math.inf).strip()


def _number(value: float) -> str:
    return f"{value:.6f}".rstrip("0").rstrip(".")


def _identifier(text: str, prefix: str, taken: Collection[str]) -> str:
    name = re.sub(r"_0*(?=\d)", "", "_".join(text.split()))[:30].lstrip("0")
    name = name if name[:1].isalpha() else prefix + name
    numbered = (f"{name}_{count}" for count in range(2, len(taken) + 3))
    return name if name not in taken else next(n for n in numbered if n not in taken)


def _indented(rows: Iterable[str]) -> list[str]:
    return [f"  {row}" if row else row for row in rows]
