"""Melt flows downhill, so a reading past the screen is a floor for a pressure before it."""

from collections.abc import Mapping

from extruder_gateway.core.health import Trust
from extruder_gateway.core.pressure.estimate import Estimate
from extruder_gateway.core.pressure.transducer import Transducer
from extruder_gateway.core.signals import PressureSignal


def floor_bar(
    signal: PressureSignal,
    signals: Mapping[str, PressureSignal],
    transducers: Mapping[str, Transducer],
    usual: Mapping[str, float],
) -> float:
    """A doubted reading counts too. A tap where pressure is still building up has no floor."""
    if signal.after_screen:
        return 0.0
    return max(
        (
            each.reading
            for name, each in transducers.items()
            if signals[name].after_screen and each.reading is not None
            if usual.get(signal.name, 0.0) > usual.get(name, 0.0) or _is_the_head(signal, signals)
            if each.diagnosis.trust() in (Trust.FULL, Trust.COMPARED) or _climbed_off(each)
        ),
        default=0.0,
    )


def in_order(estimate: Estimate, floor: float) -> Estimate:
    if floor <= estimate.bar:
        return estimate
    return estimate._replace(
        bar=floor, half_width_bar=max(estimate.half_width_bar, floor - estimate.bar)
    )


def _climbed_off(transducer: Transducer) -> bool:
    climb = transducer.detectors.range
    return climb.held_peak is not None and climb.before_jump is None


def _is_the_head(signal: PressureSignal, signals: Mapping[str, PressureSignal]) -> bool:
    """Which holds even where what seems usual was learned from a stuck reading."""
    return signal.alarm_high is not None and all(
        other is signal or other.after_screen for other in signals.values()
    )
