"""The latest word on each tag that we follow, and what its value and status amount to."""

import math
from typing import Any, Self

from asyncua import ua
from typing_extensions import override

from extruder_gateway.config.line import ResolvedSignal
from extruder_gateway.core.frame import Absence, NoReading, Reading
from extruder_gateway.core.signals import PressureSignal, Signal
from extruder_gateway.core.watched import WatchedSignal
from extruder_gateway.opcua.plc.failures import PlcError, status_name
from extruder_gateway.opcua.plc.structures.part import WHOLE, Part, Structures, kind_of

WAITING = NoReading(Absence.WAITING, "no value has come yet")
BAD = 0x80000000
_Codes = ua.StatusCodes
_UNCERTAIN, _CODE = 0x40000000, 0xFFFF0000
_LIMIT_BITS, _LIMIT_HIGH = 0x300, 0x200
# StructureChanged and SemanticsChanged, as after a new unit.
_MEANING_CHANGED = 0xC000
_NOT_MEASURED_NOW = {
    _Codes.UncertainLastUsableValue,
    _Codes.UncertainNoCommunicationLastUsableValue,
    _Codes.UncertainInitialValue,
    _Codes.UncertainSubstituteValue,
}
_NOT_FOUND = {_Codes.BadNodeIdUnknown, _Codes.BadNodeIdInvalid}
# A server that says one of these has looked at the tag, so waiting will not help.
_VERDICTS = {
    _Codes.BadSensorFailure,
    _Codes.BadOutOfRange,
    _Codes.BadNotReadable,
    _Codes.BadUserAccessDenied,
}
# The name is saved with the line's state every few cycles.
_LONGEST_PRODUCT = 1000


class PlcPoint:
    """A node or a part of one, followed across sessions."""

    watch_closely = False
    """Whether what it does between two cycles matters."""

    def __init__(self, address: str, part: Part = WHOLE) -> None:
        self.address = address
        self.configured = address
        self.part = part
        self.unread_until_s = -math.inf
        """For one whose read has held up the whole server, in this session or an earlier one."""
        self._is_whole = part == WHOLE
        self.forget()

    def forget(self) -> None:
        """Nothing that one session said holds in the next."""
        self.node: ua.NodeId | None = None
        self.checked = False
        """Whether its unit and layout have been looked up since it was found."""
        self.whole: Any = None
        """The node's value."""
        self.value: Any = None
        """Our part of that, once it is checked."""
        self.status: int = _Codes.BadWaitingForInitialData
        self.reported_bad = False
        """Whether the subscription's own last word on it was Bad."""
        self.sampling_s: float | None = None
        """As the PLC granted it. None while it is not monitored."""
        self.early = True
        """Whether the lack of a value may only mean that the PLC has yet to fetch it."""
        self.early_until_s = math.inf
        self.heard_s = self.changed_s = self.usable_s = -math.inf
        self.first_s = math.inf
        """When its first value came, which is no sign of life."""
        self._objection: PlcError | None = None
        self._misfit: PlcError | None = None
        self._structures: Structures = {}
        self._last_usable: Any = None
        self._judge()

    @property
    def is_missing(self) -> bool:
        return self.status & _CODE in _NOT_FOUND

    @property
    def is_known_bad(self) -> bool:
        """Whether we can leave it to the subscription to tell of its return."""
        return self.reported_bad and self.status >= BAD and not self.is_missing

    @property
    def has_value(self) -> bool:
        return self.whole is not None and not self.status & BAD

    @property
    def problem(self) -> PlcError | None:
        """Where the config and the PLC do not fit together."""
        if self.is_missing:
            return PlcError(
                f"the PLC has no tag {self.address}",
                "Check its spelling and that the PLC exposes it; "
                "`discover --list` shows what there is.",
                _Codes.BadNodeIdUnknown,
            )
        return self._objection or self._misfit

    @property
    def is_awaited(self) -> bool:
        absence = self._absence()
        return absence is not None and absence.absence is Absence.WAITING

    def is_like(self, other: Self) -> bool:
        """Whether the config says the same of both."""
        return (self.configured, self.part) == (other.configured, other.part)

    def bind(self, node: ua.NodeId, now_s: float) -> None:
        self.node, self._objection, self.heard_s = node, None, now_s
        self._judge()

    def approve(self, structures: Structures) -> None:
        self.checked, self._objection, self._structures = True, None, structures
        self._judge()

    def reject(self, objection: PlcError) -> None:
        self.checked, self._objection = False, objection
        self._judge()

    def be_patient(self, until_s: float) -> None:
        """Not with a tag that has had its time already, and has given nothing since."""
        if self.has_value or self.early_until_s == math.inf:
            self.early, self.early_until_s = True, until_s

    def start_afresh(self, until_s: float) -> None:
        self.early, self.early_until_s = True, until_s
        self._judge()

    def lose_patience(self) -> None:
        self.early = False
        self._judge()

    def accept(self, value: Any, status: int, now_s: float) -> None:
        if status != self.status and (status & _CODE in _NOT_FOUND or status & _MEANING_CHANGED):
            self.checked = False
        self.whole, self.status, self.heard_s = value, status, now_s
        self._judge()

    def accept_late(self, value: Any, status: int) -> None:
        """A report that a read has overtaken."""

    def _judge(self) -> None:
        is_plain = self._is_whole and self.checked and self.status < BAD
        value = self.value = self.whole if is_plain else self._picked()
        # NaN differs even from itself.
        if value is not None and value == value:
            if self._last_usable is None:
                self.first_s = self.heard_s
            elif value != self._last_usable:
                self.changed_s = self.heard_s
            self._last_usable, self.usable_s = value, self.heard_s
        if self.early and value is not None and self.status & _CODE not in _NOT_MEASURED_NOW:
            self.early = False

    def _picked(self) -> Any:
        self._misfit = None
        if not self.checked or self.status & BAD:
            return None
        if self.whole is None:
            return None
        try:
            return self.part.pick(self.whole, self._structures)
        except PlcError as misfit:
            self._misfit = misfit
            return None

    def _absence(self) -> NoReading | None:
        if self.value is not None:
            return None
        if problem := self.problem:
            may_appear = self.early and problem.status == _Codes.BadNodeIdUnknown
            return NoReading(Absence.WAITING if may_appear else Absence.BAD, problem.reason)
        if self.status & BAD:
            return self._reported()
        if self.early or (self.has_value and not self.checked):
            return WAITING
        return NoReading(Absence.BAD, "the tag has no value")

    def _reported(self) -> NoReading:
        if self.early and self.status & _CODE not in _VERDICTS:
            return WAITING
        if self.status == _Codes.BadTimeout:
            return NoReading(Absence.BAD, "the PLC answers, but not in time for this tag")
        return NoReading(Absence.BAD, f"the PLC reports {status_name(self.status)}")


