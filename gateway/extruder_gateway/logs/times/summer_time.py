"""A clock that never steps back, from a file's local times and to them again."""

from collections.abc import Sequence
from dataclasses import dataclass
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from extruder_gateway.errors import UserError
from extruder_gateway.logs.options import zone_named
from extruder_gateway.logs.spool import in_blocks
from extruder_gateway.logs.times.parsing import HOUR_S
from extruder_models.arrays import Flags, Floats, Indices

# When summer time ends, north and south of the equator.
_CHANGE_MONTHS, _CHANGE_HOURS = (3, 4, 9, 10, 11), (23, 0, 1, 2, 3)


@dataclass(frozen=True)
class LogClock:
    is_utc: bool
    zone: ZoneInfo | None = None
    repeated_hours: tuple[float, ...] = ()
    """Without a zone: when each hour starts that the log ran through twice."""

    @classmethod
    def of(cls, sequences: Sequence[Floats], is_utc: bool, timezone: str | None) -> "LogClock":
        """Each sequence is one tag's times in the order logged."""
        zone = zone_named(timezone)
        if is_utc or zone:
            return cls(is_utc, zone)
        hours = {float(_hour(s[row])) for s in sequences for row in _steps_back(s)}
        return cls(is_utc, zone, tuple(sorted(hours)))

    def steady(self, seconds: Floats) -> Floats:
        """The file's times, in the order logged, without the jumps of summer time."""
        if self.is_utc:
            return seconds
        second_pass = np.zeros(len(seconds), dtype=bool)
        for row in _steps_back(seconds):
            second_pass[row:] |= _hour(seconds[row:]) == _hour(seconds[row])
        steady = np.empty(len(seconds))
        for rows in in_blocks(len(seconds)):
            steady[rows] = self._steady(seconds[rows], second_pass[rows])
        return steady

    def _steady(self, seconds: Floats, second_pass: Flags) -> Floats:
        if self.zone is None:
            return seconds + HOUR_S * (second_pass + self._changes_before(seconds, shifted=False))
        wall = _datetimes(seconds)
        zoned = wall.tz_localize(self.zone, ambiguous=~second_pass, nonexistent="NaT")
        if zoned.hasnans:
            raise UserError(
                f"--timezone: the log has the time {wall[zoned.isna()][0]}, which clocks in "
                f"{self.zone} skipped. Name the zone that the logger keeps, or leave it out."
            )
        offsets = (wall - zoned.tz_convert(None)).total_seconds()
        return seconds - offsets.to_numpy(dtype=np.float64)

    def iso(self, time_s: Floats) -> list[str]:
        """ISO 8601: with an offset where one is known, otherwise as the file has it."""
        if self.zone is not None:
            zoned = _datetimes(time_s).tz_localize("UTC").tz_convert(self.zone)
            return [moment.isoformat() for moment in zoned.to_pydatetime()]
        wall = time_s - HOUR_S * self._changes_before(time_s, shifted=True)
        texts: list[str] = np.datetime_as_string(_datetimes(wall).to_numpy(), unit="ms").tolist()
        return [text.removesuffix(".000") + "+00:00" * self.is_utc for text in texts]

    def _changes_before(self, seconds: Floats, shifted: bool) -> Indices:
        ends = np.array(self.repeated_hours) + HOUR_S
        return np.searchsorted(ends + shifted * HOUR_S * np.arange(len(ends)), seconds, "right")


def _steps_back(seconds: Floats) -> list[int]:
    """Rows at which the clock went from late in an hour of the night to early in the same."""
    rows = np.flatnonzero(np.diff(seconds) < -HOUR_S / 2) + 1
    rows = rows[_hour(seconds[rows]) == _hour(seconds[rows - 1])]
    return list(rows[may_end_summer_time(seconds[rows])])


def may_end_summer_time(seconds: Floats) -> Flags:
    when = _datetimes(seconds)
    at_night = when.month.isin(_CHANGE_MONTHS) & when.hour.isin(_CHANGE_HOURS)
    return np.asarray(at_night & (when.day_of_week >= 3))


def _hour(seconds: Floats) -> Floats:
    return seconds // HOUR_S * HOUR_S


def _datetimes(seconds: Floats) -> pd.DatetimeIndex:
    return pd.DatetimeIndex(np.round(seconds * 1000).astype("datetime64[ms]"))
