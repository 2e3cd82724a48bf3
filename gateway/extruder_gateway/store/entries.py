"""What the store gives back."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Literal, NamedTuple

from extruder_gateway.core.product.samples import Sample
from extruder_gateway.core.values import Output, Value

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)

EVERY_LINE = ""
"""The line of an audit entry that concerns the whole gateway."""

AlarmChange = Literal["raised", "cleared", "acknowledged", "shelved", "unshelved", "moved"]


class StorageError(Exception):
    """The disk or a database is failing. The message is for the operator."""


class StoredValue(NamedTuple):
    time: datetime
    value: Value


@dataclass(frozen=True, slots=True)
class Trend:
    times_s: list[float]
    """Each bucket's start, in Unix time."""
    low: dict[str, list[float | None]]
    high: dict[str, list[float | None]]


@dataclass(frozen=True, slots=True)
class Row:
    """One cycle of one line."""

    number: int
    time: datetime
    line: str
    simulated: bool
    outputs: tuple[Output, ...]
    """As they were then."""
    values: list[Value]
    readings: dict[str, float | None]

    @property
    def by_name(self) -> dict[str, Value]:
        return {output.name: value for output, value in zip(self.outputs, self.values, strict=True)}


@dataclass(frozen=True, slots=True)
class AlarmEntry:
    time: datetime
    line: str
    alarm: str
    change: AlarmChange
    message: str


@dataclass(frozen=True, slots=True)
class AuditEntry:
    time: datetime
    line: str
    user: str
    action: str
    old: str
    new: str
    note: str
    parameters: str
    """What was entered, such as `pressure=p3`."""


@dataclass(frozen=True, slots=True)
class SampleEntry:
    time: datetime
    line: str
    user: str
    sample: Sample
    undone: bool
    simulated: bool


def to_ms(time: datetime) -> int:
    return (time - _EPOCH) // _MILLISECOND


def from_ms(time_ms: int) -> datetime:
    return _EPOCH + time_ms * _MILLISECOND


def to_iso(time: datetime) -> str:
    return time.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def between(start: datetime | None, end: datetime | None) -> dict[str, int]:
    """A query's `start` and `end`: the first and last whole millisecond in the range."""
    return {
        "start": -((_EPOCH - start) // _MILLISECOND) if start else -(2**62),
        "end": to_ms(end) if end else 2**62,
    }
