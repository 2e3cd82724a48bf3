"""A line's signals, picked from a log or a table and converted to standard units."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from extruder_gateway.config.line import LineConfig, ResolvedSignal
from extruder_gateway.config.signal import PressureConfig, WatchedConfig
from extruder_gateway.config.units import Conversion, same_unit
from extruder_gateway.core.signals import SCREW_SPEED
from extruder_gateway.core.values import Health
from extruder_gateway.errors import UserError
from extruder_gateway.logs.log import Log, read_log
from extruder_gateway.logs.names import unit_beyond
from extruder_gateway.logs.options import ReadOptions
from extruder_gateway.logs.spool import SpooledArray
from extruder_gateway.logs.table import PlainTable
from extruder_gateway.text import folded, quoted
from extruder_models.arrays import Flags, Floats


@dataclass(frozen=True)
class LineLog:
    log: Log
    signals: dict[str, SpooledArray]
    """Those that the log has, on `time_s`. NaN is a missing reading."""
    suspect: dict[str, SpooledArray]
    """The rows in which the log says that a transducer was not healthy."""

    @property
    def time_s(self) -> Floats:
        return self.log.time_s


def read_signals(
    path: Path,
    line: LineConfig,
    options: ReadOptions | None = None,
    required: Collection[str] | None = None,
    also: Collection[str] = (),
) -> LineLog:
    """By default: the screw's speed, whatever names a `column`, and pressures with a `node`.
    Watched tags are then read too, where the log has them."""
    tags = line.tags
    if required is None:
        tags = line.all_tags
        required = [SCREW_SPEED, *(name for name, tag in line.tags.items() if tag.config.column)]
        required += [name for name, pressure in line.pressures.items() if pressure.node]
    ours = [f"{name}.{output}" for name in tags for output in ("Measured", "Health")]
    columns = [tag.column for tag in tags.values()]
    # An export from before `column` was set has the signal's own name, unless another reads that.
    own_names = [name for name in tags if folded(name) not in map(folded, columns)]
    log = read_log(path, options, [*columns, *ours, *own_names, *also])
    signals, suspect = {}, {}
    for name, tag in tags.items():
        spellings = [tag.column, *[name] * (name in own_names), f"{name}.Measured"]
        if wanted := next(filter(log.find, spellings), None):
            values, doubts = _converted(log, wanted, tag)
            if name in required or not np.isnan(values).all():
                signals[name] = SpooledArray(log.spool, values)
                if (health := log.find(f"{name}.Health")) in log.texts:
                    doubts |= log.text(health) != Health.Normal.name
                suspect[name] = SpooledArray(log.spool, doubts)
            del values
        elif name in required:
            can_be_estimated = name in line.pressures and not tag.config.column
            otherwise = ", or remove its `node` to have it estimated" * can_be_estimated
            log.require(tag.column, f"Set `column` for {name} in the config{otherwise}.")
    if len(log.time_s) == 0:
        raise UserError(f"{path}: the log has no samples of this line's signals.")
    return LineLog(log, signals, suspect)


def table_signal(table: PlainTable, tag: ResolvedSignal, allow_empty: bool = False) -> Floats:
    """The column with the signal's name, or else with its `column`."""
    name = next(filter(table.find, (tag.name, tag.column)), tag.name)
    conversion = _conversion(table.path, table.require(name), table.unit(name), tag, tag.from_log)
    return table.numbers(name, allow_empty) * conversion.scale + conversion.offset


def _converted(log: Log, wanted: str, tag: ResolvedSignal) -> tuple[Floats, Flags]:
    """The values, and where a doubted one counts because it may be an overpressure."""
    column, stated = log.require(wanted), None
    if column in log.texts:
        word = next(filter(None, log.text(column)), "")
        log.notes.append(f"{quoted(column)} holds no numbers, only text such as {quoted(word)}.")
    elif column in log.tags:
        stated = log.tags[column].unit or unit_beyond(wanted, column)
    is_ours = wanted != tag.column and wanted.endswith(".Measured")
    usual = Conversion(tag.from_log.standard_unit) if is_ours else tag.from_log
    unit = _conversion(log.path, column, stated, tag, usual)
    if unit != usual:
        log.notes.append(f"{quoted(column)} was read in {stated}, as the log says, not {tag.unit}.")
    values = log.column(column) * unit.scale + unit.offset
    overrides = np.zeros(len(values), dtype=bool)
    if isinstance(tag.config, PressureConfig):
        doubted = log.column(column, doubted_too=True) * unit.scale + unit.offset
        top = tag.from_log.to_standard(tag.config.range[1])
        limit = tag.from_log.to_standard(tag.config.alarm_high or np.inf)
        overrides = np.isnan(values) & ((doubted > limit) | (doubted >= top))
        values[overrides] = np.nan_to_num(doubted[overrides], posinf=top)
    if overrides.any():
        log.notes.append(f"{quoted(column)}: readings in doubt or over range count where high.")
    if log.rows_s is not None and not log.options.hold and 0.5 < np.isnan(values).mean() < 1:
        log.notes.append(
            f"{quoted(column)} is mostly empty. If it is logged on change, pass --hold."
        )
    return values, overrides


def _conversion(
    path: Path, column: str, unit: str | None, tag: ResolvedSignal, usual: Conversion
) -> Conversion:
    """A unit that the file states outranks the config's, which may be the PLC's alone."""
    if isinstance(tag.config, WatchedConfig) and (not tag.unit or same_unit(unit or "", tag.unit)):
        return usual
    conversion = tag.quantity.conversion(unit) if unit else usual
    if conversion is None or conversion.standard_unit != usual.standard_unit:
        known = [u for u, c in tag.quantity.units.items() if c.standard_unit == usual.standard_unit]
        raise UserError(
            f"{path}: column {quoted(column)} is in {quoted(unit or '')}, which does not convert "
            f"to the {tag.unit} of {tag.name}. Correct `unit`, or state one of: {', '.join(known)}."
        )
    return conversion
