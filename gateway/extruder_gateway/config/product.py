"""Materials, products, and the flow and tube sensor of a line."""

from typing import Annotated, Self

from pydantic import AfterValidator, ConfigDict, Field, model_validator

from extruder_gateway.config.section import ConfigRelativePath, Section
from extruder_gateway.config.units import FOOT_M
from extruder_gateway.core.product.settings import PURGE_REVOLUTIONS
from extruder_models.materials import Densities, Material, Tait, TaitDomain, Viscosity

# From a light foam to a compound filled with metal.
LIGHTEST_G_CM3, HEAVIEST_G_CM3 = 0.02, 12.0


def _in_g_cm3(density: float) -> float:
    if not LIGHTEST_G_CM3 <= density <= HEAVIEST_G_CM3:
        raise ValueError(f"{density:g} is no density of a polymer in g/cm³. Divide kg/m³ by 1000.")
    return density


def _rising(limits: tuple[float, float]) -> tuple[float, float]:
    if not 0 <= limits[0] < limits[1]:
        raise ValueError("give the lowest and the highest allowed value, such as [15.9, 16.2].")
    return limits


Density = Annotated[float, AfterValidator(_in_g_cm3)]
Limits = Annotated[tuple[float, float], AfterValidator(_rising)]


class DensityConfig(Section):
    melt: Density
    """g/cm³, as it leaves the die."""
    solid: Density
    """g/cm³, at room temperature."""


class ViscosityConfig(Section):
    m0: float = Field(ge=1, le=1e9)
    """The power law's consistency at `t0`, Pa·sⁿ."""
    n: float = Field(gt=0, le=1.2)
    """The power law's index."""
    t0: float = Field(ge=-150, le=500)
    """The reference temperature, °C."""
    a1: float = Field(ge=0, le=100)
    """WLF's first constant, in m(T) = m0·exp(−a1·(T − t0)/(a2 + T − t0))."""
    a2: float = Field(gt=0)
    """WLF's second constant, K."""


class TaitDomainConfig(Section):
    b1: float = Field(ge=1 / HEAVIEST_G_CM3, le=1 / LIGHTEST_G_CM3)
    """Specific volume at `b5`, cm³/g."""
    b2: float = Field(ge=0, le=0.003)
    """Its rise with temperature, cm³/(g·K)."""
    b3: float = Field(gt=0, le=1e5)
    """Tait's B at `b5`, MPa."""
    b4: float = Field(ge=0, le=0.1)
    """Its fall with temperature, 1/K."""


class TaitConfig(Section):
    melt: TaitDomainConfig
    """The constants above the transition temperature."""
    solid: TaitDomainConfig
    """The constants below it."""
    b5: float = Field(ge=-150, le=400)
    """The transition temperature at no pressure, °C."""
    b6: float = Field(ge=0, le=5)
    """Its rise with pressure, K/MPa."""


class MaterialConfig(Section):
    density: DensityConfig | None = None
    """The melt's and the solid's density, which is all that a material needs."""
    tait: TaitConfig | None = None
    """Density by temperature, in place of `density`. `fit-material` writes it."""
    viscosity: ViscosityConfig | None = None
    """Lets a flow model cover a compound that it was not trained on. `fit-material` writes it."""
    filler_percent: float = Field(default=0, ge=0, le=95)
    """The filler's share of the mass. Filler makes a melt slip."""

    @model_validator(mode="after")
    def _has_a_density(self) -> Self:
        if (self.density is None) == (self.tait is None):
            raise ValueError("give either `density: {melt: ..., solid: ...}` in g/cm³, or `tait`.")
        return self

    def material(self) -> Material:
        viscosity = Viscosity(**self.viscosity.model_dump()) if self.viscosity else None
        if self.tait is None:
            assert self.density is not None
            return Material(Densities(**self.density.model_dump()), viscosity, self.filler_percent)
        melt, solid = (TaitDomain(**d.model_dump()) for d in (self.tait.melt, self.tait.solid))
        return Material(
            Tait(melt, solid, self.tait.b5, self.tait.b6), viscosity, self.filler_percent
        )