class HeartbeatPoint(PlcPoint):
    watch_closely = True

    def __init__(self, address: str, part: Part, timeout_s: float) -> None:
        super().__init__(address, part)
        self.timeout_s = timeout_s

    @override
    def is_like(self, other: Self) -> bool:
        return super().is_like(other) and self.timeout_s == other.timeout_s

    def still_s(self, now_s: float) -> float:
        """Negative until it has had a value."""
        return max(now_s, self.heard_s) - max(self.changed_s, self.first_s)


class ProductPoint(PlcPoint):
    def product(self) -> str | NoReading:
        if absence := self._absence():
            return absence
        if self.status & _UNCERTAIN:
            return self._reported()
        match self.value:
            case str(text) | ua.LocalizedText(Text=str(text)):
                # PLCs pad strings of fixed length.
                name = text[:_LONGEST_PRODUCT].partition("\0")[0].strip()
                # asyncua passes on bytes that are not UTF-8 in a form that cannot be saved.
                return name.encode(errors="surrogateescape").decode(errors="backslashreplace")
            case int(number) | float(number) if float(number).is_integer():
                return str(int(number))
        return NoReading(Absence.BAD, "the tag holds neither a name nor a whole number")


class SignalPoint(PlcPoint):
    def __init__(self, address: str, tag: ResolvedSignal, signal: Signal) -> None:
        self.tag, self.signal = tag, signal
        self._is_pressure = isinstance(signal, PressureSignal)
        limit = signal.alarm_high if isinstance(signal, PressureSignal) else None
        self._types = (float, int, bool) if isinstance(signal, WatchedSignal) else (float, int)
        self.watch_closely = limit is not None
        self.limit = math.inf if limit is None else limit
        self._highest_possible = signal.possible[1]
        self._peak: float | None = None
        self.reading: Reading = WAITING
        super().__init__(address, Part(tag.config.index, tag.config.member))

    @override
    def is_like(self, other: Self) -> bool:
        return self.tag.config == other.tag.config

    @override
    def accept_late(self, value: Any, status: int) -> None:
        latest = vars(self).copy()
        self.accept(value, status, self.heard_s)
        vars(self).update(latest, _peak=self._peak)

    def take_peak(self) -> float | None:
        """The highest reading above the alarm limit since the last call."""
        peak, self._peak = self._peak, None
        return peak

    @override
    def _judge(self) -> None:
        super()._judge()
        before, reading = self.reading, self._interpret()
        self.reading = reading
        # An impossible value is no peak: it would hide a real one beside it.
        if (
            type(reading) is float
            and self.limit < reading <= self._highest_possible
            and reading != before
        ):
            self._peak = reading if self._peak is None else max(reading, self._peak)

    def _interpret(self) -> Reading:
        if type(self.value) not in self._types:
            return self._absence() or NoReading(
                Absence.BAD, f"the tag holds {kind_of(self.value)}, not a number"
            )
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
