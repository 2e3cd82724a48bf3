"""What the screw works against: each die's resistance, and how the melt warms with speed."""

import math

from pydantic import Field

from extruder_models.flow.point import OperatingPoint
from extruder_models.record import Record, TrainedRange

# The name of the only die, where the runs name none.
UNNAMED_DIE = ""


def die_name(text: str) -> str:
    """The same for "18", "18.0" and "18,0 mm", since dies are mostly named by their diameter."""
    try:
        return f"{float(text.lower().removesuffix('mm').replace(',', '.')):.12g}"
    except ValueError:
        return " ".join(text.split())


class Die(Record):
    level: float
    """ln(bar per unit of consistency) at the reference flow."""
    materials: list[str]
    speed: TrainedRange
    """These two are what it was run with."""


class Resistance(Record):
    """ΔP = K·m(T)·Qⁿ for screen and die in series, with small fitted departures."""

    dies: dict[str, Die] = Field(min_length=1)
    material_levels: dict[str, float]
    flow_cm3_min: float = Field(gt=0)
    n: float
    temperature_c: float
    mandrel_turns: float
    """These four are the reference point."""
    flow_slope: float
    n_slope: float
    temperature_slope: float
    mandrel_slope: float
    warming_k_per_rpm: float
    scatter: float = Field(ge=0)
    """The RMS share by which the runs' pressures miss this law."""

    def pressure_bar(
        self,
        die: str,
        material: str | None,
        point: OperatingPoint[float],
        flow_cm3_min: float,
        mandrel_turns: float | None,
    ) -> float:
        level = (
            self.dies[die].level
            + self.material_levels.get(material or "", 0.0)
            + self.n_slope * (point.n - self.n)
            + self.temperature_slope * (point.temperature_c - self.temperature_c)
        )
        if mandrel_turns is not None:
            level += self.mandrel_slope * (mandrel_turns - self.mandrel_turns)
        power = max(point.n + self.flow_slope, 0.05)
        return (
            point.consistency * math.exp(level) * math.pow(flow_cm3_min / self.flow_cm3_min, power)
        )
