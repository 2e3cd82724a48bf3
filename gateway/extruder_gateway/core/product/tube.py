"""Weight, bore and wall of the piece at the laser."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from extruder_gateway.core.product.melt import Footing, Melt, number
from extruder_gateway.core.product.outputs import TubeOutputs
from extruder_gateway.core.product.samples import Samples
from extruder_gateway.core.product.settings import ProductSettings
from extruder_gateway.core.product.state import ProductState
from extruder_gateway.core.product.transit import Piece, Transit
from extruder_gateway.core.signals import LINE_SPEED, OUTER_DIAMETER, OUTER_DIAMETER_Y
from extruder_gateway.core.values import Status, Value
from extruder_models.tube import bore_and_wall_errors_mm, inner_diameter_mm

# Shares of the sensor's span, below which it reads only its own noise.
STANDSTILL_SHARE = 0.0025
NO_PRODUCT_SHARE = 0.01
# 95% half-widths: an encoder wheel before and after a measured length, a laser gauge on wet
# tube, and a data sheet's density.
ENCODER_UNCERTAINTY = 0.02
CALIBRATED_ENCODER_UNCERTAINTY = 0.005
LASER_UNCERTAINTY_MM = 0.02
DENSITY_UNCERTAINTY = 0.005

NO_MODEL = "there is no flow model yet: enter a timed catch, or run `train flow`"


class Tube(NamedTuple):
    outputs: TubeOutputs
    settled: bool
    """Whether the product's tolerances apply to it."""


_Size = tuple[Value, Value]
"""A dimension, and the half-width of its interval."""


