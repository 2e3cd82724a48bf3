"""Set-up advice: the screw and line speeds for a wanted tube."""

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Self

from extruder_gateway.core.actions import RefusedError
from extruder_gateway.core.product.die_limits import CrossSection, die_doubts, size_of
from extruder_gateway.core.product.melt import Melt, SampleUsability, number
from extruder_gateway.core.product.settings import (
    WEIGHT,
    ProductSettings,
)
from extruder_gateway.core.product.state import Calibration
from extruder_gateway.core.product.wanted_tube import (
    Wanted,
    check_numbers,
    tube_in_words,
    wanted_product,
    wanted_sizes,
)
from extruder_gateway.core.signals import LINE_SPEED, MANDREL_TURNS, OUTER_DIAMETER, SCREW_SPEED
from extruder_gateway.core.values import Value
from extruder_models.flow.curve import FlowCurve
from extruder_models.flow.dies import UNNAMED_DIE, die_name
from extruder_models.flow.steady import Setup, crossing
from extruder_models.tube import line_speed_for_m_min

__all__ = ["Advice", "Present", "Wanted", "advise", "set_up"]

# Lots of one resin, and the die's law, each miss by up to about a third of this.
UNLIKE_THE_RUNS = 0.15
# A die whose name is a smaller number was counted, not measured.
SMALLEST_DIE_MM = 5.0


@dataclass(frozen=True, slots=True)
class Present:
    """What is known of the line as it is now."""

    mandrel_turns: float | None = None
    outer_diameter_mm: float | None = None
    melt: Melt | None = None

    @classmethod
    def of(cls, inputs: Mapping[str, Value], melt: Melt | None) -> Self:
        """The laser and the pressure say something of the die only in settled production."""
        turns = number(inputs, MANDREL_TURNS)
        if melt is None or not (melt.settled and melt.kg_h):
            return cls(turns)
        return cls(turns, number(inputs, OUTER_DIAMETER), melt)


@dataclass(frozen=True, slots=True)
class Advice:
    material: str
    die: str
    screw_speed_rpm: float
    line_speed_m_min: float
    """As the line's encoder shows it."""
    pressure_bar: float
    melt_temperature_c: float
    mass_flow_kg_h: float
    weight_g_m: float
    weight_uncertainty_g_m: float
    doubts: tuple[str, ...]
    """Where it extrapolates, or the tube may be impossible, as clauses."""
    mandrel_turns: float | None
    """None where the runs did not note it."""
    assumptions: tuple[str, ...]
    """All that it rests on, as clauses."""


def advise(
    settings: ProductSettings,
    wanted: Wanted,
    calibration: Calibration | None = None,
    present: Present | None = None,
) -> Advice:
    """`calibration` is None where the samples are not known."""
    present = present or Present()
    if settings.model is None:
        raise RefusedError("There is no flow model yet. Run `train flow` first.")
    check_numbers(wanted)
    product = wanted_product(settings, wanted)
    material = settings.materials[product.material]
    sizes = wanted_sizes(wanted, product)
    size = size_of(sizes, material.solid_density_g_cm3)
    weight_g_m = sizes.get(WEIGHT) or (size.section_mm2 or 0.0) * material.solid_density_g_cm3
    turns = present.mandrel_turns if wanted.mandrel_turns is None else wanted.mandrel_turns
    setup = set_up(FlowCurve(settings.model, product.material, material), product.die, turns)

    correction = calibration.corrections.get(product.material) if calibration else None
    flow_factor = correction.factor if correction else 1.0
    speed_factor = (calibration.speed_factor if calibration else None) or 1.0

    def line_speed_m_min(screw_rpm: float) -> float:
        kg_h = setup.steady(screw_rpm).flow.kg_h * flow_factor
        return line_speed_for_m_min(kg_h, weight_g_m) / speed_factor

    top_rpm, runs = settings.inputs[SCREW_SPEED].high, setup.resistance.dies[setup.die].speed
    screw_rpm = wanted.screw_speed_rpm or (runs.low + runs.high) / 2
    if screw_rpm > top_rpm:
        raise RefusedError(f"The screw's range ends at {top_rpm:g} rpm.")
    if (asked_m_min := wanted.line_speed_m_min) is not None:
        if (fastest_m_min := line_speed_m_min(top_rpm)) < asked_m_min:
            raise RefusedError(
                f"Even at {top_rpm:g} rpm, the end of its range, the screw makes only "
                f"{fastest_m_min:.3g} m/min of this tube. Ask for a lower line speed."
            )
        screw_rpm = crossing(lambda rpm: line_speed_m_min(rpm) - asked_m_min, 0.0, top_rpm)

    steady, speed_m_min = setup.steady(screw_rpm), line_speed_m_min(screw_rpm)
    if speed_m_min <= 0:
        raise RefusedError("The flow model gives no flow at that speed. Ask for a higher one.")
    melt = present.melt if present.melt and _is_die(setup, present.melt.die) else None
    known = _known_sizes(settings, setup, CrossSection(present.outer_diameter_mm if melt else None))
    die_mm = _die_mm(product.die or setup.die, has_other_evidence=bool(known))
    doubts = (*steady.doubts, *die_doubts(size, known, die_mm))
    doubts += (*_of_mandrel(settings, setup), *_unlike_the_runs(settings, setup, present, melt))
    if (haul_off := settings.inputs.get(LINE_SPEED)) and speed_m_min > haul_off.high:
        doubts += (f"the line speed is past the end of its range, {haul_off.high:g} m/min",)
    if settings.alarm_high is not None and steady.pressure_bar > settings.alarm_high:
        doubts += (f"{settings.pressure} is above its alarm limit of {settings.alarm_high:g} bar",)
    assumptions = (
        tube_in_words(sizes, wanted),
        *_mandrel_in_words(setup, wanted),
        *_conditions(wanted, steady.temperature_c),
        *_corrections(calibration, flow_factor, speed_factor),
        *["the die can make this tube, since no product says what it makes"] * (not known),
    )
    uncertainty = math.hypot(steady.flow.uncertainty, _unknown_mandrel(setup, screw_rpm))
    has_mandrel = settings.model.ranges.mandrel is not None
    return Advice(
        product.material,
        setup.die,
        screw_rpm,
        speed_m_min,
        steady.pressure_bar,
        steady.temperature_c,
        steady.flow.kg_h * flow_factor,
        weight_g_m,
        weight_g_m * uncertainty,
        doubts,
        (setup.resistance.mandrel_turns if turns is None else turns) if has_mandrel else None,
        assumptions,
    )


