"""Samples as runs for `train flow`, and the alarm and audit records, as CSV rows, oldest first."""

import re
from collections.abc import Iterable
from dataclasses import astuple, fields, replace
from datetime import datetime
from pathlib import Path

from extruder_gateway.config.files import spreadsheet_safe
from extruder_gateway.config.line import LineConfig
from extruder_gateway.config.plant_units import STANDARD_UNITS, Units
from extruder_gateway.core.signals import MELT_TEMPERATURE, SCREW_SPEED
from extruder_gateway.errors import UserError
from extruder_gateway.store.entries import AlarmEntry, AuditEntry, SampleEntry, to_iso
from extruder_gateway.store.record_reader import Selection, read_alarms, read_audit, read_samples
from extruder_gateway.store.records import RECORDS

Table = list[list[str]]


def alarm_table(folder: Path, selection: Selection, units: Units = STANDARD_UNITS) -> Table:
    with RECORDS.reading(folder) as connection:
        entries = read_alarms(connection, selection)
    entries = [replace(entry, message=units.text(entry.message)) for entry in entries]
    return _table([field.name for field in fields(AlarmEntry)], list(map(astuple, entries)))


def audit_table(folder: Path, selection: Selection, units: Units = STANDARD_UNITS) -> Table:
    with RECORDS.reading(folder) as connection:
        entries = [_as_entered(entry, units) for entry in read_audit(connection, selection)]
    return _table([field.name for field in fields(AuditEntry)], list(map(astuple, entries)))


def run_table(
    folder: Path,
    selection: Selection,
    line: LineConfig,
    units: Units = STANDARD_UNITS,
    spells: Iterable[SampleEntry] = (),
) -> Table:
    """Leaves out the samples that were undone, or taken while the line was not steady."""
    if line.flow is None:
        raise UserError(f'The line "{selection.line}" has no `flow` section, and so no samples.')
    with RECORDS.reading(folder) as connection:
        entries = [*read_samples(connection, selection), *spells]
    entries.sort(key=lambda entry: entry.time, reverse=True)
    signals = [SCREW_SPEED, MELT_TEMPERATURE, line.flow.pressure or "pressure"]
    tags = {name: tag.as_typed(units) for name, tag in line.tags.items()}
    flow = units.of("kg/h")

    def in_config_unit(name: str, value: float | None) -> float | None:
        tag = tags.get(name)
        return value if value is None or tag is None else tag.from_log.from_standard(value)

    rows: list[tuple[object, ...]] = []
    for entry in entries:
        sample = entry.sample
        if sample.is_run and not entry.undone:
            values = (sample.screw_speed_rpm, sample.melt_temperature_c, sample.pressure_bar)
            run = (sample.material, sample.die, *map(in_config_unit, signals, values))
            simulated = 1 if entry.simulated else None
            rows.append(
                (entry.time, *run, flow.shown(sample.mass_flow_kg_h), entry.user, simulated)
            )
    numbers = [units.header(n, tags[n].unit) if n in tags else n for n in signals]
    numbers.append(units.header("mass_flow", flow.unit))
    return _table(["time", "material", "die", *numbers, "user", "simulated"], rows)


def _as_entered(entry: AuditEntry, units: Units) -> AuditEntry:
    """Only samples hold amounts. Notes, products and settings are people's own words."""
    if units.are_standard or not entry.action.startswith(("Enter", "Undo")):
        return entry

    def parameter(match: re.Match[str]) -> str:
        if (unit := units.stated_in(match[1])) is None:
            return match[0]
        return f"{units.name(match[1], unit)}={units.of(unit).limit(float(match[2]))}"

    given = re.sub(r"(\w+)=(-?\d[\d.]*(?:e[-+]\d+)?)(?= |$)", parameter, entry.parameters)
    return replace(entry, old=units.text(entry.old), new=units.text(entry.new), parameters=given)


def _table(header: list[str], newest_first: list[tuple[object, ...]]) -> Table:
    return [list(map(_cell, row)) for row in (header, *reversed(newest_first))]


def _cell(value: object) -> str:
    match value:
        case None:
            return ""
        case datetime():
            return to_iso(value)
        case float():
            return f"{value:.6g}"
        case _:
            return spreadsheet_safe(str(value))
