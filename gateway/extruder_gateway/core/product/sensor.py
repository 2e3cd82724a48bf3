"""The flow and tube sensor of one line."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import assert_never

from extruder_gateway.core import events
from extruder_gateway.core.alarms import AlarmKind, AlarmList
from extruder_gateway.core.feed import Feed
from extruder_gateway.core.frame import NoReading
from extruder_gateway.core.product.advice import Advice, Present, Wanted, advise
from extruder_gateway.core.product.feeding import Feeding, pressure_share
from extruder_gateway.core.product.melt import Footing, Melt, MeltEstimator, number, shaft_power_kw
from extruder_gateway.core.product.outputs import (
    REFIT_SUBJECT,
    FlowOutputs,
    ProductOutputs,
    ProductResult,
    product_alarms,
)
from extruder_gateway.core.product.samples import REFIT_ABOVE, Samples
from extruder_gateway.core.product.second_opinion import SecondOpinion
from extruder_gateway.core.product.selection import Selector
from extruder_gateway.core.product.settings import (
    INNER,
    OUTER,
    WALL,
    WEIGHT,
    Product,
    ProductSettings,
)
from extruder_gateway.core.product.state import Correction, ProductState, UndoStep
from extruder_gateway.core.product.tolerances import Tolerances
from extruder_gateway.core.product.tracking import FEEDER, Tracker, kinds_of
from extruder_gateway.core.product.transit import CHANGEOVER
from extruder_gateway.core.product.tube import TubeSensor
from extruder_gateway.core.signals import (
    FEEDER_THROUGHPUT,
    MANDREL_TURNS,
    MOTOR_CURRENT,
    SCREW_SPEED,
)
from extruder_gateway.core.values import LineState, Source, Status, Value

__all__ = ["ProductSensor", "ProductState", "product_alarms"]

# A hole in the readings is bridged up to this long, or three periods of a slower log.
BRIDGED_GAP_S = 5.0
# An instrument's correction wanders, and may pass the limit for a refit and come back.
REFIT_DELAY_S = 600.0
# The 95% half-width of a starved screw's surging.
STARVED_SURGE = 0.1

UNCONFIGURED = Value(None, Status.BadConfigurationError)
MEANINGLESS = Value(None, Status.BadInvalidState)
NEVER = Value(None, Status.BadWaitingForInitialData)
NO_PRESSURE = Value(None, Status.BadNotConnected), 0.0

Pressures = Mapping[str, tuple[Value, float]]
"""Each one's `Best`, and the half-width of its interval."""