class TubeSensor:
    def __init__(
        self, settings: ProductSettings, distance_m: float, state: ProductState, samples: Samples
    ) -> None:
        self._state = state
        self._samples = samples
        self.transit = Transit(distance_m)
        self._solid = {name: m.solid_density_g_cm3 for name, m in settings.materials.items()}
        self._standstill_m_min = STANDSTILL_SHARE * settings.inputs[LINE_SPEED].span
        self._axes = [
            name for name in (OUTER_DIAMETER, OUTER_DIAMETER_Y) if name in settings.inputs
        ]
        self._smallest_mm = [NO_PRODUCT_SHARE * settings.inputs[name].span for name in self._axes]
        self._last: tuple[float, float, Melt] | None = None

    def step(
        self, now_s: float, longest_gap_s: float, melt: Melt, inputs: Mapping[str, Value]
    ) -> Tube:
        outer, ovality, laser_problem = self._read_laser(inputs)
        speed_m_min = number(inputs, LINE_SPEED)
        if speed_m_min is None:
            return self._without(
                inputs[LINE_SPEED].status, "there is no line speed", outer, ovality
            )
        if speed_m_min < self._standstill_m_min:
            speed_m_min = 0.0
        elapsed_s, length_m = self._haul(now_s, longest_gap_s, melt, speed_m_min)
        if outer.status is not Status.BadInvalidState:
            self._state.total_m += length_m * self._samples.speed_factor

        if not speed_m_min:
            piece = _no_piece(Status.BadInvalidState, "the haul-off stands still")
        elif melt.status is Status.BadConfigurationError:
            piece = _no_piece(melt.status, melt.reason)
        elif outer.status is Status.BadInvalidState:
            piece = _no_piece(outer.status, laser_problem)
        else:
            leaving_die = Piece(0.0, speed_m_min, melt.kg_h / 0.06, 60.0, melt)
            piece = self.transit.at_laser(self._samples.speed_factor, leaving_die)
        kg_h, made_at_m_min = 3.6 * piece.grams / piece.seconds, 60 * piece.length_m / piece.seconds
        self._samples.at_laser.record(now_s, elapsed_s, piece.melt, kg_h, made_at_m_min)
        return self._measure(piece, outer, ovality, laser_problem)

    def _haul(
        self, now_s: float, longest_gap_s: float, melt: Melt, speed_m_min: float
    ) -> tuple[float, float]:
        """Move the tube on, and return the time and length that this covers."""
        last, self._last = self._last, (now_s, speed_m_min, melt)
        if last is None or now_s - last[0] > longest_gap_s:
            self.transit.forget()
            return 0.0, 0.0
        last_s, last_speed_m_min, last_melt = last
        elapsed_s = now_s - last_s
        length_m = (speed_m_min + last_speed_m_min) / 120 * elapsed_s
        if length_m > 0:
            kg_h = melt.kg_h if last_melt.status.is_bad else (melt.kg_h + last_melt.kg_h) / 2
            if not last_speed_m_min:
                melt = melt.unsettled("the haul-off stood still at this piece", Footing.NOTHING)
            self.transit.advance(length_m, kg_h / 3.6 * elapsed_s, elapsed_s, melt)
        return elapsed_s, length_m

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

    def _measure(self, piece: Piece, outer: Value, ovality: Value, laser_problem: str) -> Tube:
        melt = piece.melt
        if melt.status.is_bad:
            return self._without(melt.status, melt.reason, outer, ovality)
        correction = self._samples.correction(melt.material)
        if correction is None:
            return self._without(Status.BadConfigurationError, NO_MODEL, outer, ovality)
        if not melt.kg_h:
            reason = "nothing left the die for the piece at the laser"
            return self._without(Status.BadInvalidState, reason, outer, ovality)
        # A laser that has failed and a tube that has broken look alike.
        if outer.value is None and outer.status is not Status.BadNotConnected:
            return self._without(outer.status, laser_problem, outer, ovality)

        g_m = piece.grams * correction.factor / (piece.length_m * self._samples.speed_factor)
        calibrated = self._state.calibration.speed_factor is not None
        encoder = CALIBRATED_ENCODER_UNCERTAINTY if calibrated else ENCODER_UNCERTAINTY
        share = math.hypot(melt.uncertainty, correction.remaining_error, encoder)
        weight = (Value(g_m, melt.status), Value(g_m * share, melt.status))
        if outer.value is None:
            reason = melt.reason or laser_problem
            unknown = (outer, outer)
            outputs = self._outputs(
                outer, ovality, reason, weight=weight, inner=unknown, wall=unknown
            )
            return Tube(outputs, melt.settled)

        outer_mm = float(outer.value)
        inner_mm = inner_diameter_mm(outer_mm, g_m, self._solid[melt.material])
        if inner_mm is None:
            reason = "impossible geometry: the estimated weight does not fit in the outer diameter"
            return self._without(Status.BadOutOfRange, reason, outer, ovality)
        inner_error_mm, wall_error_mm = bore_and_wall_errors_mm(
            outer_mm, inner_mm, math.hypot(share, DENSITY_UNCERTAINTY), LASER_UNCERTAINTY_MM
        )
        status = max(melt.status, outer.status)
        wall_mm = (outer_mm - inner_mm) / 2
        outputs = self._outputs(
            outer,
            ovality,
            melt.reason or laser_problem,
            weight=weight,
            inner=(Value(inner_mm, status), Value(min(inner_error_mm, outer_mm), status)),
            wall=(Value(wall_mm, status), Value(min(wall_error_mm, outer_mm / 2), status)),
        )
        return Tube(outputs, melt.settled)

    def _without(self, status: Status, reason: str, outer: Value, ovality: Value) -> Tube:
        missing = Value(None, status)
        unknown = missing, missing
        outputs = self._outputs(outer, ovality, reason, weight=unknown, inner=unknown, wall=unknown)
        return Tube(outputs, settled=False)

    def _outputs(
        self, outer: Value, ovality: Value, reason: str, *, weight: _Size, inner: _Size, wall: _Size
    ) -> TubeOutputs:
        return TubeOutputs(
            weight_per_metre=weight[0],
            weight_per_metre_uncertainty=weight[1],
            inner_diameter=inner[0],
            inner_diameter_uncertainty=inner[1],
            wall_thickness=wall[0],
            wall_thickness_uncertainty=wall[1],
            outer_diameter=outer,
            reason=Value(reason),
            speed_correction=Value(100 * (self._samples.speed_factor - 1)),
            total_length=Value(self._state.total_m),
            ovality=ovality,
        )


def _no_piece(status: Status, reason: str) -> Piece:
    return Piece(0.0, 0.0, 0.0, 1.0, Melt(status, reason))
