"""Faults that a log opens with. The detectors judge by a sensor's past, and take them as usual."""

import numpy as np

from extruder_gateway.core.pressure.detectors.jumps import SHUNT_STEP
from extruder_gateway.core.pressure.detectors.unresponsive import SPEED_CHANGE
from extruder_gateway.core.signals import MOTOR_CURRENT, SCREW_SPEED, PressureSignal, Signal
from extruder_gateway.training.pressure.recordings import Recording
from extruder_gateway.training.pressure.samples import Flaw
from extruder_models.arrays import Flags


def opening_flaws(log: Recording, signal: Signal) -> dict[Flaw, Flags]:
    values, rows = log.signals[signal.name], np.arange(len(log.time_s))
    known = rows[(signal.possible[0] <= values) & (values <= signal.possible[1])]
    steps = np.diff(values[known]) / signal.span
    if isinstance(signal, PressureSignal):
        # A shunt that is switched off.
        high = values[known] > signal.low + SHUNT_STEP[0] * signal.span
        end = np.argmin(np.r_[high, False])
        if 0 < end < len(known) and SHUNT_STEP[0] < -steps[end - 1] < SHUNT_STEP[1]:
            return {Flaw.PINNED: rows < known[end]}
    elif signal.name == MOTOR_CURRENT and known.size:
        still = rows <= known[np.argmax(np.r_[steps, 1] != 0)]
        speeds = log.signals[SCREW_SPEED][still]
        if (speeds > 0).any():
            slow, fast = np.quantile(speeds[speeds > 0], [0.1, 0.9], method="nearest")
            return {Flaw.FROZEN: still & (fast > SPEED_CHANGE * slow)}
    return {}
