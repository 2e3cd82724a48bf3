"""A log as tags with times and values."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from extruder_gateway.config.spelling import quoted
from extruder_gateway.errors import UserError
from extruder_gateway.logs.cells import CellError, is_moment
from extruder_gateway.logs.clock import Clock
from extruder_gateway.logs.moments import from_texts
from extruder_gateway.logs.names import find_name, require_name
from extruder_gateway.logs.options import ReadOptions
from extruder_gateway.logs.reader import LogReader
from extruder_gateway.logs.samples import Samples
from extruder_models.network import Floats


@dataclass(frozen=True)
class Log:
    path: Path
    options: ReadOptions
    form: str
    names: list[str]
    """Every tag in the file, read or not."""
    tags: dict[str, Samples]
    texts: dict[str, NDArray[np.object_]]
    """Columns of a wide log that hold words."""
    rows_s: Floats | None
    """The time of each row of a wide log."""
    clock: Clock
    notes: list[str]

    @cached_property
    def time_s(self) -> Floats:
        """A wide log's rows; otherwise every time at which a tag that was read has a sample."""
        if self.rows_s is not None:
            return self.rows_s
        return np.unique(np.concatenate([[], *(tag.time_s for tag in self.tags.values())]))

    def find(self, name: str) -> str | None:
        return find_name(self.path, name, self.names)

    def require(self, name: str, remedy: str = "") -> str:
        return require_name(self.path, name, self.names, remedy)

    def column(self, name: str) -> Floats:
        """A tag's values on `time_s`, NaN where it has none."""
        samples = self.tags.get(self.require(name))
        if samples is None:
            return np.full(len(self.time_s), np.nan)
        if self.rows_s is not None:
            return samples.values
        return samples.at(self.time_s, self.options.hold)

    def text(self, name: str) -> NDArray[np.object_]:
        """A column of words on `time_s`, "" where it has none."""
        return self.texts.get(self.require(name), np.full(len(self.time_s), "", dtype=object))

    def iso(self, time_s: Floats) -> list[str]:
        return self.clock.iso(time_s)

    def parse_time(self, text: str) -> float:
        """A time as `iso` shows them. Without a date, it is on the log's first day."""
        first = self.iso(self.time_s[:1])[0]
        dated = text if not is_moment(f"{first[:10]} {text}") else f"{first[:10]} {text}"
        try:
            found = from_texts(pd.Series([dated]), self.options.date_order)
        except CellError as error:
            raise UserError(str(error)) from error
        if np.isnan(found.seconds[0]):
            raise UserError(f"{quoted(text)} is not a time. Write it like {first}.")
        return float((found.seconds if found.is_utc else self.clock.steady(found.seconds))[0])


def read_log(
    path: Path, options: ReadOptions | None = None, wanted: Collection[str] | None = None
) -> Log:
    """Reads the tags that `wanted` names and the file has, or all of them."""
    options = options or ReadOptions()
    reader = LogReader(path, options, wanted)
    notes = list(dict.fromkeys(reader.notes))
    return Log(
        path,
        options,
        reader.form,
        reader.names,
        reader.tags,
        reader.texts,
        reader.rows_s,
        reader.clock,
        notes,
    )
