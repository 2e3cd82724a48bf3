"""The flow model's file."""

from typing import Literal

from pydantic import Field

from extruder_models.flow.dies import Resistance
from extruder_models.flow.paper import PolynomialRidge, SupportVectors, TadmorKlein, WallSlip
from extruder_models.flow.screw import PerRevolution, SlippingScrew
from extruder_models.materials import Material, Viscosity
from extruder_models.record import Provenance, Record, TrainedRange

Law = SlippingScrew | PerRevolution | TadmorKlein | WallSlip | PolynomialRidge | SupportVectors


class TrainedMaterial(Record):
    properties: Material
    """As the config gave them at the time."""
    runs: int = Field(ge=1)
    speed_rpm: float = Field(gt=0)
    flow_cm3_min: float
    temperature_c: float
    """These three are the means of its runs."""


class FlowRanges(Record):
    speed: TrainedRange
    pressure: TrainedRange | None
    temperature: TrainedRange | None
    mandrel: TrainedRange | None
    """These three are None where the runs did not give them."""


class HeldOutErrors(Record):
    """RMSE in cm³/min. None where the runs allow no such test."""

    runs: float | None = None
    materials: float | None = None
    speeds: float | None = None


class FlowModel(Record):
    format: Literal["extruder-gateway flow model"] = "extruder-gateway flow model"
    version: Literal[1] = 1
    provenance: Provenance
    pressure: str
    """The name of the pressure that it reads. Empty where the line has none."""
    ranges: FlowRanges
    materials: dict[str, TrainedMaterial] = Field(min_length=1)
    typical_viscosity: Viscosity
    """Stands in for a material that has none."""
    law: Law = Field(discriminator="kind")
    held_out_rmse_cm3_min: HeldOutErrors
    uncertainty: float = Field(gt=0)
    """Half-width of the 95% interval as a share of the flow, for a material it was trained on."""
    new_material_uncertainty: float = Field(gt=0)
    resistance: Resistance | None
    """None where the runs gave no pressure."""

    @property
    def needs_pressure(self) -> bool:
        return not isinstance(self.law, PerRevolution)
