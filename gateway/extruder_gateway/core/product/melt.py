"""What leaves the die in one cycle."""

import math
from collections.abc import Mapping
from enum import IntEnum, auto
from typing import NamedTuple

from extruder_gateway.core.product.settings import Motor, Product, ProductSettings
from extruder_gateway.core.signals import (
    FEEDER_THROUGHPUT,
    MELT_TEMPERATURE,
    SCREW_SPEED,
    WALL_THICKNESS,
)
from extruder_gateway.core.values import LineState, Status, Value
from extruder_models.flow.curve import SLOWEST_RPM, FlowCurve, FlowEstimate
from extruder_models.flow.point import OperatingPoint, melt_consistency
from extruder_models.materials import Material, Viscosity
from extruder_models.tube import volume_flow_cm3_min

# Back flow and slip move a smooth-barrel screw's output per revolution by about this much.
PER_REVOLUTION_UNCERTAINTY = 0.15
# What a line that is starting or changing material adds to the interval.
UNSETTLED_UNCERTAINTY = 0.1
# Less is no pressure that a change could be a share of.
LEAST_BAR = 0.1
# For a Tait density, where neither a sensor nor a model gives a melt temperature.
ASSUMED_MELT_C = 200.0
# For a material with no viscosity. Only how it thins with shear and heat counts.
TYPICAL_MELT = Viscosity(m0=5000.0, n=0.4, t0=ASSUMED_MELT_C, a1=6.0, a2=300.0)


class SampleUsability(IntEnum):
    """What a sample of this melt is good for, best first."""

    RUN = auto()
    """To correct the model, and to train the next one."""
    CORRECTION = auto()
    NOTHING = auto()


class Doubt(NamedTuple):
    reason: str
    usability: SampleUsability
    uncertainty: float


class Melt(NamedTuple):
    """Flows are the model's own, before any correction by samples."""

    status: Status
    reason: str
    usability: SampleUsability = SampleUsability.NOTHING
    settled: bool = False
    """Whether the product's tolerances apply to it."""
    in_range: bool = True
    material: str = ""
    die: str | None = None
    speed_rpm: float = 0.0
    temperature_c: float | None = None
    pressure_bar: float | None = None
    uncertainty: float = 0.0
    consistency: float = 1.0
    n: float = TYPICAL_MELT.n
    """These two are its power law's."""
    starved: bool = False
    factor: float | None = None
    """The correction that a feeder gave it as it was made. Other melt goes by the latest."""
    cm3_min: float = 0.0
    kg_h: float = 0.0
    """These two come last, for `scaled`."""

    def scaled(self, factor: float) -> "Melt":
        """Runs in every cycle, where `_replace` would take twice as long."""
        return Melt._make((*self[:-2], self.cm3_min * factor, self.kg_h * factor))

    def doubted(self, reason: str, usability: SampleUsability, uncertainty: float = 0.0) -> "Melt":
        if self.status.is_bad:
            return self
        return self._replace(
            status=max(self.status, Status.Uncertain),
            reason=reason,
            usability=max(self.usability, usability),
            uncertainty=math.hypot(self.uncertainty, uncertainty),
        )

    def unsettled(self, reason: str, usability: SampleUsability) -> "Melt":
        return self.doubted(reason, usability, UNSETTLED_UNCERTAINTY)._replace(settled=False)


def number(inputs: Mapping[str, Value], name: str) -> float | None:
    given = inputs.get(name)
    return None if given is None or given.value is None else float(given.value)


def beyond(value: float, one_end: float, other_end: float) -> float:
    """How far it lies above the higher end, or below the lower."""
    low, high = (one_end, other_end) if one_end < other_end else (other_end, one_end)
    return value - (low if value < low else high if value > high else value)