class TolerancesConfig(Section):
    weight_per_metre: Limits | None = None
    """Lowest and highest, g/m."""
    weight_per_100ft: Limits | None = None
    """Lowest and highest in lb/100 ft, instead of `weight_per_metre`."""
    outer_diameter: Limits | None = None
    """Lowest and highest, in mm or the diameter's unit in `units`."""
    inner_diameter: Limits | None = None
    """As for `outer_diameter`."""
    wall_thickness: Limits | None = None
    """As for `outer_diameter`."""

    @model_validator(mode="after")
    def _has_one_weight(self) -> Self:
        if self.weight_per_metre and self.weight_per_100ft:
            raise ValueError("give weight_per_metre or weight_per_100ft, and not both.")
        return self


class ProductConfig(Section):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    material: str
    """One of `materials`."""
    die: str | None = None
    """The die's name in the table of runs that `train flow` read."""
    code: str | None = None
    """What the PLC's product tag holds for it, where that is not its name."""
    tolerances: TolerancesConfig = TolerancesConfig()
    """Limits for the OutOfTolerance alarm. Their middles are the targets of `advise`."""


class MotorConfig(Section):
    rated_power_kw: float = Field(gt=0)
    """From the nameplate."""
    rated_current: float = Field(gt=0)
    """From the nameplate, in the unit of `motor_current`: 100 where that is %."""
    rated_screw_speed_rpm: float = Field(gt=0)
    """The motor's rated speed over the gear ratio."""
    no_load_current: float = Field(default=0, ge=0)
    """An induction motor's magnetising current. Leave it out where the tag is a torque."""

    @model_validator(mode="after")
    def _can_carry_load(self) -> Self:
        if self.no_load_current >= self.rated_current:
            raise ValueError("no_load_current must be below rated_current.")
        return self


class FlowConfig(Section):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    model: ConfigRelativePath | None = None
    """The file that `train flow` writes. With a feeder, a wall gauge or a sample it is optional."""
    pressure: str | None = None
    """The pressure at the screw's tip, before the screen. Without it, flow goes by speed alone."""
    material: str | None = None
    """The material, while no product is chosen."""
    product: str | None = None
    """The product, until the PLC or an operator chooses another."""
    purge_revolutions: float = Field(default=PURGE_REVOLUTIONS, ge=0)
    """How many turns of the screw it takes to clear the old material after a change."""
    motor: MotorConfig | None = None
    """The drive's rating, for `flow.SpecificEnergy`."""


class TubeConfig(Section):
    die_to_laser_m: float | None = Field(default=None, gt=0, le=500)
    """The length of tube between the die and the diameter gauge. Give it in m or ft."""
    die_to_laser_ft: float | None = Field(default=None, gt=0, le=1640)
    """The same in feet."""
    die_to_wall_gauge_m: float | None = Field(default=None, gt=0, le=500)
    """Where `wall_thickness` is measured, if that is not at the laser."""
    die_to_wall_gauge_ft: float | None = Field(default=None, gt=0, le=1640)
    """The same in feet."""

    @model_validator(mode="after")
    def _has_one_distance(self) -> Self:
        if (self.die_to_laser_m is None) == (self.die_to_laser_ft is None):
            raise ValueError("give either die_to_laser_m or die_to_laser_ft.")
        if self.die_to_wall_gauge_m and self.die_to_wall_gauge_ft:
            raise ValueError("give die_to_wall_gauge_m or die_to_wall_gauge_ft, and not both.")
        return self

    @property
    def laser_distance_m(self) -> float:
        return self.die_to_laser_m or (self.die_to_laser_ft or 0.0) * FOOT_M

    @property
    def wall_gauge_distance_m(self) -> float | None:
        feet = self.die_to_wall_gauge_ft
        return self.die_to_wall_gauge_m or (feet and feet * FOOT_M)
