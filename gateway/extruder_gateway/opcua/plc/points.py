"""The latest word on each tag that we follow, and what its value and status amount to."""

import math
from typing import Any, Self

from asyncua import ua

from extruder_gateway.config.line import Tag
from extruder_gateway.core.frame import Absence, NoReading, Reading
from extruder_gateway.core.signals import PressureSignal, Signal
from extruder_gateway.opcua.plc.failures import PlcError, status_name

WAITING = NoReading(Absence.WAITING, "no value has come yet")
_Codes = ua.StatusCodes
_BAD, _UNCERTAIN, _CODE = 0x80000000, 0x40000000, 0xFFFF0000
_LIMIT_BITS, _LIMIT_HIGH = 0x300, 0x200
_NOT_MEASURED_NOW = {
    _Codes.UncertainLastUsableValue,
    _Codes.UncertainNoCommunicationLastUsableValue,
    _Codes.UncertainInitialValue,
    _Codes.UncertainSubstituteValue,
}
_NOT_FOUND = {_Codes.BadNodeIdUnknown, _Codes.BadNodeIdInvalid}


class Point:
    """A node, followed across sessions. As it is, it serves as a heartbeat."""

    watch_closely = True
    """Whether what it does between two cycles matters."""

    def __init__(self, address: str) -> None:
        self.address = address
        self.configured = address
        self.node: ua.NodeId | None = None
        """Set while the tag is known to exist in the present session."""
        self.problem: PlcError | None = None
        """Why it is not."""
        self.value: Any = None
        self.status = 0
        self.heard_s = -math.inf
        self.changed_s = -math.inf
        self.bound_s = -math.inf
        self.patient_until_s = -math.inf

    def bind(
        self, node: ua.NodeId, value: Any, status: int, now_s: float, patience_s: float
    ) -> None:
        """A first value is no sign of life, whatever the last session saw."""
        self.node, self.problem = node, None
        self.bound_s, self.patient_until_s = now_s, now_s + patience_s
        self.accept(value, status, now_s)
        self.changed_s = -math.inf

    def is_like(self, other: Self) -> bool:
        """Whether the config says the same of both."""
        return self.configured == other.configured

    def unbind(self, problem: PlcError | None) -> None:
        self.node, self.problem = None, problem

    def accept(self, value: Any, status: int, now_s: float) -> None:
        # NaN differs even from itself.
        if value != self.value and value == value and not status & _BAD:
            self.changed_s = now_s
        self.value, self.status, self.heard_s = value, status, now_s

    def accept_late(self, value: Any, status: int) -> None:
        """A report that a read has overtaken."""

    def _absence(self) -> NoReading | None:
        if self.node is None:
            return NoReading(Absence.BAD, self.problem.reason) if self.problem else WAITING
        if self.status & _BAD:
            is_early = self.heard_s < self.patient_until_s
            if is_early and self.status & _CODE == _Codes.BadWaitingForInitialData:
                return WAITING
            return self._reported()
        return NoReading(Absence.BAD, "the tag has no value") if self.value is None else None

    def _reported(self) -> NoReading:
        return NoReading(Absence.BAD, f"the PLC reports {status_name(self.status)}")


class ProductPoint(Point):
    watch_closely = False

    def product(self) -> str | NoReading:
        if absence := self._absence():
            return absence
        if self.status & _UNCERTAIN:
            return self._reported()
        match self.value:
            case str(text) | ua.LocalizedText(Text=str(text)):
                # PLCs pad strings of fixed length.
                return text.partition("\0")[0].strip()
            case int(number) | float(number) if float(number).is_integer():
                return str(int(number))
        return NoReading(Absence.BAD, "the tag holds neither a name nor a whole number")


class SignalPoint(Point):
    def __init__(self, address: str, tag: Tag, signal: Signal) -> None:
        super().__init__(address)
        self.tag, self.signal = tag, signal
        self._is_pressure = isinstance(signal, PressureSignal)
        limit = signal.alarm_high if isinstance(signal, PressureSignal) else None
        self.watch_closely = limit is not None
        self.limit = math.inf if limit is None else limit
        self._highest_possible = signal.possible[1]
        self._peak: float | None = None
        self.reading: Reading = WAITING

    def is_like(self, other: Self) -> bool:
        return self.tag.config == other.tag.config

    def unbind(self, problem: PlcError | None) -> None:
        super().unbind(problem)
        self.reading = self._interpret()

    def accept(self, value: Any, status: int, now_s: float) -> None:
        is_news = value != self.value or status != self.status
        super().accept(value, status, now_s)
        reading = self.reading = self._interpret()
        # An impossible value is no peak: it would hide a real one beside it.
        if is_news and type(reading) is float and self.limit < reading <= self._highest_possible:
            self._peak = reading if self._peak is None else max(reading, self._peak)

    def accept_late(self, value: Any, status: int) -> None:
        latest = self.value, self.status, self.heard_s, self.changed_s, self.reading
        self.accept(value, status, self.heard_s)
        self.value, self.status, self.heard_s, self.changed_s, self.reading = latest

    def take_peak(self) -> float | None:
        """The highest reading above the alarm limit since the last call."""
        peak, self._peak = self._peak, None
        return peak

    def _interpret(self) -> Reading:
        if absence := self._absence():
            return absence
        if type(self.value) not in (float, int):
            return NoReading(Absence.BAD, f"the tag holds {_kind_of(self.value)}, not a number")
        number = self.tag.from_plc.to_standard(self.value)
        if not math.isfinite(number):
            return NoReading(
                Absence.BAD, f"the tag holds {'NaN' if math.isnan(number) else 'infinity'}"
            )
        return self._reported() if self.status and not self._believable(number) else number

    def _believable(self, number: float) -> bool:
        """A doubted value is no measurement, unless leaving it out could hide an overpressure."""
        code = self.status & _CODE
        is_forced = self._is_pressure and code == _Codes.GoodLocalOverride
        if not (code & _UNCERTAIN or is_forced) or code == _Codes.UncertainEngineeringUnitsExceeded:
            return True
        if self._is_pressure and self.status & _LIMIT_BITS == _LIMIT_HIGH:
            return True
        return number > self.limit and code not in _NOT_MEASURED_NOW


def is_missing(status: int) -> bool:
    return status & _CODE in _NOT_FOUND


def _kind_of(value: Any) -> str:
    kinds = {str: "text", ua.LocalizedText: "text", bool: "true or false", list: "an array"}
    return kinds.get(type(value), f"a {type(value).__name__}")
