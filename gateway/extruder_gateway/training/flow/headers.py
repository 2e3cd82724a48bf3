"""Headers as people type them above runs and points, and the columns that nothing reads."""

import re
from collections.abc import Collection

from extruder_gateway.config.line import LineConfig
from extruder_gateway.config.plant_units import Units
from extruder_gateway.core import signals
from extruder_gateway.errors import UserError
from extruder_gateway.logs.cells import is_number
from extruder_gateway.logs.names import stem
from extruder_gateway.logs.table import PlainTable
from extruder_gateway.text import folded, quoted
from extruder_gateway.training.flow.columns import DIE, MATERIAL, PRODUCT
from extruder_gateway.training.provenance import SIMULATED_COLUMN

# Matched without case, spacing, punctuation and what is in brackets.
_EVERYDAY = {
    signals.SCREW_SPEED: r"(screw|extruder)(speed)?(rpm)?|(speed)?rpm|(schnecken)?drehzahl",
    signals.MELT_TEMPERATURE: r"(melt)?temp(erature)?|tmelt|massetemperatur",
    signals.MOTOR_CURRENT: r"(motor|drive)(current|amps|load)|current|amps",
    signals.MANDREL_TURNS: r"mandrel",
    signals.LINE_SPEED: r"(hauloff|puller|takeoff)(speed)?|abzug(sgeschwindigkeit)?",
    signals.OUTER_DIAMETER: r"od|(outside|tube)?diameter",
    MATERIAL: r"(material|resin|polymer|compound|grade)(name|type)?|werkstoff",
    DIE: r"die(name|size)|tool(ing)?|düse|werkzeug",
    PRODUCT: r"productname|article|recipe",
}
# These words do not say their unit, so the header must.
_WITH_UNIT = {
    "mass_flow": r"(mass)?(output|throughput|flow)(rate)?|rate|durchsatz|ausstoss",
    "grams": r"(catch|sample|shot|net)?(weight|wt|mass)|catch|gewicht",
    "seconds": r"(catch|sample|shot)?(time|duration)|zeit|dauer",
}
_PRESSURE = r"(melt|masse)?(pressure|press|druck|p)"
_BOOKKEEPING = re.compile(
    r"(note|comment|remark|label|date|time|operator|shift|lot|batch|order).*"
    r"|(run|trial|test|point|row|case|sample|index|)(id|no|nr|number)?"
)


def adopt_everyday_headers(table: PlainTable, line: LineConfig) -> None:
    """Lets "Screw RPM" stand for screw_speed, where no other column could."""
    patterns = {n: p for n, p in _EVERYDAY.items() if n in (*line.inputs, MATERIAL, DIE, PRODUCT)}
    for name in line.pressures:
        own = re.escape(folded(name)) + "|" * (len(line.pressures) == 1)
        patterns[name] = f"({own}){_PRESSURE}|{_PRESSURE}({own})"
    free = unread(table, line)
    for name, pattern in (patterns | _WITH_UNIT).items():
        if find(table, line, name) is None:
            fitting = [h for h in free if re.fullmatch(pattern, _words(h, table.unit(h)))]
            if len(fitting) == 1 and (name not in _WITH_UNIT or table.unit(fitting[0])):
                table.aliases[name] = fitting[0]


def find(table: PlainTable, line: LineConfig, name: str) -> str | None:
    tag = line.tags.get(name)
    return table.find(name) or (table.find(tag.column) if tag else None)


def unread(table: PlainTable, line: LineConfig) -> list[str]:
    ours = (*line.tags, *_WITH_UNIT, MATERIAL, DIE, PRODUCT, SIMULATED_COLUMN)
    known = {find(table, line, name) for name in ours}
    return [header for header in table.names if header not in known]


def require_all(
    table: PlainTable, line: LineConfig, names: Collection[str], remedy: str = ""
) -> None:
    """One message for every header that must change."""
    if missing := [name for name in names if find(table, line, name) is None]:
        others = _listed(unread(table, line))
        raise UserError(
            f"{table.path}: there is no column {_listed(missing)}. "
            + (f"These were not understood: {others}. Rename or add " if others else "Add ")
            + f"the columns.{remedy}"
        )


def refuse_unread_settings(
    table: PlainTable, line: LineConfig, settings: Collection[str], choices: Collection[str]
) -> None:
    """A setting that is left out is worked out, so one under another name must not pass unseen."""
    absent = [name for name in settings if find(table, line, name) is None]
    chosen = set(map(folded, choices))

    def may_be_setting(header: str) -> bool:
        is_output = header.startswith(("flow.", "tube.", *(f"{name}." for name in line.pressures)))
        if is_output or _BOOKKEEPING.fullmatch(folded(header)):
            return False
        words = (cell.split()[0] for cell in table.texts(header) if cell)
        is_choice = bool(chosen & set(map(folded, table.texts(header))))
        return (is_choice and not table.find(MATERIAL)) or bool(
            absent and any(map(is_number, words))
        )

    if doubtful := list(filter(may_be_setting, unread(table, line))):
        raise UserError(
            f"{table.path}: it is not clear what is in column {_listed(doubtful)}. "
            f"Rename it to one of {', '.join([*absent, MATERIAL, DIE, PRODUCT])}. "
            'If it is none of them, start its name with "note".'
        )


def reading_notes(table: PlainTable, line: LineConfig, units: Units) -> list[str]:
    taken = ", ".join(f"{quoted(header)} as {name}" for name, header in table.aliases.items())
    left = _listed(unread(table, line))
    notes = [f"Read {taken}."] * bool(taken) + [f"Not read: {left}."] * bool(left)
    if assumed := _assumed_units(table, line, units):
        notes.append(f"Took {assumed}. Another unit goes in the header, in brackets.")
    return [f"{table.path.name}: {note}" for note in notes]


def _assumed_units(table: PlainTable, line: LineConfig, units: Units) -> str:
    """The columns that state no unit, and would have another without the config's `units`."""
    otherwise = {name: tag.unit for name, tag in line.tags.items()} | {"mass_flow": "kg/h"}
    return ", ".join(
        f"{name} to be in {units.of(unit).unit}"
        for name, unit in otherwise.items()
        if units.of(unit).unit != unit
        and (header := find(table, line, name))
        and not table.unit(header)
    )


def _listed(names: list[str]) -> str:
    return ", ".join(map(quoted, names[:20]))


def _words(header: str, unit: str | None) -> str:
    return stem(header.removesuffix(unit or "")) or stem(header)
