"""Our flow laws: the screw as a pump that slips and leaks, and plain output per revolution."""

import math
from functools import cached_property
from typing import Generic, Literal, NamedTuple

from pydantic import Field, field_serializer

from extruder_models.flow.point import Number, OperatingPoint, shear_stress_pa
from extruder_models.record import Record

# An unfilled melt slips too, as if it held this much filler.
UNFILLED_PERCENT = 10.0
# With neither runs nor a viscosity, an unusual pressure is as likely the melt's doing as the die's.
PRESSURE_FROM_STIFFNESS = 0.6


class Centre(Record):
    """The middle of the training runs. The law's terms are departures from it."""

    speed_rpm: float = Field(gt=0)
    pressure_bar: float = Field(gt=0)
    stress_pa: float = Field(gt=0)
    n: float
    filler_percent: float
    temperature_c: float


class Coefficients(NamedTuple, Generic[Number]):
    """Each of drag, slip and back flow is a logarithm at the centre, followed by its slopes."""

    drag: Number
    drag_speed: Number
    drag_n: Number
    drag_temperature: Number
    slip: Number
    slip_filler: Number
    slip_speed: Number
    slip_stress: Number
    back: Number
    back_power: Number
    """The logarithm of the power of dimensionless pressure."""
    back_speed: Number
    back_n: Number
    back_filler: Number
    back_temperature: Number


class Departure(NamedTuple, Generic[Number]):
    """How one compound differs from what its data sheet implies."""

    drag: Number
    speed: Number
    stiffness: Number


def screw_flow_cm3_min(
    point: OperatingPoint[Number], centre: Centre, law: Coefficients[Number], own: Departure[Number]
) -> Number:
    """Drag flow, times the share that slip leaves, times the share that back flow leaves.

    Whatever the coefficients, the flow is positive and falls as pressure rises.
    """
    speed = point.speed_rpm / centre.speed_rpm
    stress = shear_stress_pa(point) / centre.stress_pa
    n = point.n - centre.n
    filler = point.filler_percent - centre.filler_percent
    warmer = point.temperature_c - centre.temperature_c

    drag: Number = math.e ** (law.drag + own.drag + law.drag_n * n + law.drag_temperature * warmer)
    drag = drag * speed ** (law.drag_speed + own.speed)

    filled = (point.filler_percent + UNFILLED_PERCENT) / (centre.filler_percent + UNFILLED_PERCENT)
    stiffer = stress / speed**point.n
    slip: Number = math.e**law.slip * filled**law.slip_filler
    slip = slip * speed**law.slip_speed * stiffer**law.slip_stress

    # Pressure over the channel's shear stress, which drives flight leakage too.
    pressure = point.pressure_bar / centre.pressure_bar / stress
    pressure = pressure * math.e ** (law.back_temperature * warmer - own.stiffness)
    back: Number = math.e ** (law.back + law.back_n * n + law.back_filler * filler)
    back = back * speed**law.back_speed * pressure ** (math.e**law.back_power)

    # This is 1 − back to the fourth order, and never reaches zero.
    forward: Number = 1 / (1 + back * (1 + back * (1 + back * (1 + back))))
    flow: Number = point.speed_rpm * drag / (1 + slip) * forward
    return flow


class SlippingScrew(Record):
    kind: Literal["screw"] = "screw"
    centre: Centre
    coefficients: Coefficients[float]
    departures: dict[str, Departure[float]]

    @field_serializer("coefficients")
    def _named_coefficients(self, coefficients: Coefficients[float]) -> dict[str, float]:
        return coefficients._asdict()

    @field_serializer("departures")
    def _named_departures(
        self, departures: dict[str, Departure[float]]
    ) -> dict[str, dict[str, float]]:
        return {material: own._asdict() for material, own in departures.items()}

    def flow_cm3_min(self, point: OperatingPoint[float], material: str | None) -> float:
        own = self.departures.get(material or "")
        if own is None:
            own = Departure(0.0, 0.0, 0.0)
            if not point.has_viscosity and point.pressure_bar > 0:
                pressure = point.pressure_bar / self.centre.pressure_bar
                stress = shear_stress_pa(point) / self.centre.stress_pa
                own = Departure(0.0, 0.0, PRESSURE_FROM_STIFFNESS * math.log(pressure / stress))
        return screw_flow_cm3_min(point, self.centre, self.coefficients, own)


class PerRevolution(Record):
    """All that one or two catches can tell."""

    kind: Literal["per-revolution"] = "per-revolution"
    cm3: dict[str, float] = Field(min_length=1)
    """By material."""

    @cached_property
    def _mean_cm3(self) -> float:
        return sum(self.cm3.values()) / len(self.cm3)

    def flow_cm3_min(self, point: OperatingPoint[float], material: str | None) -> float:
        return point.speed_rpm * self.cm3.get(material or "", self._mean_cm3)
