"""What each sensor fault makes of a healthy reading."""

import math
from random import Random

from extruder_sim.dynamics import STEP_S, approach, progress
from extruder_sim.instruments import SATURATION, PlcTag, Sample
from extruder_sim.scenario import Fault, FaultKind

_DEFAULT_SIZE_AND_RAMP_S = {
    FaultKind.RUPTURED_DIAPHRAGM: (0.95, 4.0),
    FaultKind.FILL_LOSS: (0.25, 600.0),
    FaultKind.SHUNT_LEFT_ON: (0.8, 0.0),
    FaultKind.ZERO_DRIFT: (0.03, 7200.0),
    FaultKind.GAIN_DRIFT: (0.15, 7200.0),
    FaultKind.SPIKES: (0.02, 0.0),
    FaultKind.SCALED: (0.15, 0.0),
    FaultKind.DIRTY_LASER: (0.15, 1800.0),
    FaultKind.ENCODER_SLIP: (0.05, 0.0),
}
_DEFAULT_OFFSET_PER_SPAN = 0.03
# 0 mA and 3.5 mA on a loop of 4 to 20 mA.
_OPEN_LOOP = -0.25
_UNDER_RANGE = -0.5 / 16
_FILL_LOSS_LAG_S = 40
_PLUGGED_LAG_S = 3600
_UINT16 = 65536


class FaultySensor:
    """One fault, from its onset."""

    def __init__(self, fault: Fault, span: float, random: Random) -> None:
        self.fault = fault
        self._span = span
        self._random = random
        size, ramp_s = _DEFAULT_SIZE_AND_RAMP_S.get(
            fault.kind, (_DEFAULT_OFFSET_PER_SPAN * span, 0)
        )
        self._size = size if fault.size is None else fault.size
        self._ramp_s = ramp_s if fault.ramp_s is None else fault.ramp_s
        self._held: Sample | None = None

    def distort(self, sample: Sample, time_s: float) -> Sample | None:
        """None is a Bad status. The result can pass through a further fault."""
        grown = progress(time_s - self.fault.at_s, self._ramp_s)
        size, span, random = self._size * grown, self._span, self._random
        self._held = self._held or sample
        match self.fault.kind:
            case FaultKind.BAD_STATUS:
                return None
            case FaultKind.OPEN_LOOP:
                return _exactly(_OPEN_LOOP * span)
            case FaultKind.UNDER_RANGE:
                return _exactly(_UNDER_RANGE * span)
            case FaultKind.OVER_RANGE:
                return _exactly(SATURATION * span)
            case FaultKind.ZERO:
                return _exactly(0.0)
            case FaultKind.FROZEN:
                return self._held
            case FaultKind.UINT16_WRAP:
                # The wrap is in the PLC's integer, after the input has saturated: see `reading`.
                return sample
            case FaultKind.DEAD_BRIDGE:
                return Sample(0.0, 0.0, sample.noise / 5, sample.zero_error)
            case FaultKind.RUPTURED_DIAPHRAGM | FaultKind.ENCODER_SLIP:
                jitter = random.gauss(0, size / 5) if self.fault.signal == "line_speed" else 0.0
                return _scaled(sample, 1 - size + jitter)
            case FaultKind.GAIN_DRIFT | FaultKind.SCALED:
                return _scaled(sample, 1 + size)
            case FaultKind.FILL_LOSS:
                level = self._lag(self._held, sample, _FILL_LOSS_LAG_S) * (1 - size)
                fading = math.exp(-(time_s - self.fault.at_s) / _FILL_LOSS_LAG_S)
                return sample._replace(level=level, ripple=sample.ripple * fading)
            case FaultKind.PLUGGED_PORT:
                return sample._replace(
                    level=self._lag(self._held, sample, _PLUGGED_LAG_S), ripple=0
                )
            case FaultKind.SHUNT_LEFT_ON | FaultKind.ZERO_DRIFT:
                return _shifted(sample, size * span)
            case FaultKind.OFFSET:
                return _shifted(sample, size)
            case FaultKind.SPIKES:
                jump = random.choice((-1, 1)) * random.uniform(0.1, 0.6) * span
                return _shifted(sample, jump) if random.random() < size else sample
            case FaultKind.DIRTY_LASER:
                speck_mm = random.uniform(0.1, 0.5) if random.random() < 0.01 * grown else 0.0
                noisy = sample._replace(noise=sample.noise * (1 + 4 * grown))
                return _shifted(noisy, size + speck_mm)

    def _lag(self, held: Sample, sample: Sample, lag_s: float) -> float:
        self._held = held._replace(level=approach(held.level, sample.level, STEP_S / lag_s))
        return self._held.level


def reading(
    healthy: Sample, span: float, faults: list[FaultySensor], tag: PlcTag, time_s: float
) -> float | None:
    """What the PLC holds for one signal, with its faults applied in order of onset."""
    sample = healthy
    for fault in faults:
        distorted = fault.distort(sample, time_s)
        if distorted is None:
            return None
        sample = distorted
    kinds = [each.fault.kind for each in faults]
    value = tag.serve(min(sample.value, SATURATION * span), frozen=FaultKind.FROZEN in kinds)
    if value < 0 and FaultKind.UINT16_WRAP in kinds:
        return float(math.floor(value) % _UINT16)
    return value


def _exactly(value: float) -> Sample:
    return Sample(value, 0.0, 0.0, 0.0)


def _scaled(sample: Sample, factor: float) -> Sample:
    return sample._replace(level=sample.level * factor, ripple=sample.ripple * factor)


def _shifted(sample: Sample, by: float) -> Sample:
    return sample._replace(zero_error=sample.zero_error + by)
