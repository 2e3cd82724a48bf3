"""Weighed and measured samples, and the corrections that they make."""

import math
from dataclasses import dataclass, replace

from extruder_gateway.core.actions import (
    CatchWeighed,
    LengthMeasured,
    LengthWeighed,
    Outcome,
    RefusedError,
    SampleAction,
    SizeMeasured,
    UnconfirmedError,
    WallMeasured,
)
from extruder_gateway.core.product.corrections import Corrections
from extruder_gateway.core.product.estimate_history import EstimateHistory
from extruder_gateway.core.product.melt import Melt, SampleUsability
from extruder_gateway.core.product.settings import ProductSettings
from extruder_gateway.core.product.state import (
    Calibration,
    Correction,
    ProductState,
    UndoStep,
    Weighing,
)
from extruder_models.tube import tube_weight_g_m

# One sample is noisy: this share of its error is corrected, and five correct 87% of it.
GAIN = 1 / 3
CONFIRM_ABOVE = 0.03
# Even a confirmed sample counts as no further off than this ratio.
LARGEST_RATIO = 1.25
# An encoder further off has the wrong wheel or unit in the config.
LARGEST_SPEED_RATIO = 1.25
UNDO_DEPTH = 10
# Grams, metres and seconds outside these are no sample of an extruder.
SMALLEST_AMOUNT, LARGEST_AMOUNT = 1e-3, 1e6


@dataclass(frozen=True, slots=True)
class Sample:
    """The record of one weighed sample."""

    material: str
    die: str | None
    screw_speed_rpm: float
    melt_temperature_c: float | None
    pressure_bar: float | None
    mass_flow_kg_h: float
    estimate_kg_h: float | None
    error_percent: float | None
    """The sample over the estimate. Both are None for a first catch with no model."""
    is_run: bool
    """Whether it can train a model: the line was steady and its signals were measured."""


@dataclass(frozen=True, slots=True, kw_only=True)
class SampleTaken(Outcome):
    number: int
    sample: Sample | None
    """None for a measured length."""


@dataclass(frozen=True, slots=True, kw_only=True)
class SampleWithdrawn(Outcome):
    number: int


