"""The flow and tube sensor of one line."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import assert_never

from extruder_gateway.core import actions
from extruder_gateway.core.alarms import AlarmList
from extruder_gateway.core.feed import FED, FeedState
from extruder_gateway.core.frame import NoReading
from extruder_gateway.core.product.advice import Advice, Present, Wanted, advise
from extruder_gateway.core.product.corrections import Corrections
from extruder_gateway.core.product.flow import FlowSensor, Pressures
from extruder_gateway.core.product.melt import Melt
from extruder_gateway.core.product.outputs import (
    UNCONFIGURED,
    ProductOutputs,
    ProductResult,
    product_alarms,
)
from extruder_gateway.core.product.samples import Samples
from extruder_gateway.core.product.selection import Selector
from extruder_gateway.core.product.settings import (
    INNER,
    OUTER,
    WALL,
    WEIGHT,
    Product,
    ProductSettings,
)
from extruder_gateway.core.product.starvation import MAY_BE_STARVED
from extruder_gateway.core.product.state import ProductState, UndoStep
from extruder_gateway.core.product.tolerances import Tolerances
from extruder_gateway.core.product.tube import TubeSensor
from extruder_gateway.core.values import LineState, Value

__all__ = ["ProductSensor", "ProductState", "product_alarms"]

# A hole in the readings is bridged up to this long, or three periods of a slower log.
BRIDGED_GAP_S = 5.0


class ProductSensor:
    def __init__(self, settings: ProductSettings, state: ProductState) -> None:
        self.settings = settings
        self.in_training_range = True
        self._state = state
        self._selector = Selector(settings, state.selection)
        self._corrections = corrections = Corrections(settings, state)
        self._samples = Samples(settings, state, corrections)
        self._flow = FlowSensor(settings, state, self._selector, corrections)
        self._tolerances = Tolerances()
        self._tube = None
        if (distance_m := settings.die_to_laser_m) is not None:
            self._tube = TubeSensor(
                settings, distance_m, state, corrections, self._flow.tracker, self._samples.at_laser
            )
        self._described: tuple[tuple[str, Product | None], ProductOutputs] | None = None
        self._changes_seen = self._selector.changes
        self._last_s: float | None = None
        self._now: tuple[Mapping[str, Value], Melt | None] = {}, None
        self._period_s = math.inf
        self._fed = True

    @property
    def job(self) -> str | None:
        return self._selector.job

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
        feed: FeedState,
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
        melt = self._flow.melt(now_s, elapsed_s, line_state, inputs, pressures, feed)
        self.in_training_range = melt.in_range or self.settings.model is None
        self._samples.at_die.record(now_s, elapsed_s, melt, melt.kg_h)
        self._now = inputs, melt

        flow = self._flow.outputs(now_s, elapsed_s, melt, inputs, alarms)
        if self._tube is None:
            return ProductResult(flow, None, self._product_outputs())
        was_fed, self._fed = self._fed, feed == FED
        if was_fed and not self._fed:
            # It began some time before it showed.
            self._tube.doubt_in_transit(MAY_BE_STARVED)
        tube = self._tube.step(now_s, longest_gap_s, line_state, melt, inputs)
        self._flow.opinion.hear_laser(None if feed.short else tube.drawn, elapsed_s)
        if selector.product is not None:
            self._tolerances.check(now_s, line_state, selector.product, tube, alarms)
        return ProductResult(flow, tube.outputs, self._product_outputs())

    def apply(
        self, action: actions.ProductAction | actions.ProcessAction, now_s: float
    ) -> actions.Outcome:
        """A sample's outcome is a `SampleTaken`, and an undo's a `SampleWithdrawn`."""
        of_tube = actions.LengthWeighed | actions.LengthMeasured | actions.SizeMeasured
        if self._tube is None and isinstance(action, of_tube):
            raise actions.RefusedError(
                "This line has no `tube` in its config. Enter a timed catch."
            )
        match action:
            case actions.ProductSelected():
                return self._selector.select(action.product)
            case actions.CatchWeighed():
                return self._samples.weigh_catch(action, now_s)
            case actions.LengthWeighed():
                return self._samples.weigh_length(action, now_s)
            case actions.WallMeasured() | actions.InnerDiameterMeasured():
                return self._samples.measure_size(action, now_s)
            case actions.LengthMeasured():
                return self._samples.measure_length(action)
            case actions.SampleUndone():
                return self._samples.undo(action.number)
            case actions.ScreenChanged():
                self._flow.opinion.screen_changed()
                return actions.Outcome("Recorded.")
            case actions.DieChanged() | actions.MaterialChanged():
                if isinstance(action, actions.MaterialChanged):
                    self._selector.start_purge()
                self._flow.opinion.line_changed()
                self._mark_changeover()
                return actions.Outcome(
                    "Tube values are Uncertain until the change passes the laser."
                )
            case _:
                assert_never(action)

    def advise(self, wanted: Wanted) -> Advice:
        """For the present product unless another is named, and with the samples' corrections."""
        if not (wanted.product or wanted.material):
            wanted = replace(wanted, product=self._state.selection.product)
        return advise(self.settings, wanted, self._corrections.in_force(), Present.of(*self._now))

    def _mark_changeover(self) -> None:
        self._flow.mark_changeover()
        if self._tube is not None:
            self._tube.mark_changeover()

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
