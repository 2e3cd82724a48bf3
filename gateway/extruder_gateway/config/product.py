"""Materials, products, and the flow and tube sensor of a line."""

from extruder_gateway.config.section import ConfigRelativePath, Section
from extruder_models.materials import Viscosity


class DensityConfig(Section):
    melt: float
    solid: float


class MaterialConfig(Section):
    density: DensityConfig
    viscosity: Viscosity | None = None
    filler_percent: float = 0


class ProductConfig(Section):
    material: str


class FlowConfig(Section):
    model: ConfigRelativePath
    pressure: str
    material: str | None = None


class TubeConfig(Section):
    die_to_laser_m: float
