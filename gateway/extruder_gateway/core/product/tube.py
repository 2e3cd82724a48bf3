"""Weight, bore and wall of the piece at the laser."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from extruder_gateway.core.product.corrections import Corrections
from extruder_gateway.core.product.estimate_history import EstimateHistory
from extruder_gateway.core.product.instruments import WALL_GAUGE, InstrumentTracker
from extruder_gateway.core.product.laser import Laser
from extruder_gateway.core.product.melt import Doubt, Melt, SampleUsability, number
from extruder_gateway.core.product.outputs import ESTIMATED, MEASURED, UNAVAILABLE, TubeOutputs
from extruder_gateway.core.product.settings import INNER, OUTER, WALL, WEIGHT, ProductSettings
from extruder_gateway.core.product.sizes import Sizes, no_sizes, sizes_by_gauge, sizes_by_weight
from extruder_gateway.core.product.state import ProductState
from extruder_gateway.core.product.transit import STANDSTILL_SHARE, UNSEEN, Piece, Transit
from extruder_gateway.core.product.wall_gauge import WallGauge
from extruder_gateway.core.signals import (
    LINE_SPEED,
    WALL_THICKNESS,
)
from extruder_gateway.core.values import LineState, Status, Value
from extruder_models.tube import tube_weight_g_m

# 95% half-widths of an encoder wheel, before and after a measured length.
ENCODER_UNCERTAINTY, CALIBRATED_ENCODER_UNCERTAINTY = 0.02, 0.005

DISAGREE = "the feeder and the wall gauge disagree: check both, the density and the line speed"


@dataclass(slots=True)
class TubeAtLaser:
    outputs: TubeOutputs
    judged: Mapping[str, Value]
    """The dimensions to which the product's tolerances apply now."""
    lost: bool
    """Whether the tube has gone from the laser of a running line."""
    drawn: tuple[float, float] | None
    """A settled piece's outer diameter, and the model's own weight for it."""


