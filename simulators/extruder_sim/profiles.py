"""The three simulated lines."""

from dataclasses import dataclass, replace
from typing import Literal

from extruder_sim.signals import HIDDEN_FLOW, HIDDEN_TUBE

ProfileName = Literal["extrudex-pp", "pvc-tube-60", "tube-line-45"]


@dataclass(frozen=True)
class Slit:
    """A flow passage, or the slit that resists as it does."""

    gap_mm: float
    width_mm: float
    length_mm: float


@dataclass(frozen=True)
class Extruder:
    diameter_mm: float
    channel_width_mm: float
    channel_depth_mm: float
    max_rpm: float
    feed_pressure_per_stress: float
    """Pressure that the feed and melting zones hand to the metering zone, over wall stress."""
    screen: Slit
    adapter: Slit
    barrel_c: float
    barrel_exchange_w_k: float
    fresh_melt_deficit_k: float
    thermal_mass_j_k: float
    shear_torque_nm_kpa: float
    friction_torque_nm: float
    idle_current_a: float
    torque_per_current_nm_a: float


@dataclass(frozen=True)
class TubeLine:
    die_mm: float
    die_range_mm: tuple[float, float]
    pin_mm: float
    land_mm: float
    die_to_laser_m: float
    line_speed_m_min: float
    undrawn_diameter_per_die: float
    """Outer diameter over the die's, for a wall with the area of the die gap."""
    diameter_exponent: float
    """Outer diameter goes as wall area to this power: small where a sizing sleeve holds it."""


@dataclass(frozen=True)
class Profile:
    extruder: Extruder
    materials: tuple[str, ...]
    """The first is the usual one."""
    screw_rpm: float
    mandrel_turns: float | None
    tube: TubeLine | None
    spans: dict[str, float]
    """The signals that this line has, each with the top of a range that starts at zero."""

    @property
    def true_names(self) -> list[str]:
        return list(self.spans | HIDDEN_FLOW | (HIDDEN_TUBE if self.tube else {}))


_EXTRUDEX = Profile(
    extruder=Extruder(
        diameter_mm=45,
        channel_width_mm=41.1,
        channel_depth_mm=3.3,
        max_rpm=160,
        feed_pressure_per_stress=480,
        screen=Slit(2, 100, 95),
        adapter=Slit(2, 100, 35),
        barrel_c=220,
        barrel_exchange_w_k=120,
        fresh_melt_deficit_k=35,
        thermal_mass_j_k=22_000,
        shear_torque_nm_kpa=14,
        friction_torque_nm=220,
        idle_current_a=9,
        torque_per_current_nm_a=16,
    ),
    materials=("PP", "PP-stiff"),
    screw_rpm=100,
    mandrel_turns=4.27,
    tube=None,
    spans={
        "screw_speed": 200,
        "motor_current": 80,
        "mandrel_turns": 10,
        "melt_temperature": 400,
        "p1": 1400,
        "p2": 1400,
        "p3": 1400,
        "p4": 500,
    },
)

PROFILES: dict[ProfileName, Profile] = {
    "extrudex-pp": _EXTRUDEX,
    "pvc-tube-60": Profile(
        extruder=Extruder(
            diameter_mm=60,
            channel_width_mm=51,
            channel_depth_mm=6.2,
            max_rpm=48,
            feed_pressure_per_stress=260,
            screen=Slit(2, 200, 75),
            adapter=Slit(2, 200, 70),
            barrel_c=172,
            barrel_exchange_w_k=120,
            fresh_melt_deficit_k=15,
            thermal_mass_j_k=27_000,
            shear_torque_nm_kpa=36,
            friction_torque_nm=750,
            idle_current_a=14,
            torque_per_current_nm_a=30,
        ),
        materials=("PVC-A", "PVC-B", "PVC-C", "PVC-D"),
        screw_rpm=30,
        mandrel_turns=None,
        tube=TubeLine(
            die_mm=18,
            die_range_mm=(17, 21),
            pin_mm=15,
            land_mm=35,
            die_to_laser_m=8,
            line_speed_m_min=9.5,
            undrawn_diameter_per_die=0.965,
            diameter_exponent=0.35,
        ),
        spans={
            "screw_speed": 60,
            "motor_current": 120,
            "melt_temperature": 400,
            "outer_diameter": 30,
            "line_speed": 40,
            "head": 2000,
        },
    ),
    "tube-line-45": replace(
        _EXTRUDEX,
        screw_rpm=80,
        tube=TubeLine(
            die_mm=20,
            die_range_mm=(20, 20),
            pin_mm=17,
            land_mm=30,
            die_to_laser_m=6,
            line_speed_m_min=9.6,
            undrawn_diameter_per_die=0.836,
            diameter_exponent=0.1,
        ),
        spans={
            "screw_speed": 200,
            "motor_current": 80,
            "mandrel_turns": 10,
            "melt_temperature": 400,
            "outer_diameter": 30,
            "line_speed": 40,
            "p1": 1400,
            "p2": 1400,
            "p3": 1400,
            "head": 700,
            "p4": 500,
        },
    ),
}
