"""Readings that are missing or impossible, for any sensor."""

import math
from dataclasses import dataclass

from extruder_gateway.core.frame import Absence, NoReading, Reading
from extruder_gateway.core.health import Evidence, Fault, works
from extruder_gateway.core.signals import Signal
from extruder_gateway.core.timing import held, lasted
from extruder_gateway.core.values import Status

UINT16 = 65536
# A loss is bridged until it has lasted this long, and for one sample of the slowest log.
BRIDGED_S = 5.0
# A poor network loses a sample in a hundred. Ten separate losses in a minute are a loose wire.
DROPOUT_MEMORY_S, TOO_MANY_DROPOUTS, FEW_DROPOUTS = 60.0, 10.0, 1.0
PRESENT = works(Fault.IMPOSSIBLE)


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


def why_no_value(reading: Reading | None, signal: Signal) -> str:
    if reading is None:
        return "No transducer is wired."
    if isinstance(reading, NoReading):
        return f"No reading: {reading.reason}."
    reads = f"Reads {round(reading, 1):g} {signal.unit}"
    if _has_wrapped(reading, signal):
        return f"{reads}: a small negative has wrapped. Make the PLC tag a signed number."
    if reading < signal.low:
        return f"{reads}, below its range: an open loop or a fault signal. Check cable and supply."
    return f"{reads}, far outside its range. Check the wiring and the tag's scaling."


def _has_wrapped(reading: Reading, signal: Signal) -> bool:
    return not isinstance(reading, NoReading) and signal.possible[0] <= reading - UINT16 < 0


@dataclass(slots=True)
class Loss:
    """Only a loss that lasts or repeats is the sensor's fault."""

    lost_s: float | None = None
    dropouts: float = 0.0
    too_many: bool = False

    def step(
        self, given: Reading | None, value: float | None, signal: Signal, step_s: float
    ) -> Evidence | None:
        if value is not None:
            self.lost_s = None
            return self._dropouts(step_s) if self.dropouts else PRESENT
        if given is None or status_without_value(given) is not Status.BadSensorFailure:
            return None
        self.dropouts += self.lost_s is None and not _has_wrapped(given, signal)
        self.lost_s = held(self.lost_s, True, step_s)
        # A number that wraps is the tag's fault, and the next one that does not is sound.
        if lasted(self.lost_s, BRIDGED_S) and not _has_wrapped(given, signal):
            return Evidence(Fault.IMPOSSIBLE, why_no_value(given, signal), BRIDGED_S)
        if isinstance(given, NoReading):
            return self._dropouts(step_s) if self.too_many else None
        return Evidence(Fault.GLITCH, why_no_value(given, signal))

    def _dropouts(self, step_s: float) -> Evidence:
        self.dropouts *= math.exp(-step_s / DROPOUT_MEMORY_S)
        self.too_many = self.dropouts > (FEW_DROPOUTS if self.too_many else TOO_MANY_DROPOUTS)
        if self.too_many:
            return Evidence(Fault.DROPOUTS, "Many samples are lost. Check the connector and cable.")
        if self.dropouts < FEW_DROPOUTS / 10:
            self.dropouts = 0.0
        return PRESENT
