"""What the flow and tube sensor knows before the first reading."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from extruder_gateway.core.signals import Signal
from extruder_models.flow.model import FlowModel
from extruder_models.materials import Material

# The tube's dimensions, by the names they have in outputs and alarms.
WEIGHT = "WeightPerMetre"
OUTER = "OuterDiameter"
INNER = "InnerDiameter"
WALL = "WallThickness"
DIMENSION_UNITS = {WEIGHT: "g/m", OUTER: "mm", INNER: "mm", WALL: "mm"}
DIMENSION_WORDS = {WEIGHT: "weight", OUTER: "outer diameter", INNER: "inner diameter", WALL: "wall"}

# New material reaches the die in about 55 revolutions, and has washed in 150 later.
PURGE_REVOLUTIONS = 200.0


@dataclass(frozen=True, slots=True)
class Product:
    material: str
    die: str | None = None
    code: str | None = None
    """What the PLC's product tag holds for it, where that is not its name."""
    tolerances: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """Lowest and highest, by dimension."""


@dataclass(frozen=True, slots=True)
class Motor:
    rated_power_kw: float
    rated_current: float
    rated_screw_speed_rpm: float
    no_load_current: float = 0.0


@dataclass(frozen=True, slots=True)
class ProductSettings:
    pressure: str
    """The pressure before the screen that the flow model reads. Empty where there is none."""
    inputs: Mapping[str, Signal]
    materials: Mapping[str, Material]
    model: FlowModel | None = None
    alarm_high: float | None = None
    """The limit of that pressure, for set-up advice."""
    products: Mapping[str, Product] = field(default_factory=dict)
    default_product: str | None = None
    default_material: str | None = None
    purge_revolutions: float = PURGE_REVOLUTIONS
    motor: Motor | None = None
    die_to_laser_m: float | None = None
    """None on a line with no tube sensor."""
    die_to_wall_gauge_m: float | None = None
    """None where it is at the laser."""
    die_pressure: str = ""
    """A pressure after the screen. Empty where there is none."""
