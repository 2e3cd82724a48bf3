"""What can be wrong with a sensor, and what each fault means for its health."""

from dataclasses import dataclass, field
from enum import StrEnum, auto

from extruder_gateway.core.frame import Absence, NoReading, Reading
from extruder_gateway.core.signals import Signal
from extruder_gateway.core.timing import held, lasted
from extruder_gateway.core.values import Health, Status

# A sensor returns after this long in which what failed is seen to work.
PROBATION_S = 60.0
UINT16 = 65536


class Fault(StrEnum):
    OUT_OF_SERVICE = auto()
    OFF_SCALE = auto()
    IMPOSSIBLE = auto()
    PINNED = auto()
    COLLAPSED = auto()
    FROZEN = auto()
    CONTRADICTED = auto()
    SHUNT = auto()
    UNEXPLAINED_COLLAPSE = auto()
    NEVER_MOVED = auto()
    SPIKES = auto()
    AT_ODDS = auto()
    LOST_BEAT = auto()
    HIGH_AT_STANDSTILL = auto()


# Of several faults, the first here decides.
HEALTH = {
    Fault.OUT_OF_SERVICE: Health.CheckFunction,
    Fault.OFF_SCALE: Health.OffSpec,
    Fault.IMPOSSIBLE: Health.Failure,
    Fault.PINNED: Health.Failure,
    Fault.COLLAPSED: Health.Failure,
    Fault.FROZEN: Health.Failure,
    Fault.CONTRADICTED: Health.Failure,
    Fault.SHUNT: Health.OffSpec,
    Fault.UNEXPLAINED_COLLAPSE: Health.OffSpec,
    Fault.NEVER_MOVED: Health.OffSpec,
    Fault.SPIKES: Health.OffSpec,
    Fault.AT_ODDS: Health.OffSpec,
    Fault.LOST_BEAT: Health.OffSpec,
    Fault.HIGH_AT_STANDSTILL: Health.OffSpec,
}


@dataclass(slots=True)
class Finding:
    reason: str
    working_s: float | None = None


@dataclass(slots=True)
class Findings:
    """Each fault clears by its own evidence, so a passing one never clears a lasting one."""

    found: dict[Fault, Finding] = field(default_factory=dict)

    def add(self, fault: Fault, reason: str) -> None:
        """The first reason stays, so that the text does not change with every reading."""
        self.found.setdefault(fault, Finding(reason)).working_s = None

    def remove(self, fault: Fault) -> None:
        self.found.pop(fault, None)

    def probe(self, fault: Fault, working: bool, step_s: float) -> None:
        finding = self.found.get(fault)
        if finding is not None:
            finding.working_s = held(finding.working_s, working, step_s)
            if lasted(finding.working_s, PROBATION_S):
                del self.found[fault]

    @property
    def only_disagrees(self) -> bool:
        """Whether all that speaks against it is that it disagreed."""
        return len(self.found) == 1 and Fault.AT_ODDS in self.found

    def worst(self) -> Fault | None:
        return next(fault for fault in HEALTH if fault in self.found) if self.found else None

    def verdict(self) -> tuple[Health, str]:
        fault = self.worst()
        if fault is None:
            return Health.Normal, ""
        finding = self.found[fault]
        if finding.working_s is None:
            return HEALTH[fault], finding.reason
        return HEALTH[fault], f"Seems to work again; watching it. Before that: {finding.reason}"


def possible_value(reading: Reading | None, signal: Signal) -> float | None:
    low, high = signal.possible
    return float(reading) if isinstance(reading, (float, int)) and low <= reading <= high else None


def status_without_value(reading: Reading | None) -> Status:
    if reading is None:
        return Status.BadNotConnected
    if isinstance(reading, NoReading) and reading.absence is Absence.WAITING:
        return Status.BadWaitingForInitialData
    if isinstance(reading, NoReading) and reading.absence is Absence.NO_CONNECTION:
        return Status.BadNoCommunication
    return Status.BadSensorFailure


def why_impossible(reading: Reading, signal: Signal) -> str:
    if isinstance(reading, NoReading):
        return f"No reading: {reading.reason}."
    reads = f"Reads {round(reading, 1):g} {signal.unit}"
    if signal.possible[0] <= reading - UINT16 < 0:
        return f"{reads}: a small negative has wrapped. Make the PLC tag a signed number."
    if reading < signal.low:
        return f"{reads}, far below its range: an open loop. Check the cable and the supply."
    return f"{reads}, far outside its range. Check the wiring and the tag's scaling."
