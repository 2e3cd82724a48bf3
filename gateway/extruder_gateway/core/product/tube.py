"""Weight, bore and wall of the piece at the laser."""

import math
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from extruder_gateway.core.product.melt import Doubt, Melt, SampleUsability, number
from extruder_gateway.core.product.outputs import TubeOutputs
from extruder_gateway.core.product.samples import Samples
from extruder_gateway.core.product.settings import INNER, OUTER, WALL, WEIGHT, ProductSettings
from extruder_gateway.core.product.state import ProductState
from extruder_gateway.core.product.tracking import WALL_GAUGE, Tracker
from extruder_gateway.core.product.transit import UNSEEN, Piece, Transit
from extruder_gateway.core.product.wall_gauge import WallGauge
from extruder_gateway.core.signals import (
    LINE_SPEED,
    OUTER_DIAMETER,
    OUTER_DIAMETER_Y,
    WALL_THICKNESS,
)
from extruder_gateway.core.values import LineState, Source, Status, Value
from extruder_models.tube import bore_and_wall_errors_mm, inner_diameter_mm, tube_weight_g_m

# Shares of the sensor's span, below which it reads only its own noise.
STANDSTILL_SHARE = 0.0025
NO_PRODUCT_SHARE = 0.01
# 95% half-widths: an encoder wheel before and after a measured length, a laser gauge on wet
# tube, a data sheet's density, and one reading of an ultrasonic gauge.
ENCODER_UNCERTAINTY = 0.02
CALIBRATED_ENCODER_UNCERTAINTY = 0.005
LASER_UNCERTAINTY_MM = 0.02
DENSITY_UNCERTAINTY = 0.005
GAUGE_UNCERTAINTY_MM = 0.02

TOO_HEAVY = "impossible geometry: the estimated weight does not fit in the outer diameter"
DISAGREE = "the feeder and the wall gauge disagree: check both, the density and the line speed"
NO_GAUGE = "the wall gauge gives no reading, so an estimate stands in"


class Tube(NamedTuple):
    outputs: TubeOutputs
    judged: Mapping[str, float]
    """The dimensions to which the product's tolerances apply now."""
    lost: bool
    """Whether the tube has gone from the laser of a running line."""
    drawn: tuple[float, float] | None
    """A settled piece's outer diameter, and the model's own weight for it."""


class Size(NamedTuple):
    value: Value
    half_width: Value


class Sizes(NamedTuple):
    weight: Size
    inner: Size
    wall: Size
    reason: str


