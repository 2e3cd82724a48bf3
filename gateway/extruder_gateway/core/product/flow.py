"""The flow out of the die: the model's estimate, with all that corrects it or speaks against it."""

import math
from collections.abc import Mapping

from extruder_gateway.core.alarms import AlarmKind, AlarmList
from extruder_gateway.core.feed import FeedState
from extruder_gateway.core.product.corrections import Corrections
from extruder_gateway.core.product.instruments import FEEDER, InstrumentTracker, instruments_of
from extruder_gateway.core.product.melt import (
    Melt,
    MeltEstimator,
    SampleUsability,
    number,
    shaft_power_kw,
)
from extruder_gateway.core.product.outputs import (
    ESTIMATED,
    MEASURED,
    REFIT_SUBJECT,
    UNAVAILABLE,
    UNCONFIGURED,
    FlowOutputs,
)
from extruder_gateway.core.product.second_opinion import SecondOpinion
from extruder_gateway.core.product.selection import Selector
from extruder_gateway.core.product.settings import ProductSettings
from extruder_gateway.core.product.starvation import Starvation, pressure_share
from extruder_gateway.core.product.state import Correction, ProductState
from extruder_gateway.core.product.transit import CHANGEOVER
from extruder_gateway.core.signals import (
    FEEDER_THROUGHPUT,
    MANDREL_TURNS,
    MOTOR_CURRENT,
    SCREW_SPEED,
)
from extruder_gateway.core.values import LineState, Status, Value

REFIT_ABOVE = 0.05
# An instrument's correction wanders, and may pass the limit for a refit and come back.
REFIT_DELAY_S = 600.0
# The 95% half-width of a starved screw's surging.
STARVED_SURGE = 0.1

MEANINGLESS = Value(None, Status.BadInvalidState)
NEVER = Value(None, Status.BadWaitingForInitialData)
NO_PRESSURE = Value(None, Status.BadNotConnected), 0.0

Pressures = Mapping[str, tuple[Value, float]]
"""Each one's `Best`, and the half-width of its interval."""


class FlowSensor:
    def __init__(
        self,
        settings: ProductSettings,
        state: ProductState,
        selector: Selector,
        corrections: Corrections,
    ) -> None:
        self._settings, self._state = settings, state
        self._selector, self._corrections = selector, corrections
        self._estimator = MeltEstimator(settings)
        self._starvation = Starvation()
        self.opinion = SecondOpinion(state.anchors, settings)
        self.tracker = (
            InstrumentTracker(settings, corrections) if instruments_of(settings) else None
        )

    def mark_changeover(self) -> None:
        self._starvation.forget()
        self.opinion.forget()
        if self.tracker is not None:
            self.tracker.line_changed()

    def melt(
        self,
        now_s: float,
        elapsed_s: float,
        line_state: LineState,
        inputs: Mapping[str, Value],
        pressures: Pressures,
        feed: FeedState,
    ) -> Melt:
        selector, tracker, settings = self._selector, self.tracker, self._settings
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
        melt, doubt = self._starvation.follow(melt, feed, current, elapsed_s, steady=steady)

        leader = None
        if tracker is not None:
            if FEEDER in tracker.instruments:
                melt = tracker.weigh(inputs[FEEDER_THROUGHPUT], melt, now_s, elapsed_s)
            melt, leader = tracker.vouch(melt, now_s), tracker.leader
            if doubt and leader is FEEDER and not feed.lost:
                # The feeder tells a softer melt from starvation, but not a starved screw's surges.
                doubt = doubt._replace(uncertainty=STARVED_SURGE) if feed.short else None
        self._corrections.led_by = leader.words if leader else ""

        die = pressures.get(settings.die_pressure, head)[0]
        self.opinion.hear_die(melt, die if steady and not doubt else None, current, elapsed_s)
        if not melt.kg_h:
            return melt
        opinion = None
        if leader is None and (correction := self._corrections.of(melt.material)):
            opinion = self.opinion.judge(
                selector.job, correction, melt, number(inputs, MANDREL_TURNS)
            )
        self._corrections.contradicted = opinion is not None

        if opinion:
            melt = melt.doubted(*opinion)
        if doubt:
            melt = melt.doubted(*doubt)
        if purging:
            return melt.unsettled(CHANGEOVER, SampleUsability.NOTHING)
        if not steady:
            melt = melt.unsettled("the line is starting", SampleUsability.CORRECTION)
        if selector.tag_lost:
            return melt.doubted("the PLC's product tag cannot be read", SampleUsability.NOTHING)
        return melt

    def outputs(
        self,
        now_s: float,
        elapsed_s: float,
        melt: Melt,
        inputs: Mapping[str, Value],
        alarms: AlarmList,
    ) -> FlowOutputs:
        product, motor = self._selector.product, self._settings.motor
        correction = self._corrections.of(product.material) if product else None
        if product is not None and correction is None:
            melt = Melt(Status.BadConfigurationError, self._corrections.why_none)

        corrected, age = UNCONFIGURED, NEVER
        if product is not None and correction is not None:
            if correction.at_s is not None and correction.at_s <= now_s:
                age = Value((now_s - correction.at_s) // 60)
            if self._settings.model is not None:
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
        if self.tracker is not None:
            self.tracker.report(now_s, alarms)
        source = UNAVAILABLE if mass.value is None else ESTIMATED
        if mass.value and self.tracker is not None and self.tracker.weighs():
            source = MEASURED
        return FlowOutputs(
            volumetric=volume,
            mass=mass,
            mass_uncertainty=uncertainty,
            reason=Value(melt.reason),
            correction=corrected,
            total_mass=Value(self._state.total_kg),
            specific_energy=energy,
            sample_age=age,
            source=source,
        )

    def _ask_for_refit(
        self, now_s: float, material: str, correction: Correction, alarms: AlarmList
    ) -> None:
        change = correction.factor - 1
        if abs(change) <= REFIT_ABOVE:
            return
        message, delay_s = f"Samples correct the flow of {material} by {change:+.1%}.", 0.0
        if self._corrections.followed(material):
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
