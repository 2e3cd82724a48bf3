"""Weighed steady runs, as the flow fitters take them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from extruder_models.arrays import Floats
from extruder_models.flow.paper import FEATURES
from extruder_models.flow.point import OperatingPoint, melt_consistency
from extruder_models.materials import Material, Viscosity
from extruder_models.tube import volume_flow_cm3_min

Rows = NDArray[np.intp] | NDArray[np.bool_]
Names = NDArray[np.str_]

# An ordinary extrusion grade, whose viscosity falls 2% a kelvin. Its level cancels out.
ORDINARY_MELT = Viscosity(m0=10_000.0, n=0.38, t0=200.0, a1=6.0, a2=300.0)


@dataclass(frozen=True)
class SteadyRuns:
    properties: Mapping[str, Material]
    material: Names
    die: Names
    speed_rpm: Floats
    pressure_bar: Floats
    temperature_c: Floats
    mandrel_turns: Floats
    """NaN where it was not noted."""
    mass_flow_kg_h: Floats

    def __len__(self) -> int:
        return len(self.material)

    def __getitem__(self, rows: Rows) -> "SteadyRuns":
        return replace(
            self,
            material=self.material[rows],
            die=self.die[rows],
            speed_rpm=self.speed_rpm[rows],
            pressure_bar=self.pressure_bar[rows],
            temperature_c=self.temperature_c[rows],
            mandrel_turns=self.mandrel_turns[rows],
            mass_flow_kg_h=self.mass_flow_kg_h[rows],
        )

    @cached_property
    def materials(self) -> list[str]:
        return sorted(set(self.material.tolist()))

    @cached_property
    def flow_cm3_min(self) -> Floats:
        rows = zip(self.material, self.temperature_c, self.mass_flow_kg_h, strict=True)
        return np.array(
            [
                volume_flow_cm3_min(kg_h, self.properties[m].melt_density_g_cm3(t))
                for m, t, kg_h in rows
            ]
        )

    @cached_property
    def typical_viscosity(self) -> Viscosity:
        """What stands in for a material that has no viscosity."""
        typical = replace(ORDINARY_MELT, t0=float(self.temperature_c.mean()))
        laws = [self.properties[name].viscosity for name in self.material]
        known = [(law, t) for law, t in zip(laws, self.temperature_c, strict=True) if law]
        if not known:
            return typical
        m0 = np.exp(np.mean([np.log(melt_consistency(law, t)) for law, t in known]))
        return replace(typical, m0=float(m0), n=float(np.mean([law.n for law, _ in known])))

    @property
    def has_viscosity(self) -> bool:
        return any(self.properties[name].viscosity for name in self.materials)

    def points(self, training: "SteadyRuns | None" = None) -> OperatingPoint[Floats]:
        """As a model fitted to `training`, by default these runs, sees them."""
        training = self if training is None else training
        comparable, typical = training.has_viscosity, training.typical_viscosity
        materials = [self.properties[name] for name in self.material]
        laws = [(comparable and material.viscosity) or typical for material in materials]
        return OperatingPoint(
            self.speed_rpm,
            self.pressure_bar,
            np.array(
                [melt_consistency(*pair) for pair in zip(laws, self.temperature_c, strict=True)]
            ),
            np.array([law.n for law in laws]),
            np.array([material.filler_percent for material in materials], dtype=float),
            self.temperature_c,
            np.array([law is not typical for law in laws], dtype=float),
        )

    def features(self, training: "SteadyRuns | None" = None) -> Floats:
        return np.column_stack(self.points(training)[:FEATURES])
