"""`fit-material`, from laboratory tables to an entry for the config."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from pydantic import BaseModel, ValidationError

from extruder_gateway.config.product import (
    HEAVIEST_G_CM3,
    LIGHTEST_G_CM3,
    TaitConfig,
    ViscosityConfig,
)
from extruder_gateway.config.units import INPUT_QUANTITIES, PRESSURE, Quantity
from extruder_gateway.core.signals import MELT_TEMPERATURE
from extruder_gateway.errors import UserError
from extruder_gateway.logs.options import ReadOptions
from extruder_gateway.logs.table import PlainTable
from extruder_gateway.text import quoted
from extruder_gateway.training.flow import columns
from extruder_models.arrays import Floats
from extruder_models.fitting.materials import (
    FEWEST_PER_DOMAIN,
    fit_tait,
    fit_viscosity,
    specific_volumes,
    viscosities,
)
from extruder_models.materials import ROOM_TEMPERATURE_C, density_g_cm3

MOST_READINGS = 5000
# A screw shears faster than this, and slower readings lie on the plateau, where no power law holds.
SLOWEST_SHEAR_PER_S = 3.0
# Readings that start hotter than this say nothing of the solid at room temperature.
WARMEST_START_C = 100.0
# A rheometer repeats to a few percent, and a dilatometer to a few tenths.
POOR_VISCOSITY_FIT, POOR_VOLUME_FIT = 0.15, 0.01


def material_entry(
    name: str, rheometer: Path | None, pvt: Path | None, reading: ReadOptions
) -> str:
    """YAML for the config, with how well it fits in comments."""
    if rheometer is None and pvt is None:
        raise UserError("Give --rheometer, --pvt or both.")
    entry, notes = {}, []
    if pvt is None:
        notes.append("Add `density: {melt: ..., solid: ...}` in g/cm³, or fit a table with --pvt.")
    else:
        entry["tait"] = _tait(columns.read_rows(pvt, reading, MOST_READINGS), notes)
    if rheometer is not None:
        entry["viscosity"] = _viscosity(columns.read_rows(rheometer, reading, MOST_READINGS), notes)
    text = yaml.safe_dump(
        {"materials": {name: entry}}, default_flow_style=None, sort_keys=False, allow_unicode=True
    )
    return "".join(f"# {note}\n" for note in notes) + text


def _viscosity(table: PlainTable, notes: list[str]) -> dict[str, Any]:
    temperature_c = _temperature_c(table)
    rate = columns.scaled(table, "shear_rate", {"1/s": 1.0, "s-1": 1.0})
    columns.require_within(table, "shear_rate", rate, (1e-6, 1e7), "1/s")
    if table.find("viscosity") is None and table.find("shear_stress"):
        measured = columns.scaled(table, "shear_stress", {"Pa": 1.0, "kPa": 1e3, "MPa": 1e6}) / rate
    else:
        measured = columns.scaled(table, "viscosity", {"Pa·s": 1.0, "mPa·s": 1e-3})
    columns.require_within(table, "viscosity", measured, (1e-2, 1e9), "Pa·s")
    used = rate >= SLOWEST_SHEAR_PER_S
    if used.sum() < 3 or rate[used].max() < 2 * rate[used].min():
        raise UserError(
            f"{table.path}: a power law needs three readings or more at "
            f"{SLOWEST_SHEAR_PER_S:g} 1/s or above, over a twofold range or more. Add readings."
        )
    temperature_c, rate, measured = temperature_c[used], rate[used], measured[used]
    law = fit_viscosity(temperature_c, rate, measured)
    notes += _quality(
        "Viscosity", viscosities(law, temperature_c, rate) / measured, POOR_VISCOSITY_FIT
    )
    if not used.all():
        notes.append(f"Readings below {SLOWEST_SHEAR_PER_S:g} 1/s were left out: {np.sum(~used)}.")
    if np.ptp(temperature_c) < 1:
        notes.append("All readings are at one temperature, so a1 and a2 are an ordinary melt's.")
    return _checked(table, ViscosityConfig, asdict(law))


def _tait(table: PlainTable, notes: list[str]) -> dict[str, Any]:
    temperature_c, pressure_bar = _temperature_c(table), _converted(table, "pressure", PRESSURE)
    columns.require_within(table, "pressure", pressure_bar, (0.0, 10_000.0), "bar")
    limits = (LIGHTEST_G_CM3, HEAVIEST_G_CM3)
    if table.find("specific_volume") is None and table.find("density"):
        density = columns.scaled(table, "density", {"g/cm³": 1.0, "kg/m³": 1e-3})
        volume = 1 / columns.require_within(table, "density", density, limits, "g/cm³")
    else:
        volume = columns.scaled(table, "specific_volume", {"cm³/g": 1.0})
        columns.require_within(
            table, "specific_volume", volume, (1 / limits[1], 1 / limits[0]), "cm³/g"
        )
    if (
        len(np.unique(temperature_c)) < 2 * FEWEST_PER_DOMAIN
        or temperature_c.min() > WARMEST_START_C
    ):
        raise UserError(
            f"{table.path}: Tait's law needs {2 * FEWEST_PER_DOMAIN} temperatures or more, from "
            f"the melt down to {WARMEST_START_C:g} °C or less. Add readings, or give the material "
            "`density: {melt: ..., solid: ...}` instead."
        )
    law = fit_tait(temperature_c, pressure_bar, volume)
    fitted = specific_volumes(law, temperature_c, pressure_bar)
    notes += _quality("Specific volume", fitted / volume, POOR_VOLUME_FIT)
    densities = (
        f"{density_g_cm3(law, t):.3f} g/cm³ at {t:g} °C"
        for t in (ROOM_TEMPERATURE_C, temperature_c.max())
    )
    notes.append(f"Density at no pressure: {' and '.join(densities)}.")
    return _checked(table, TaitConfig, asdict(law))


def _temperature_c(table: PlainTable) -> Floats:
    values = _converted(table, "temperature", INPUT_QUANTITIES[MELT_TEMPERATURE])
    return columns.require_within(table, "temperature", values, (-100.0, 450.0), "°C")


def _converted(table: PlainTable, name: str, quantity: Quantity) -> Floats:
    stated = table.unit(name) or ""
    unit = quantity.conversion(stated or next(iter(quantity.units)))
    if unit is None:
        raise UserError(
            f"{table.path}: column {quoted(name)} is in {quoted(stated)}. "
            f"Use one of: {', '.join(quantity.units)}."
        )
    return table.numbers(name) * unit.scale + unit.offset


def _quality(what: str, ratios: Floats, poor: float) -> list[str]:
    rms = float(np.sqrt(np.mean((ratios - 1) ** 2)))
    advice = " That is poor: check the table for a wrong reading or unit." * (rms > poor)
    return [f"{what}: {len(ratios)} readings, fitted to {rms:.2%} RMS.{advice}"]


def _checked(table: PlainTable, section: type[BaseModel], law: dict[str, Any]) -> dict[str, Any]:
    """Rounded for the config, which must accept it."""
    rounded = _rounded(law)
    try:
        section.model_validate(rounded)
    except ValidationError as error:
        first = error.errors()[0]
        raise UserError(
            f"{table.path}: the fit gives {first['loc'][-1]} = {first['input']}, which no polymer "
            "has. Check the columns and their units."
        ) from error
    return rounded


def _rounded(law: dict[str, Any]) -> dict[str, Any]:
    return {k: _rounded(v) if isinstance(v, dict) else float(f"{v:.5g}") for k, v in law.items()}