class TubeSensor:
    def __init__(
        self,
        settings: ProductSettings,
        distance_m: float,
        state: ProductState,
        samples: Samples,
        tracker: Tracker | None,
    ) -> None:
        self._state, self._samples, self._tracker = state, samples, tracker
        self._transit = Transit(distance_m)
        self._gauge = WallGauge(settings, distance_m) if WALL_THICKNESS in settings.inputs else None
        self._transits = [self._transit, *([self._gauge.transit] if self._gauge else [])]
        self._solid = {name: m.solid_density_g_cm3 for name, m in settings.materials.items()}
        self._standstill_m_min = STANDSTILL_SHARE * settings.inputs[LINE_SPEED].span
        self._axes = [
            name for name in (OUTER_DIAMETER, OUTER_DIAMETER_Y) if name in settings.inputs
        ]
        self._smallest_mm = [NO_PRODUCT_SHARE * settings.inputs[name].span for name in self._axes]
        self._last: tuple[float, float, Melt] | None = None
        self._threaded = False

    def mark_changeover(self) -> None:
        for transit in self._transits:
            transit.mark_changeover()

    def doubt_in_transit(self, doubt: Doubt) -> None:
        self._transit.doubt(doubt)

    def step(
        self,
        now_s: float,
        longest_gap_s: float,
        line_state: LineState,
        melt: Melt,
        inputs: Mapping[str, Value],
    ) -> Tube:
        outer, ovality, laser_problem = self._read_laser(inputs)
        outer_mm = outer.value if isinstance(outer.value, float) else None
        wall_mm = self._gauge.wall_mm(inputs[WALL_THICKNESS]) if self._gauge else None
        no_tube = outer.status is Status.BadInvalidState
        running = line_state is LineState.Running
        self._threaded = running and (self._threaded or outer_mm is not None)

        speed_m_min = number(inputs, LINE_SPEED)
        elapsed_s = length_m = 0.0
        if speed_m_min is not None:
            if speed_m_min < self._standstill_m_min:
                speed_m_min = 0.0
            elapsed_s, length_m = self._haul(now_s, longest_gap_s, melt, speed_m_min)
            if not no_tube:
                self._state.total_m += length_m * self._samples.speed_factor
        leaving_die = Piece(0.0, speed_m_min or 0.0, melt.kg_h / 0.06, 60.0, melt)
        if speed_m_min is None:
            piece = _no_piece(inputs[LINE_SPEED].status, "there is no line speed")
        elif not speed_m_min:
            piece = _no_piece(Status.BadInvalidState, "the haul-off stands still")
        elif no_tube:
            piece = _no_piece(outer.status, laser_problem)
        else:
            piece = self._transit.at_end(self._samples.speed_factor, leaving_die)
        if speed_m_min is not None:
            kg_h, m_min = 3.6 * piece.grams / piece.seconds, 60 * piece.length_m / piece.seconds
            mm = math.nan if outer_mm is None else outer_mm
            self._samples.at_laser.record(now_s, elapsed_s, piece.melt, kg_h, m_min, mm)

        if melt.status is Status.BadConfigurationError:
            sizes = _unknown(melt.status, melt.reason)
        elif outer.status.is_bad and outer.status is not Status.BadNotConnected and not wall_mm:
            # A laser that has failed and a tube that has broken look alike.
            shown = piece.melt if piece.melt.status.is_bad else Melt(outer.status, laser_problem)
            sizes = _unknown(shown.status, shown.reason)
        else:
            sizes = self._estimate(piece, outer, laser_problem)
        source, measured = Source.Estimated, [OUTER]
        if self._gauge:
            pair = self._gauge.pair(length_m, outer_mm, wall_mm)
            gauged = piece
            if piece.length_m:
                gauged = self._gauge.transit.at_end(self._samples.speed_factor, leaving_die)
            blamed = False
            if self._tracker and WALL_GAUGE in self._tracker.instruments:
                self._follow_gauge(self._tracker, gauged, pair, inputs, now_s, elapsed_s)
                blamed = self._tracker.blames(WALL_GAUGE)
            sizes = _with_gauge(sizes, blamed, outer, None if no_tube else wall_mm, pair)
            if wall_mm is not None and not no_tube:
                source, measured = Source.Measured, [OUTER, WALL, INNER]

        outputs = TubeOutputs(
            weight_per_metre=sizes.weight.value,
            weight_per_metre_uncertainty=sizes.weight.half_width,
            inner_diameter=sizes.inner.value,
            inner_diameter_uncertainty=sizes.inner.half_width,
            wall_thickness=sizes.wall.value,
            wall_thickness_uncertainty=sizes.wall.half_width,
            outer_diameter=outer,
            reason=Value(sizes.reason),
            speed_correction=Value(100 * (self._samples.speed_factor - 1)),
            total_length=Value(self._state.total_m),
            ovality=ovality,
            source=Value((Source.Unavailable if sizes.wall.value.value is None else source).value),
        )
        judged, drawn = {}, None
        if piece.melt.settled:
            judged = _dimensions(outputs, (WEIGHT, OUTER, WALL, INNER))
            if outer.status is Status.Good and outer_mm and piece.length_m:
                drawn = outer_mm, piece.grams / piece.length_m
        elif running and speed_m_min != 0 and _unaccounted(piece.melt):
            judged = _dimensions(outputs, measured)
        return Tube(outputs, judged, self._threaded and no_tube, drawn)

    def _haul(
        self, now_s: float, longest_gap_s: float, melt: Melt, speed_m_min: float
    ) -> tuple[float, float]:
        """Move the tube on, and return the time and length that this covers."""
        last, self._last = self._last, (now_s, speed_m_min, melt)
        if last is None or now_s - last[0] > longest_gap_s:
            self._transit.forget()
            if self._gauge:
                self._gauge.forget()
            return 0.0, 0.0
        last_s, last_speed_m_min, last_melt = last
        elapsed_s = now_s - last_s
        length_m = (speed_m_min + last_speed_m_min) / 120 * elapsed_s
        if length_m > 0:
            kg_h = melt.kg_h if last_melt.status.is_bad else (melt.kg_h + last_melt.kg_h) / 2
            if not last_speed_m_min:
                melt = melt.unsettled(
                    "the haul-off stood still at this piece", SampleUsability.NOTHING
                )
            for transit in self._transits:
                transit.advance(length_m, kg_h / 3.6 * elapsed_s, elapsed_s, melt)
        return elapsed_s, length_m

    def _follow_gauge(
        self,
        tracker: Tracker,
        piece: Piece,
        pair: tuple[float, float] | None,
        inputs: Mapping[str, Value],
        now_s: float,
        elapsed_s: float,
    ) -> None:
        melt, kg_h = piece.melt, None
        # Tube that nobody saw being made is better than no flow at all.
        usable = melt.settled or (melt.reason == UNSEEN and tracker.leader is None)
        melt = melt._replace(kg_h=3.6 * piece.grams / piece.seconds if usable else 0.0)
        if pair and melt.kg_h:
            outer_mm, wall_mm = pair
            g_m = tube_weight_g_m(outer_mm, outer_mm - 2 * wall_mm, self._solid[melt.material])
            kg_h = 3.6 * g_m * piece.length_m * self._samples.speed_factor / piece.seconds
        tracker.step(WALL_GAUGE, inputs[WALL_THICKNESS], kg_h, melt, now_s, elapsed_s)

    def _read_laser(self, inputs: Mapping[str, Value]) -> tuple[Value, Value, str]:
        """Outer diameter, ovality, and what is wrong with them."""
        if not self._axes:
            missing = Value(None, Status.BadNotConnected)
            return missing, missing, "the line has no outer_diameter"
        readings = [number(inputs, name) for name in self._axes]
        axes = [mm for mm in readings if mm is not None]
        if any(
            mm is not None and mm < s for mm, s in zip(readings, self._smallest_mm, strict=True)
        ):
            missing = Value(None, Status.BadInvalidState)
            return missing, missing, "the laser sees no product"
        if len(axes) == len(readings):
            return Value(sum(axes) / len(axes)), Value(max(axes) - min(axes)), ""
        missing = Value(None, inputs[self._axes[readings.index(None)]].status)
        if axes:
            return Value(axes[0], Status.Uncertain), missing, "one of the laser's axes has failed"
        return missing, missing, "the laser gives no reading"

    def _estimate(self, piece: Piece, outer: Value, laser_problem: str) -> Sizes:
        melt = piece.melt
        if melt.status.is_bad:
            return _unknown(melt.status, melt.reason)
        correction = self._samples.correction(melt.material)
        if correction is None:
            return _unknown(Status.BadConfigurationError, self._samples.no_correction)
        if not melt.kg_h:
            reason = "nothing left the die for the piece at the laser"
            return _unknown(Status.BadInvalidState, reason)
        if self._tracker and (gap := self._tracker.disagreement):
            melt = melt.doubted(DISAGREE, SampleUsability.CORRECTION, gap)

        length_m = piece.length_m * self._samples.speed_factor
        g_m = piece.grams * (melt.factor or correction.factor) / length_m
        calibrated = self._state.calibration.speed_factor is not None
        encoder = CALIBRATED_ENCODER_UNCERTAINTY if calibrated else ENCODER_UNCERTAINTY
        share = math.hypot(melt.uncertainty, correction.remaining_error, encoder)
        weight, reason = _size(g_m, g_m * share, melt.status), melt.reason or laser_problem
        if outer.value is None:
            return Sizes(weight, Size(outer, outer), Size(outer, outer), reason)

        outer_mm, solid = float(outer.value), self._solid[melt.material]
        area_error = math.hypot(share, DENSITY_UNCERTAINTY)
        # A weight that fills the diameter, within its interval, is a rod's or a filament's.
        excess_g_m = g_m - tube_weight_g_m(outer_mm + LASER_UNCERTAINTY_MM, 0.0, solid)
        if excess_g_m > g_m * area_error:
            weight = _size(g_m, math.hypot(g_m * share, excess_g_m), Status.Uncertain)
            return _unknown(Status.BadOutOfRange, TOO_HEAVY)._replace(weight=weight)
        inner_mm = inner_diameter_mm(outer_mm, g_m, solid) or 0.0
        inner_error_mm, wall_error_mm = bore_and_wall_errors_mm(
            outer_mm, inner_mm, area_error, LASER_UNCERTAINTY_MM
        )
        status = max(melt.status, outer.status)
        inner = _size(inner_mm, min(inner_error_mm, outer_mm), status)
        wall = _size((outer_mm - inner_mm) / 2, min(wall_error_mm, outer_mm / 2), status)
        return Sizes(weight, inner, wall, reason)


