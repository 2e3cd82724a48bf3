"""The flow and tube sensor of one line."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import assert_never

from extruder_gateway.core import events
from extruder_gateway.core.alarms import AlarmKind, AlarmList
from extruder_gateway.core.frame import NoReading
from extruder_gateway.core.product.advice import Advice, Present, Wanted, advise
from extruder_gateway.core.product.feeding import Feeding
from extruder_gateway.core.product.melt import Footing, Melt, MeltEstimator, number, shaft_power_kw
from extruder_gateway.core.product.outputs import (
    REFIT_SUBJECT,
    FlowOutputs,
    ProductOutputs,
    ProductResult,
    product_alarms,
)
from extruder_gateway.core.product.samples import REFIT_ABOVE, Samples
from extruder_gateway.core.product.selection import Selector
from extruder_gateway.core.product.settings import (
    DIMENSION_UNITS,
    DIMENSION_WORDS,
    INNER,
    OUTER,
    WALL,
    WEIGHT,
    Product,
    ProductSettings,
)
from extruder_gateway.core.product.state import ProductState, UndoStep
from extruder_gateway.core.product.transit import CHANGEOVER
from extruder_gateway.core.product.tube import NO_MODEL, Tube, TubeSensor
from extruder_gateway.core.signals import MOTOR_CURRENT, SCREW_SPEED
from extruder_gateway.core.values import LineState, Status, Value

__all__ = ["ProductSensor", "ProductState", "product_alarms"]

# A hole in the readings is bridged up to this long, or three periods of a slower log.
BRIDGED_GAP_S = 5.0
# Longer than a lump or a drop of water takes to pass the laser.
TOLERANCE_DELAY_S = 10.0

UNCONFIGURED = Value(None, Status.BadConfigurationError)
MEANINGLESS = Value(None, Status.BadInvalidState)


class ProductSensor:
    def __init__(self, settings: ProductSettings, state: ProductState) -> None:
        self.settings = settings
        self.in_training_range = True
        self._state = state
        self._selector = Selector(settings, state.selection)
        self._estimator = MeltEstimator(settings)
        self._feeding = Feeding()
        self._samples = Samples(settings, state)
        self._tube = None
        if settings.die_to_laser_m is not None:
            self._tube = TubeSensor(settings, settings.die_to_laser_m, state, self._samples)
        self._described: tuple[tuple[str, Product | None], ProductOutputs] | None = None
        self._changes_seen = self._selector.changes
        self._last_s: float | None = None
        self._now: tuple[Mapping[str, Value], Melt | None] = {}, None
        self._period_s = math.inf

    @property
    def job(self) -> str | None:
        """The product and its die. None where neither is known."""
        selection = self._state.selection
        if selection.material is None:
            return None
        return "\n".join((self._selector.name, selection.material, selection.die or ""))

    def undoable(self) -> list[UndoStep]:
        """What `SampleUndone` can take back, newest first."""
        return self._samples.undoable()

    def counts(self, number: int, material: str) -> bool:
        """Whether a sample that was not undone is still part of the material's correction."""
        return self._samples.counts(number, material)

    def step(
        self,
        now_s: float,
        line_state: LineState,
        inputs: Mapping[str, Value],
        head: Value,
        head_uncertainty_bar: float,
        product_tag: str | NoReading | None,
        alarms: AlarmList,
    ) -> ProductResult:
        longest_gap_s = max(BRIDGED_GAP_S, 3 * self._period_s)
        elapsed_s = 0.0
        if self._last_s is not None and now_s > self._last_s:
            self._period_s = now_s - self._last_s
            elapsed_s = self._period_s if self._period_s <= longest_gap_s else 0.0
        self._last_s = now_s

        selector = self._selector
        selector.follow(product_tag)
        if selector.changes != self._changes_seen:
            self._changes_seen = selector.changes
            self._mark_changeover()
        melt = self._melt(elapsed_s, line_state, inputs, head, head_uncertainty_bar)
        self.in_training_range = melt.in_range or self.settings.model is None
        self._samples.at_die.record(now_s, elapsed_s, melt, melt.kg_h)
        self._now = inputs, melt

        flow = self._flow_outputs(now_s, elapsed_s, melt, inputs, alarms)
        if self._tube is None:
            return ProductResult(flow, None, self._product_outputs())
        tube = self._tube.step(now_s, longest_gap_s, melt, inputs)
        self._check_tolerances(now_s, tube, alarms)
        return ProductResult(flow, tube.outputs, self._product_outputs())

    def apply(
        self, event: events.ProductEvent | events.DieChanged | events.MaterialChanged, now_s: float
    ) -> events.Outcome:
        """A sample's outcome is a `SampleTaken`, and an undo's a `SampleWithdrawn`."""
        if self._tube is None and isinstance(event, events.LengthWeighed | events.LengthMeasured):
            raise events.RefusedError("This line has no `tube` in its config. Enter a timed catch.")
        match event:
            case events.ProductSelected():
                return self._selector.select(event.product)
            case events.CatchWeighed():
                return self._samples.weigh_catch(event, now_s)
            case events.LengthWeighed():
                return self._samples.weigh_length(event, now_s)
            case events.LengthMeasured():
                return self._samples.measure_length(event)
            case events.SampleUndone():
                return self._samples.undo(event.number)
            case events.DieChanged() | events.MaterialChanged():
                if isinstance(event, events.MaterialChanged):
                    self._selector.start_purge()
                self._mark_changeover()
                return events.Outcome(
                    "Tube values are Uncertain until the change passes the laser."
                )
            case _:
                assert_never(event)

    def advise(self, wanted: Wanted) -> Advice:
        """For the present product unless another is named, and with the samples' corrections."""
        if not (wanted.product or wanted.material):
            wanted = replace(wanted, product=self._state.selection.product)
        return advise(self.settings, wanted, self._state.calibration, Present.of(*self._now))

    def _mark_changeover(self) -> None:
        self._feeding.forget()
        if self._tube is not None:
            self._tube.transit.mark_changeover()

    def _melt(
        self,
        elapsed_s: float,
        line_state: LineState,
        inputs: Mapping[str, Value],
        head: Value,
        head_uncertainty_bar: float,
    ) -> Melt:
        selector = self._selector
        if selector.product is None:
            return Melt(Status.BadConfigurationError, selector.problem, in_range=False)
        melt = self._estimator.estimate(
            selector.product, line_state, inputs, head, head_uncertainty_bar
        )
        speed_rpm = max(number(inputs, SCREW_SPEED) or 0.0, 0.0)
        if selector.purging(speed_rpm * elapsed_s / 60) and melt.kg_h:
            return melt.unsettled(CHANGEOVER, Footing.NOTHING)
        if selector.tag_lost and melt.kg_h:
            return melt.doubted("the PLC's product tag cannot be read", Footing.NOTHING)
        return self._feeding.follow(melt, number(inputs, MOTOR_CURRENT), elapsed_s)

    def _flow_outputs(
        self,
        now_s: float,
        elapsed_s: float,
        melt: Melt,
        inputs: Mapping[str, Value],
        alarms: AlarmList,
    ) -> FlowOutputs:
        product, motor = self._selector.product, self.settings.motor
        correction = self._samples.correction(product.material) if product else None
        if product is not None and correction is None:
            melt = Melt(Status.BadConfigurationError, NO_MODEL)

        corrected = UNCONFIGURED
        if product is not None and correction is not None and self.settings.model is not None:
            change = correction.factor - 1
            corrected = Value(100 * change)
            if abs(change) > REFIT_ABOVE:
                message = (
                    f"Samples correct the flow of {product.material} by {change:+.1%}. "
                    "Export them as runs and train the flow model again."
                )
                alarms.report(now_s, AlarmKind.RefitNeeded, REFIT_SUBJECT, message)

        if correction is None or melt.status.is_bad:
            volume = mass = uncertainty = energy = Value(None, melt.status)
        else:
            kg_h = melt.kg_h * correction.factor
            self._state.total_kg += kg_h * elapsed_s / 3600
            volume, mass = (
                Value(melt.cm3_min * correction.factor, melt.status),
                Value(kg_h, melt.status),
            )
            share = math.hypot(melt.uncertainty, correction.remaining_error)
            uncertainty = Value(kg_h * share, melt.status)
            energy = MEANINGLESS
            if motor is not None and kg_h:
                current = number(inputs, MOTOR_CURRENT)
                if current is None:
                    energy = inputs[MOTOR_CURRENT]
                else:
                    energy = Value(
                        shaft_power_kw(motor, current, melt.speed_rpm) / kg_h, melt.status
                    )
        return FlowOutputs(
            volumetric=volume,
            mass=mass,
            mass_uncertainty=uncertainty,
            reason=Value(melt.reason),
            correction=corrected,
            total_mass=Value(self._state.total_kg),
            specific_energy=energy,
        )

    def _product_outputs(self) -> ProductOutputs:
        selected = self._selector.name, self._selector.product
        if self._described is None or self._described[0] != selected:
            self._described = selected, _describe(*selected, self.settings)
        return self._described[1]

    def _check_tolerances(self, now_s: float, tube: Tube, alarms: AlarmList) -> None:
        product = self._selector.product
        if product is None or not tube.settled:
            return
        dimensions = {
            WEIGHT: tube.outputs.weight_per_metre,
            OUTER: tube.outputs.outer_diameter,
            INNER: tube.outputs.inner_diameter,
            WALL: tube.outputs.wall_thickness,
        }
        for name, (low, high) in product.tolerances.items():
            value = dimensions[name].value
            if value is None or low <= float(value) <= high:
                continue
            side, limit = ("below", low) if float(value) < low else ("above", high)
            alarms.report(
                now_s,
                AlarmKind.OutOfTolerance,
                name,
                f"The {DIMENSION_WORDS[name]} is {side} the product's limit of "
                f"{limit:g} {DIMENSION_UNITS[name]}.",
                on_delay_s=TOLERANCE_DELAY_S,
                off_delay_s=TOLERANCE_DELAY_S,
            )


def _describe(name: str, product: Product | None, settings: ProductSettings) -> ProductOutputs:
    tolerances = product.tolerances if product else {}
    low = {dimension: Value(limits[0]) for dimension, limits in tolerances.items()}
    high = {dimension: Value(limits[1]) for dimension, limits in tolerances.items()}
    return ProductOutputs(
        name=Value(name),
        material=Value(product.material if product else ""),
        choices=Value(", ".join(settings.products)),
        weight_per_metre_low=low.get(WEIGHT, UNCONFIGURED),
        weight_per_metre_high=high.get(WEIGHT, UNCONFIGURED),
        outer_diameter_low=low.get(OUTER, UNCONFIGURED),
        outer_diameter_high=high.get(OUTER, UNCONFIGURED),
        inner_diameter_low=low.get(INNER, UNCONFIGURED),
        inner_diameter_high=high.get(INNER, UNCONFIGURED),
        wall_thickness_low=low.get(WALL, UNCONFIGURED),
        wall_thickness_high=high.get(WALL, UNCONFIGURED),
    )