class TubeSensor:
    def __init__(
        self,
        settings: ProductSettings,
        distance_m: float,
        state: ProductState,
        corrections: Corrections,
        tracker: InstrumentTracker | None,
        history: EstimateHistory,
    ) -> None:
        self._state, self._corrections, self._tracker = state, corrections, tracker
        self._history, self._laser = history, Laser(settings.inputs)
        self._transit = Transit(distance_m)
        self._gauge = WallGauge(settings, distance_m) if WALL_THICKNESS in settings.inputs else None
        self._transits = [self._transit, *([self._gauge.transit] if self._gauge else [])]
        self._solid = {name: m.solid_density_g_cm3 for name, m in settings.materials.items()}
        self._standstill_m_min = STANDSTILL_SHARE * settings.inputs[LINE_SPEED].span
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
    ) -> TubeAtLaser:
        outer, ovality, laser_problem = self._laser.read(inputs)
        outer_mm = outer.value if isinstance(outer.value, float) else None
        wall_mm = self._gauge.wall_mm(inputs[WALL_THICKNESS]) if self._gauge else None
        no_tube = outer_mm is None and outer.status is Status.BadInvalidState
        running = line_state is LineState.Running
        self._threaded = running and (self._threaded or outer_mm is not None)

        speed_m_min, speed_factor = number(inputs, LINE_SPEED), self._corrections.speed_factor
        elapsed_s = length_m = 0.0
        if speed_m_min is not None:
            if speed_m_min < self._standstill_m_min:
                speed_m_min = 0.0
            elapsed_s, length_m = self._haul(now_s, longest_gap_s, melt, speed_m_min)
            if not no_tube:
                self._state.total_m += length_m * speed_factor
        leaving_die = Piece(0.0, speed_m_min or 0.0, melt.kg_h / 0.06, 60.0, melt)
        if speed_m_min is None:
            piece = _no_piece(inputs[LINE_SPEED].status, "there is no line speed")
        elif not speed_m_min:
            piece = _no_piece(Status.BadInvalidState, "the haul-off stands still")
        elif no_tube:
            piece = _no_piece(outer.status, laser_problem)
        else:
            piece = self._transit.at_end(speed_factor, leaving_die)
        if speed_m_min is not None:
            kg_h, m_min = 3.6 * piece.grams / piece.seconds, 60 * piece.length_m / piece.seconds
            mm = math.nan if outer_mm is None else outer_mm
            self._history.record(now_s, elapsed_s, piece.melt, kg_h, m_min, mm)

        if melt.status is Status.BadConfigurationError:
            sizes = no_sizes(melt.status, melt.reason)
        elif outer_mm is None and outer.status is not Status.BadNotConnected and not wall_mm:
            # A laser that has failed and a tube that has broken look alike.
            shown = piece.melt if piece.melt.status.is_bad else Melt(outer.status, laser_problem)
            sizes = no_sizes(shown.status, shown.reason)
        else:
            sizes = self._estimate(piece, outer, laser_problem)
        source = ESTIMATED
        if self._gauge:
            pair = self._gauge.pair(length_m, outer_mm, wall_mm)
            gauged = piece
            if piece.length_m:
                gauged = self._gauge.transit.at_end(speed_factor, leaving_die)
            blamed = False
            if self._tracker and WALL_GAUGE in self._tracker.instruments:
                self._follow_gauge(self._tracker, gauged, pair, inputs, now_s, elapsed_s)
                blamed = self._tracker.blames(WALL_GAUGE)
            sizes = sizes_by_gauge(sizes, outer, None if no_tube else wall_mm, pair, doubted=blamed)
            if wall_mm is not None and not no_tube:
                source = MEASURED

        weight, weight_error = sizes.weight
        inner, inner_error = sizes.inner
        wall, wall_error = sizes.wall
        outputs = TubeOutputs(
            weight_per_metre=weight,
            weight_per_metre_uncertainty=weight_error,
            inner_diameter=inner,
            inner_diameter_uncertainty=inner_error,
            wall_thickness=wall,
            wall_thickness_uncertainty=wall_error,
            outer_diameter=outer,
            reason=Value(sizes.reason),
            speed_correction=Value(100 * (speed_factor - 1)),
            total_length=Value(self._state.total_m),
            ovality=ovality,
            source=UNAVAILABLE if wall.value is None else source,
        )
        judged, drawn = {}, None
        if piece.melt.settled:
            judged = {WEIGHT: weight, OUTER: outer, WALL: wall, INNER: inner}
            if outer.status is Status.Good and outer_mm and piece.length_m:
                drawn = outer_mm, piece.grams / piece.length_m
        elif running and speed_m_min != 0 and _unaccounted(piece.melt):
            judged = (
                {OUTER: outer, WALL: wall, INNER: inner} if source is MEASURED else {OUTER: outer}
            )
        return TubeAtLaser(outputs, judged, self._threaded and no_tube, drawn)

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
        tracker: InstrumentTracker,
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
            kg_h = 3.6 * g_m * piece.length_m * self._corrections.speed_factor / piece.seconds
        tracker.step(WALL_GAUGE, inputs[WALL_THICKNESS], kg_h, melt, now_s, elapsed_s)

    def _estimate(self, piece: Piece, outer: Value, laser_problem: str) -> Sizes:
        melt = piece.melt
        if melt.status.is_bad:
            return no_sizes(melt.status, melt.reason)
        correction = self._corrections.of(melt.material)
        if correction is None:
            return no_sizes(Status.BadConfigurationError, self._corrections.why_none)
        if not melt.kg_h:
            reason = "nothing left the die for the piece at the laser"
            return no_sizes(Status.BadInvalidState, reason)
        if self._tracker and (gap := self._tracker.disagreement):
            melt = melt.doubted(DISAGREE, SampleUsability.CORRECTION, gap)

        length_m = piece.length_m * self._corrections.speed_factor
        g_m = piece.grams * (melt.factor or correction.factor) / length_m
        calibrated = self._state.calibration.speed_factor is not None
        encoder = CALIBRATED_ENCODER_UNCERTAINTY if calibrated else ENCODER_UNCERTAINTY
        share = math.hypot(melt.uncertainty, correction.remaining_error, encoder)
        reason, solid = melt.reason or laser_problem, self._solid[melt.material]
        return sizes_by_weight(g_m, share, melt.status, reason, outer, solid)


def _unaccounted(melt: Melt) -> bool:
    """Nothing is known of how it was made, and so nothing that would excuse it."""
    return melt.status.is_bad or melt.reason == UNSEEN


def _no_piece(status: Status, reason: str) -> Piece:
    return Piece(0.0, 0.0, 0.0, 1.0, Melt(status, reason))