class ProductSensor:
    def __init__(self, settings: ProductSettings, state: ProductState) -> None:
        self.settings = settings
        self.in_training_range = True
        self._state = state
        self._selector = Selector(settings, state.selection)
        self._estimator = MeltEstimator(settings)
        self._feeding = Feeding()
        self._samples = Samples(settings, state)
        self._opinion = SecondOpinion(state.anchors, after_screen=bool(settings.die_pressure))
        self._tolerances = Tolerances()
        self._tracker = Tracker(settings, self._samples) if kinds_of(settings) else None
        self._tube = None
        if (distance_m := settings.die_to_laser_m) is not None:
            self._tube = TubeSensor(settings, distance_m, state, self._samples, self._tracker)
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
        pressures: Pressures,
        feed: Feed,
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
            self._tolerances.product_changed()
        melt = self._melt(now_s, elapsed_s, line_state, inputs, pressures, feed)
        self.in_training_range = melt.in_range or self.settings.model is None
        self._samples.at_die.record(now_s, elapsed_s, melt, melt.kg_h)
        self._now = inputs, melt

        flow = self._flow_outputs(now_s, elapsed_s, melt, inputs, alarms)
        if self._tracker is not None:
            self._tracker.report(now_s, alarms)
        if self._tube is None:
            return ProductResult(flow, None, self._product_outputs())
        tube = self._tube.step(now_s, longest_gap_s, line_state, melt, inputs)
        self._opinion.laser.add(None if feed.short else tube.drawn, elapsed_s)
        if selector.product is not None:
            self._tolerances.check(now_s, line_state, selector.product, tube, alarms)
        return ProductResult(flow, tube.outputs, self._product_outputs())

    def apply(
        self, event: events.ProductEvent | events.ProcessEvent, now_s: float
    ) -> events.Outcome:
        """A sample's outcome is a `SampleTaken`, and an undo's a `SampleWithdrawn`."""
        of_tube = events.LengthWeighed | events.LengthMeasured | events.SizeMeasured
        if self._tube is None and isinstance(event, of_tube):
            raise events.RefusedError("This line has no `tube` in its config. Enter a timed catch.")
        match event:
            case events.ProductSelected():
                return self._selector.select(event.product)
            case events.CatchWeighed():
                return self._samples.weigh_catch(event, now_s)
            case events.LengthWeighed():
                return self._samples.weigh_length(event, now_s)
            case events.WallMeasured() | events.InnerDiameterMeasured():
                return self._samples.measure_size(event, now_s)
            case events.LengthMeasured():
                return self._samples.measure_length(event)
            case events.SampleUndone():
                return self._samples.undo(event.number)
            case events.ScreenChanged():
                if not self.settings.die_pressure:
                    self._opinion.line_changed(only_pressure=True)
                return events.Outcome("Recorded.")
            case events.DieChanged() | events.MaterialChanged():
                if isinstance(event, events.MaterialChanged):
                    self._selector.start_purge()
                self._opinion.line_changed()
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
        return advise(self.settings, wanted, self._samples.in_force(), Present.of(*self._now))

    def _mark_changeover(self) -> None:
        self._feeding.forget()
        self._opinion.pressure.forget()
        self._opinion.laser.forget()
        if self._tracker is not None:
            self._tracker.line_changed()
        if self._tube is not None:
            self._tube.mark_changeover()

    def _melt(
        self,
        now_s: float,
        elapsed_s: float,
        line_state: LineState,
        inputs: Mapping[str, Value],
        pressures: Pressures,
        feed: Feed,
    ) -> Melt:
        selector, tracker, settings = self._selector, self._tracker, self.settings
        if selector.product is None:
            return Melt(Status.BadConfigurationError, selector.problem, in_range=False)
        head = pressures.get(settings.pressure, NO_PRESSURE)
        melt = self._estimator.estimate(
            selector.product, line_state, inputs, *head, pressure_share(feed)
        )
        speed_rpm = max(number(inputs, SCREW_SPEED) or 0.0, 0.0)
        purging = selector.purging(speed_rpm * elapsed_s / 60)
        steady = line_state is not LineState.Starting and not purging
        current = number(inputs, MOTOR_CURRENT)
        melt, doubt = self._feeding.follow(melt, feed, current, elapsed_s, steady=steady)

        leader = None
        if tracker is not None:
            if FEEDER in tracker.instruments:
                melt = tracker.weigh(inputs[FEEDER_THROUGHPUT], melt, now_s, elapsed_s)
            melt, leader = tracker.vouch(melt, now_s), tracker.leader
            if doubt and leader is FEEDER and not feed.lost:
                # The feeder tells a softer melt from starvation, but not a starved screw's surges.
                doubt = doubt._replace(uncertainty=STARVED_SURGE) if feed.short else None
        self._samples.led_by = leader.words if leader else ""

        die = pressures.get(settings.die_pressure, head)[0]
        witness = None
        if steady and not doubt and die.status is Status.Good and isinstance(die.value, float):
            load = current if MOTOR_CURRENT in inputs else math.sqrt(melt.speed_rpm)
            witness = die.value, melt.kg_h, melt.speed_rpm, melt.consistency, load or 0.0
        self._opinion.pressure.add(witness, elapsed_s)
        if not melt.kg_h:
            return melt
        opinion = None
        if leader is None and (correction := self._samples.correction(melt.material)):
            key = f"{self.job}\n{correction.basis} {correction.at_s} {correction.last_sample}"
            opinion = self._opinion.judge(key, melt, number(inputs, MANDREL_TURNS))
        self._samples.contradicted = opinion is not None

        for each in filter(None, (opinion, doubt)):
            melt = melt.doubted(*each)
        if purging:
            return melt.unsettled(CHANGEOVER, Footing.NOTHING)
        if not steady:
            melt = melt.unsettled("the line is starting", Footing.CORRECTION)
        if selector.tag_lost:
            return melt.doubted("the PLC's product tag cannot be read", Footing.NOTHING)
        return melt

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
            melt = Melt(Status.BadConfigurationError, self._samples.no_correction)

        corrected, age = UNCONFIGURED, NEVER
        if product is not None and correction is not None:
            if correction.at_s is not None and correction.at_s <= now_s:
                age = Value((now_s - correction.at_s) // 60)
            if self.settings.model is not None:
                corrected = Value(100 * (correction.factor - 1))
                self._ask_for_refit(now_s, product.material, correction, alarms)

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
        source = Source.Unavailable if mass.value is None else Source.Estimated
        if mass.value and self._tracker is not None and self._tracker.weighs():
            source = Source.Measured
        return FlowOutputs(
            volumetric=volume,
            mass=mass,
            mass_uncertainty=uncertainty,
            reason=Value(melt.reason),
            correction=corrected,
            total_mass=Value(self._state.total_kg),
            specific_energy=energy,
            sample_age=age,
            source=Value(source.value),
        )

    def _ask_for_refit(
        self, now_s: float, material: str, correction: Correction, alarms: AlarmList
    ) -> None:
        change = correction.factor - 1
        if abs(change) <= REFIT_ABOVE:
            return
        message, delay_s = f"Samples correct the flow of {material} by {change:+.1%}.", 0.0
        if self._samples.followed(material):
            message = f"The measured flow of {material} is over {REFIT_ABOVE:.0%} from the model's."
            delay_s = REFIT_DELAY_S
        alarms.report(
            now_s,
            AlarmKind.RefitNeeded,
            REFIT_SUBJECT,
            f"{message} Export the samples as runs and train the flow model again.",
            on_delay_s=delay_s,
            off_delay_s=delay_s,
        )

    def _product_outputs(self) -> ProductOutputs:
        selected = self._selector.name, self._selector.product
        if self._described is None or self._described[0] != selected:
            self._described = selected, _describe(*selected, self.settings)
        return self._described[1]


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
