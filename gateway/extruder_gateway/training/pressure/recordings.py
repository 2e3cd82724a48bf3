"""A line's logs as they were recorded, before any cleaning."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np

from extruder_gateway.config.line import LineConfig
from extruder_gateway.core.signals import SCREW_SPEED
from extruder_gateway.core.values import Source
from extruder_gateway.errors import UserError
from extruder_gateway.logs.options import ReadOptions
from extruder_gateway.logs.signals import read_signals
from extruder_gateway.training.provenance import SIMULATED_COLUMN, sha256_of
from extruder_models.arrays import Flags, Floats
from extruder_models.record import DataSource

# Three weeks at a row a second. The memory needed grows with the rows.
MOST_ROWS = 2_000_000
DAY_S = 86_400


@dataclass(frozen=True)
class Recording:
    name: str
    time_s: Floats
    signals: Mapping[str, Floats]
    """In standard units, NaN where missing."""
    suspect: Mapping[str, Flags] = field(default_factory=dict)
    """The rows that the gateway's own history marks as estimated or not healthy."""
    simulated: bool = False
    sha256: str = ""
    notes: Sequence[str] = ()

    @property
    def source(self) -> DataSource:
        return DataSource(file=self.name, sha256=self.sha256, rows=len(self.time_s))

    def take(self, rows: Flags | slice) -> Self:
        signals = {name: values[rows] for name, values in self.signals.items()}
        suspect = {name: marks[rows] for name, marks in self.suspect.items()}
        return replace(self, time_s=self.time_s[rows], signals=signals, suspect=suspect)

    def each_second(self) -> Self:
        """The latest readings once a second at most, as the service sees them."""
        seconds, places = np.unique(np.floor(self.time_s + 0.5), return_inverse=True)
        signals = {name: np.full(len(seconds), np.nan) for name in self.signals}
        for name, values in self.signals.items():
            known = np.flatnonzero(~np.isnan(values))
            latest = known[np.diff(places[known], append=len(seconds)) > 0]
            signals[name][places[latest]] = values[latest]
        suspect = {name: np.bincount(places, rows) > 0 for name, rows in self.suspect.items()}
        return replace(self, time_s=seconds, signals=signals, suspect=suspect)


def read_recordings(
    paths: Iterable[Path], line: LineConfig, options: ReadOptions
) -> list[Recording]:
    recordings = []
    for path in paths:
        recordings.append(read_recording(path, line, options))
        if sum(len(recording.time_s) for recording in recordings) > MOST_ROWS:
            raise UserError(
                f"{path}: with this file the logs pass {MOST_ROWS:,} rows, the most that training "
                "reads from files. Give fewer days, or a row every 10 s, as `export --every 10` "
                "writes. With no log at all, it reads any length of the gateway's own history."
            )
    return recordings


def read_recording(path: Path, line: LineConfig, options: ReadOptions) -> Recording:
    sources = {name: f"{name}.Source" for name in line.pressures}
    found = read_signals(path, line, options, [SCREW_SPEED], [SIMULATED_COLUMN, *sources.values()])
    digest = sha256_of(path)
    log, signals = found.log, {name: values[:] for name, values in found.signals.items()}
    suspect = {name: rows[:] for name, rows in found.suspect.items()}
    for name, column in sources.items():
        if log.find(column) in log.texts:
            estimated = log.text(column) != Source.Measured.name
            suspect[name] = estimated | suspect.get(name, False)
    # The export of a real line has the column too, left empty.
    simulated = bool(log.find(SIMULATED_COLUMN) and np.any(log.column(SIMULATED_COLUMN) > 0))
    return Recording(path.name, found.time_s, signals, suspect, simulated, digest, log.notes)
