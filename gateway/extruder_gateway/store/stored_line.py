"""All that history holds of one line, under the names of today's config."""

import sqlite3
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from extruder_gateway.store.history_schema import SLOTS, layouts_of
from extruder_gateway.store.layout import RowLayout
from extruder_gateway.store.wiring import SignalWiring, Wiring

_NEWEST_FIRST = """
    SELECT key, line, slot, json_extract(text, '$.address') FROM layouts WHERE json_valid(text)
    ORDER BY json_extract(text, '$.started') DESC"""
Named = tuple[str, str | None]
"""A name, and the address that it was read from."""


class StoredLine:
    def __init__(
        self, connection: sqlite3.Connection, name: str, present: Mapping[str, Wiring]
    ) -> None:
        """`name` may also be one that the line had earlier."""
        stored = connection.execute(_NEWEST_FIRST).fetchall()
        today = names_today(
            [(line, address) for _, line, _, address in stored],
            {line: wiring.address for line, wiring in present.items()},
        )
        self.all_lines = list(dict.fromkeys(today))
        if name not in (*present, *today):
            name = next((n for n, row in zip(today, stored, strict=True) if row[1] == name), name)
        own = [row for n, row in zip(today, stored, strict=True) if n == name]
        self.names = list(dict.fromkeys([name, *(line for _, line, _, _ in own)]))
        """Today's, then the earlier ones."""
        self._slots = sorted({slot for _, _, slot, _ in own})
        self.signals = dict(present[name].signals) if name in present else {}
        """Those of the config, and after them any that it no longer has."""
        self.layouts: dict[int, RowLayout] = {}
        self.notes = [f"The line {name} was recorded as {old} too." for old in self.names[1:]]
        self.wirings: dict[tuple[int, str], SignalWiring] = {}
        """By layout and signal, newest first."""
        found = {k: v for line in self.names for k, v in layouts_of(connection, line).items()}
        self._follow_signals([found[key] for key, *_ in own if key in found])

    def joined(self, table: str) -> str:
        """SQL that joins cycles or spans with this line's rows of `table`."""
        ids = ", ".join(f"number * {SLOTS} + {slot:d}" for slot in self._slots)
        return f"CROSS JOIN {table} ON id IN ({ids})"

    @property
    def rows(self) -> str:
        """SQL that selects this line's cycles, for `intact`."""
        columns = "number, time_ms, layout, numbers, marks, checksum"
        return f"SELECT {columns} FROM cycles {self.joined('readings')}"

    def _follow_signals(self, layouts: list[RowLayout]) -> None:
        wirings = list(_wirings(layouts))
        # `column` names a signal in logs, and so in history that has no addresses.
        by_column = {wiring.column: name for name, wiring in self.signals.items()}
        by_column |= {name: name for name in self.signals}
        stored = [(n, w and w.address) for each in wirings for n, w in each.items()]
        today = iter(names_today(stored, {name: w.address for name, w in self.signals.items()}))
        for layout, each in zip(layouts, wirings, strict=True):
            names = _distinct({old: by_column.get(new := next(today), new) for old in each})
            self.layouts[layout.key] = _renamed(layout, names)
            for old, new in names.items():
                if old != new:
                    self.notes.append(f"What was recorded as {old} is read as {new}.")
                if then := each[old]:
                    self.signals.setdefault(new, then._replace(column=new))
                    self.wirings[layout.key, new] = then


def _wirings(layouts: list[RowLayout]) -> Iterable[dict[str, SignalWiring | None]]:
    """Release 0.1.0 stored no wiring. Its signals are taken as they were wired next."""
    next_wired: dict[str, SignalWiring] = {}
    for layout in layouts:
        next_wired |= layout.wiring.signals if layout.wiring else {}
        yield {name: next_wired.get(name) for name in layout.signals}


def _distinct(names: Mapping[str, str]) -> dict[str, str]:
    counts = Counter(names.values())
    return {
        old: new if old == new or counts[new] == 1 else former(old) for old, new in names.items()
    }


def _renamed(layout: RowLayout, names: Mapping[str, str]) -> RowLayout:
    if all(old == new for old, new in names.items()):
        return layout
    outputs = []
    for output in layout.outputs:
        owner, dot, rest = output.name.partition(".")
        outputs.append(replace(output, name=names.get(owner, owner) + dot + rest))
    return RowLayout(layout.line, list(names.values()), outputs)


def names_today(stored: Sequence[Named], present: Mapping[str, str | None]) -> list[str]:
    """For each of `stored`, which is newest first. The address decides, and failing that the name,
    so that either may change at a time. What is no longer there keeps its last name."""
    by_address = {address: name for name, address in present.items() if address}
    passed_on = {by_address[at] for name, at in stored if at and by_address.get(at, name) != name}
    by_name: dict[str, str] = {}
    names = []
    for name, address in stored:
        today = by_name.get(name, name)
        if address and address not in by_address:
            by_address[address] = former(name) if today == name and name in passed_on else today
        by_name[name] = by_address[address] if address else today
        names.append(by_name[name])
    return names


def former(name: str) -> str:
    """For what was removed, and whose name went to another."""
    return f"former_{name}"