def _with_gauge(
    sizes: Sizes,
    blamed: bool,
    outer: Value,
    wall_mm: float | None,
    pair: tuple[float, float] | None,
) -> Sizes:
    """A reading is shown even where it is doubted, since a thin wall may be real."""
    if wall_mm is None:
        inner, wall = _substitute(sizes.inner), _substitute(sizes.wall)
        return sizes._replace(inner=inner, wall=wall, reason=sizes.reason or NO_GAUGE)
    status = Status.UncertainSensorNotAccurate if blamed else Status.Good
    error_mm = math.hypot(GAUGE_UNCERTAINTY_MM, WALL_GAUGE.accuracy * wall_mm)
    inner = Size(outer, outer)
    if isinstance(outer.value, float):
        outer_mm, paired_mm = pair or (outer.value, wall_mm)
        inner = _size(
            max(outer_mm - 2 * paired_mm, 0.0),
            math.hypot(LASER_UNCERTAINTY_MM, 2 * error_mm),
            max(status, outer.status if pair else Status.Uncertain),
        )
    return sizes._replace(inner=inner, wall=_size(wall_mm, error_mm, status))


def _unaccounted(melt: Melt) -> bool:
    """Nothing is known of how it was made, and so nothing that would excuse it."""
    return melt.status.is_bad or melt.reason == UNSEEN


def _dimensions(outputs: TubeOutputs, names: Iterable[str]) -> dict[str, float]:
    values = {
        WEIGHT: outputs.weight_per_metre.value,
        OUTER: outputs.outer_diameter.value,
        INNER: outputs.inner_diameter.value,
        WALL: outputs.wall_thickness.value,
    }
    return {name: value for name in names if isinstance(value := values[name], float)}


def _size(value: float, half_width: float, status: Status) -> Size:
    return Size(Value(value, status), Value(half_width, status))


def _substitute(size: Size) -> Size:
    status = max(size.value.status, Status.UncertainSubstituteValue)
    return Size(size.value._replace(status=status), size.half_width._replace(status=status))


def _unknown(status: Status, reason: str) -> Sizes:
    missing = Size(Value(None, status), Value(None, status))
    return Sizes(missing, missing, missing, reason)


def _no_piece(status: Status, reason: str) -> Piece:
    return Piece(0.0, 0.0, 0.0, 1.0, Melt(status, reason))