class MeltEstimator:
    def __init__(self, settings: ProductSettings) -> None:
        self._settings = settings
        self._is_followed = not settings.inputs.keys().isdisjoint(
            (FEEDER_THROUGHPUT, WALL_THICKNESS)
        )
        self._curves = {
            name: FlowCurve(settings.model, name, material)
            for name, material in settings.materials.items()
            if settings.model is not None
        }

    def estimate(
        self,
        product: Product,
        line_state: LineState,
        inputs: Mapping[str, Value],
        head: Value,
        head_uncertainty_bar: float,
        pressure_share: float,
    ) -> Melt:
        """For a full screw. `pressure_share` is what starvation has left of its pressure."""
        speed_rpm = number(inputs, SCREW_SPEED)
        if speed_rpm is None:
            return Melt(inputs[SCREW_SPEED].status, "there is no screw speed")
        if line_state is LineState.Stopped or speed_rpm < SLOWEST_RPM:
            return Melt(Status.Good, "the screw stands still", material=product.material)

        temperature_c = number(inputs, MELT_TEMPERATURE)
        pressure_bar = None if head.value is None else float(head.value)
        name = self._settings.pressure
        curve = self._curves.get(product.material)
        full_bar = None if pressure_bar is None else pressure_bar / pressure_share
        lacks_pressure = curve is not None and curve.needs_pressure and full_bar is None
        if curve is None:
            flow = _one_gram_a_turn(
                self._settings.materials[product.material], speed_rpm, temperature_c
            )
        elif not lacks_pressure:
            flow = curve.estimate(speed_rpm, full_bar, temperature_c)
        elif self._is_followed and (runs := curve.model.ranges.pressure):
            flow = curve.estimate(speed_rpm, (runs.low + runs.high) / 2, temperature_c)
        else:
            return Melt(head.status, f"there is no {name} pressure")

        temperature_lost = temperature_c is None and MELT_TEMPERATURE in inputs
        head_is_good = head.status is Status.Good
        measured = (head_is_good or not name) and not temperature_lost
        melt = Melt(
            Status.Uncertain if flow.doubt else Status.Good,
            flow.doubt,
            SampleUsability.RUN if measured else SampleUsability.CORRECTION,
            True,
            flow.in_range,
            product.material,
            product.die,
            speed_rpm,
            temperature_c,
            pressure_bar,
            flow.uncertainty,
            flow.point.consistency,
            flow.point.n,
            cm3_min=flow.cm3_min,
            kg_h=flow.kg_h,
        )
        if lacks_pressure:
            reason = f"there is no {name} pressure"
            return melt.doubted(reason, SampleUsability.CORRECTION, PER_REVOLUTION_UNCERTAINTY)
        if curve and curve.needs_pressure and not head_is_good:
            higher = flow.point._replace(
                pressure_bar=flow.point.pressure_bar + head_uncertainty_bar
            )
            effect = abs(1 - curve.flow_cm3_min(higher) / flow.cm3_min) if flow.cm3_min else 0.0
            if head.status is Status.UncertainSubstituteValue:
                melt = melt.doubted(
                    f"the {name} pressure is an estimate", SampleUsability.CORRECTION, effect
                )
            else:
                melt = melt.doubted(
                    f"the {name} pressure is in doubt", SampleUsability.NOTHING, effect
                )
        return melt


def _one_gram_a_turn(
    material: Material, speed_rpm: float, temperature_c: float | None
) -> FlowEstimate:
    """With no model. The first sample's correction scales it to the truth."""
    law, melt_c = material.viscosity or TYPICAL_MELT, temperature_c or ASSUMED_MELT_C
    point = OperatingPoint(speed_rpm, 0.0, melt_consistency(law, melt_c), law.n, 0.0, melt_c, 0.0)
    kg_h = speed_rpm * 0.06
    cm3_min = volume_flow_cm3_min(kg_h, material.melt_density_g_cm3(point.temperature_c))
    doubt = "with no flow model, only the output per revolution is known"
    return FlowEstimate(cm3_min, kg_h, PER_REVOLUTION_UNCERTAINTY, False, doubt, point)


def shaft_power_kw(motor: Motor, current: float, screw_speed_rpm: float) -> float:
    """Torque follows the part of the current that is in quadrature with the no-load current."""
    idle = motor.no_load_current**2
    torque_share = math.sqrt(max(current**2 - idle, 0.0) / (motor.rated_current**2 - idle))
    # Above its rated speed a drive weakens the field, and the same current gives the same power.
    speed_share = min(screw_speed_rpm / motor.rated_screw_speed_rpm, 1.0)
    return motor.rated_power_kw * torque_share * speed_share