def set_up(curve: FlowCurve, die: str | None, mandrel_turns: float | None) -> Setup:
    """A model of one die serves when none is named."""
    resistance = curve.model.resistance
    if resistance is None:
        raise RefusedError("The flow model's runs gave no pressure. Train it on runs that do.")
    dies = {name.casefold(): name for name in resistance.dies}
    found = None if die is None else dies.get(die_name(die).casefold())
    if len(dies) == 1 and (die is None or UNNAMED_DIE in dies):
        found = next(iter(resistance.dies))
    if found is None:
        problem = "Name the die" if die is None else f'No run had die "{die}"'
        raise RefusedError(
            f"{problem}. The flow model knows: {', '.join(filter(None, dies.values()))}."
        )
    return Setup(curve, resistance, found, mandrel_turns)


def _is_die(setup: Setup, die: str | None) -> bool:
    with suppress(RefusedError):
        return set_up(setup.curve, die, None).die == setup.die
    return False


def _known_sizes(
    settings: ProductSettings, setup: Setup, at_laser: CrossSection
) -> list[CrossSection]:
    """Of the products that are made with this die, and of the tube that it is making."""
    sizes = [at_laser]
    for product in settings.products.values():
        if _is_die(setup, product.die):
            middles = {name: sum(limits) / 2 for name, limits in product.tolerances.items()}
            sizes.append(size_of(middles, settings.materials[product.material].solid_density_g_cm3))
    return list(filter(any, sizes))


def _die_mm(name: str, *, has_other_evidence: bool) -> float | None:
    """A name that is only a number may be a stock number, so it is the last resort."""
    with suppress(ValueError):
        mm = float(die_name(name))
        if name.lower().endswith("mm") or not (has_other_evidence or mm < SMALLEST_DIE_MM):
            return mm
    return None


def _of_mandrel(settings: ProductSettings, setup: Setup) -> Iterator[str]:
    if setup.curve.model.ranges.mandrel is None:
        if setup.mandrel_turns is not None or MANDREL_TURNS in settings.inputs:
            yield "the runs did not note the mandrel, so its position is left out"
    elif setup.mandrel_turns is None:
        yield "the mandrel's position is not known, so give it"


def _unknown_mandrel(setup: Setup, screw_rpm: float) -> float:
    """The share by which the flow could differ, with the mandrel anywhere that the runs had it."""
    trained = setup.curve.model.ranges.mandrel
    if trained is None or setup.mandrel_turns is not None:
        return 0.0
    usual, *ends = (
        replace(setup, mandrel_turns=turns).steady(screw_rpm).flow.kg_h
        for turns in (None, trained.low, trained.high)
    )
    return max(abs(kg_h / usual - 1) for kg_h in ends)


def _unlike_the_runs(
    settings: ProductSettings, setup: Setup, present: Present, melt: Melt | None
) -> Iterator[str]:
    """A clogged screen, or a mandrel that nobody entered, shows in the present pressure."""
    if not (melt and melt.pressure_bar and melt.usability is SampleUsability.RUN):
        return
    curve = FlowCurve(setup.curve.model, melt.material, settings.materials[melt.material])
    now = replace(setup, curve=curve, mandrel_turns=present.mandrel_turns)
    expected_bar = now.steady(melt.speed_rpm, melt.temperature_c).pressure_bar
    if abs(melt.pressure_bar / expected_bar - 1) > UNLIKE_THE_RUNS:
        yield (
            f"{settings.pressure} reads {melt.pressure_bar:.0f} bar now, where the runs give "
            f"{expected_bar:.0f} bar, so the screen, the die or the material is not as it was"
        )


def _mandrel_in_words(setup: Setup, wanted: Wanted) -> Iterator[str]:
    if setup.curve.model.ranges.mandrel is None:
        return
    if setup.mandrel_turns is None:
        yield f"the mandrel is at {setup.resistance.mandrel_turns:.2f} turns, the mean of the runs"
    else:
        why = "where it is now" if wanted.mandrel_turns is None else "as asked"
        yield f"the mandrel is at {round(setup.mandrel_turns, 2):g} turns, {why}"


def _conditions(wanted: Wanted, temperature_c: float) -> Iterator[str]:
    if wanted.screw_speed_rpm is None and wanted.line_speed_m_min is None:
        yield "no speed was asked for, so the screw's is the middle of this die's runs"
    yield f"the melt is at {temperature_c:.0f} °C and the screen is as clean as in the runs"
    yield "the speeds set only the weight, and the die and the calibrator set the diameter"


def _corrections(calibration: Calibration | None, flow: float, speed: float) -> Iterator[str]:
    if calibration is None:
        yield "the flow is the model's own, without the corrections that the page includes"
    elif flow == 1:
        yield "the flow is the model's own, which nothing has corrected yet"
    else:
        yield f"the model's flow is corrected by {flow - 1:+.1%}, as the line has shown"
    if speed != 1:
        yield f"the encoder's line speed is corrected by {speed - 1:+.2%}"