class Samples:
    def __init__(
        self, settings: ProductSettings, state: ProductState, corrections: Corrections
    ) -> None:
        self._state, self._corrections = state, corrections
        self._has_model = settings.model is not None
        self.at_die = EstimateHistory()
        self.at_laser = EstimateHistory()
        self._solid = {name: m.solid_density_g_cm3 for name, m in settings.materials.items()}

    def counts(self, number: int, material: str) -> bool:
        correction = self._state.calibration.corrections.get(material)
        return (
            correction is not None
            and self._corrections.followed(material) is None
            and correction.first_sample <= number <= self._state.samples_taken
        )

    def weigh_catch(self, action: CatchWeighed, now_s: float) -> SampleTaken:
        _require_amounts(action.age_s, weight=action.grams, time=action.seconds)
        melt = self.at_die.recall(now_s - action.age_s, action.seconds).melt
        description = f"{action.grams:g} g in {action.seconds:g} s"
        return self._learn(melt, action.grams / action.seconds * 3.6, action, description, now_s)

    def weigh_length(self, action: LengthWeighed, now_s: float) -> SampleTaken:
        _require_amounts(action.age_s, weight=action.grams, length=action.length_m)
        passed_s = now_s - action.age_s
        speed_m_min = self.at_laser.recall(passed_s, 0.0).line_speed_m_min
        piece = self.at_laser.recall(passed_s, 60 * action.length_m / speed_m_min)
        g_min = (
            action.grams / action.length_m * piece.line_speed_m_min * self._corrections.speed_factor
        )
        description = f"{action.grams:g} g for {action.length_m:g} m"
        return self._learn(piece.melt, g_min * 0.06, action, description, now_s)

    def measure_size(self, action: SizeMeasured, now_s: float) -> SampleTaken:
        is_wall = isinstance(action, WallMeasured)
        mm = action.wall_mm if isinstance(action, WallMeasured) else action.inner_mm
        _require_amounts(action.age_s, size=mm)
        piece = self.at_laser.recall(now_s - action.age_s, 0.0)
        if (outer_mm := piece.outer_mm) is None:
            raise RefusedError(
                "That sample cannot be used: the laser gave no diameter at the time."
            )
        description = f"{mm:g} mm {'wall' if is_wall else 'inner diameter'}"
        inner_mm = outer_mm - 2 * mm if is_wall else mm
        if not 0 <= inner_mm < outer_mm:
            raise RefusedError(
                f"{description} does not fit in the laser's {outer_mm:.2f} mm. Check the number."
            )
        g_m = tube_weight_g_m(outer_mm, inner_mm, self._solid[piece.melt.material])
        g_min = g_m * piece.line_speed_m_min * self._corrections.speed_factor
        return self._learn(piece.melt, g_min * 0.06, action, description, now_s)

    def measure_length(self, action: LengthMeasured) -> SampleTaken:
        _require_amounts(0.0, length=action.measured_m, count=action.indicated_m)
        factor, old = action.measured_m / action.indicated_m, self._corrections.speed_factor
        description = f"{action.measured_m:g} m where the encoder counted {action.indicated_m:g} m"
        if not 1 / LARGEST_SPEED_RATIO <= factor <= LARGEST_SPEED_RATIO:
            raise RefusedError(
                f"{description} is too far off for a calibration. "
                "Check both numbers, and the unit of line_speed in the config."
            )
        if abs(factor / old - 1) > CONFIRM_ABOVE and not action.confirmed:
            raise UnconfirmedError(
                f"{description} changes the line speed by {factor / old - 1:+.1%}. "
                "Check the numbers, and confirm if they are right."
            )
        number = self._commit(factor, description)
        message = f"Line speed is now corrected by {factor - 1:+.2%}."
        return SampleTaken(
            message, f"{old - 1:+.2%}", f"{factor - 1:+.2%}", number=number, sample=None
        )

    def undoable(self) -> list[UndoStep]:
        steps = []
        for step in reversed(self._state.undo):
            steps.append(step)
            if step.found is None:
                break
        return steps

    def undo(self, number: int | None) -> SampleWithdrawn:
        state = self._state
        step = next((s for s in self.undoable() if number in (None, s.number)), None)
        if step is None and number is None:
            raise RefusedError("There is no sample to take back.")
        if step is None:
            raise RefusedError(
                f"That sample no longer counts, or is not among the last {UNDO_DEPTH}."
            )
        index = state.undo.index(step)
        later = state.undo[index + 1 :]
        del state.undo[index:]
        state.calibration = step.before
        for each in later:
            self._take(replace(each, before=state.calibration))
        message = f"Took back the sample of {step.description}."
        return SampleWithdrawn(message, step.description, "", number=step.number)

    def _learn(
        self, melt: Melt, kg_h: float, action: SampleAction, description: str, now_s: float
    ) -> SampleTaken:
        material, is_length = melt.material, not isinstance(action, CatchWeighed)
        old = self._corrections.of(material)
        estimate_kg_h = error = None
        if old is not None:
            # With today's correction, so that two samples of one piece don't correct twice.
            estimate_kg_h = melt.kg_h * old.factor
            error = kg_h / estimate_kg_h - 1
            if abs(error) > CONFIRM_ABOVE and not action.confirmed:
                raise UnconfirmedError(
                    f"{description} is {error:+.1%} from the estimate of the flow. "
                    "Check the numbers, and confirm if they are right."
                )
        ratio = kg_h / melt.kg_h / self._corrections.speed_factor**is_length
        weighing = Weighing(material, ratio, is_length, now_s, self._corrections.contradicted)
        led = self._corrections.followed(material) if self._corrections.led_by else None
        number = self._commit(weighing, description)
        new = self._state.calibration.corrections[material]
        effect = f"The correction for {material} is now {self._show(new)}."
        if led:
            new = self._corrections.follow(material, led).correction
            effect = (
                f"It is recorded, but the {self._corrections.led_by} goes on correcting the flow."
            )
        message = f"{material} now runs on {self._show(new)}."
        if error is not None:
            message = f"The sample is {error:+.1%} from the estimate. {effect}"
        sample = Sample(
            melt.material,
            melt.die,
            melt.speed_rpm,
            melt.temperature_c,
            melt.pressure_bar,
            kg_h,
            estimate_kg_h,
            None if error is None else 100 * error,
            melt.usability is SampleUsability.RUN,
        )
        shown = self._show(old) if old else ""
        return SampleTaken(message, shown, self._show(new), number=number, sample=sample)

    def _show(self, correction: Correction) -> str:
        if self._has_model:
            return f"{correction.factor - 1:+.2%}"
        return f"{correction.factor:.4g} g per revolution"

    def _commit(self, found: Weighing | float, description: str) -> int:
        state = self._state
        state.samples_taken += 1
        self._take(UndoStep(state.samples_taken, description, state.calibration, found))
        del state.undo[:-UNDO_DEPTH]
        return state.samples_taken

    def _take(self, step: UndoStep) -> None:
        corrections, factor = step.before.corrections, step.before.speed_factor
        if isinstance(step.found, Weighing):
            corrections = corrections | {step.found.material: self._after(step.found, step.number)}
        elif step.found is not None:
            # Weighed lengths have already put that much of the encoder's error into the flow.
            factor, change = step.found, step.found / self._corrections.speed_factor
            corrections = {
                material: replace(c, factor=c.factor * change**c.from_lengths)
                for material, c in corrections.items()
            }
        self._state.undo.append(step)
        self._state.calibration = Calibration(corrections, factor)

    def _after(self, weighing: Weighing, number: int) -> Correction:
        material, is_length = weighing.material, weighing.is_length
        basis, factor = (
            self._corrections.bases[material],
            weighing.ratio * self._corrections.speed_factor**is_length,
        )
        old = self._corrections.of(material)
        new = Correction(basis, factor, float(is_length), 0.0, number, number, weighing.at_s)
        if old is None:
            return new
        gain = 1.0 if weighing.expected else GAIN
        counted = min(max(factor / old.factor, 1 / LARGEST_RATIO), LARGEST_RATIO) - 1
        corrected = old.factor * (1 + gain * counted)
        goes_on = old is self._state.calibration.corrections.get(material)
        return replace(
            new,
            factor=corrected,
            from_lengths=old.from_lengths + gain * (is_length - old.from_lengths),
            remaining_error=min(abs(factor / corrected - 1), LARGEST_RATIO - 1),
            first_sample=old.first_sample if goes_on else number,
        )


def _require_amounts(age_s: float, **amounts: float) -> None:
    for name, amount in amounts.items():
        if not SMALLEST_AMOUNT <= amount <= LARGEST_AMOUNT:
            raise RefusedError(
                f"The {name} must be between {SMALLEST_AMOUNT:g} and {LARGEST_AMOUNT:.0f}."
            )
    if not 0 <= age_s < math.inf:
        raise RefusedError("A sample cannot be from the future.")
