"""The steady state of a screw against a die: where what one delivers is what the other passes."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from extruder_models.flow.curve import FlowCurve, FlowEstimate, describe_outside, e_folds_outside
from extruder_models.flow.dies import UNNAMED_DIE, Resistance

# Leaves a ten-millionth of the bracket.
HALVINGS = 24
# Runs of one die miss its law by a few percent. More means that they had several.
MIXED_DIES_SCATTER = 0.1
# The die's law is followed no further than this many turns past the runs.
MANDREL_REACH_TURNS = 1.0
MANDREL_MARGIN_TURNS = 0.03
# What the interval gains where the pressure itself is a guess.
GUESSED_PRESSURE_UNCERTAINTY = 0.03


class SteadyState(NamedTuple):
    pressure_bar: float
    temperature_c: float
    flow: FlowEstimate
    doubts: tuple[str, ...]


def crossing(rising: Callable[[float], float], low: float, high: float) -> float:
    """Where a rising function passes zero, by bisection."""
    for _ in range(HALVINGS):
        middle = (low + high) / 2
        low, high = (middle, high) if rising(middle) < 0 else (low, middle)
    return (low + high) / 2


def expected_temperature_c(curve: FlowCurve, speed_rpm: float) -> float:
    resistance = curve.model.resistance
    k_per_rpm = resistance.warming_k_per_rpm if resistance else 0.0
    return curve.usual_temperature_c + k_per_rpm * (speed_rpm - curve.usual_speed_rpm)


@dataclass(frozen=True)
class Setup:
    curve: FlowCurve
    resistance: Resistance
    die: str
    mandrel_turns: float | None = None

    def steady(self, speed_rpm: float, temperature_c: float | None = None) -> SteadyState:
        curve, resistance = self.curve, self.resistance
        if temperature_c is None:
            temperature_c = expected_temperature_c(curve, speed_rpm)
        turns, trained = self.mandrel_turns, curve.model.ranges.mandrel
        if turns is not None and trained is not None:
            turns = min(
                max(turns, trained.low - MANDREL_REACH_TURNS), trained.high + MANDREL_REACH_TURNS
            )

        def die_bar(against_bar: float) -> float:
            point = curve.point(speed_rpm, against_bar, temperature_c)
            flow = curve.flow_cm3_min(point)
            return resistance.pressure_bar(self.die, curve.trained_name, point, flow, turns)

        pressure_bar = crossing(lambda bar: bar - die_bar(bar), 0.0, 2 * die_bar(0.0))
        flow = curve.estimate(speed_rpm, pressure_bar, temperature_c)
        if doubts := self._doubts(speed_rpm):
            uncertainty = math.hypot(flow.uncertainty, GUESSED_PRESSURE_UNCERTAINTY)
            flow = flow._replace(uncertainty=uncertainty, in_range=False)
        return SteadyState(
            pressure_bar, temperature_c, flow, (flow.doubt, *doubts) if flow.doubt else doubts
        )

    def _doubts(self, speed_rpm: float) -> tuple[str, ...]:
        model, doubts = self.curve.model, []
        die = self.resistance.dies[self.die]
        name = "this die" if self.die == UNNAMED_DIE else f"die {self.die}"
        if self.curve.trained_name is not None and self.curve.trained_name not in die.materials:
            doubts.append(f"no run had {self.curve.trained_name} in {name}")
        if e_folds_outside(speed_rpm, die.speed) and not e_folds_outside(
            speed_rpm, model.ranges.speed
        ):
            doubts.append(describe_outside(f"for {name}, screw speed", die.speed))
        if self.resistance.scatter > MIXED_DIES_SCATTER:
            doubts.append(
                f"the runs' pressures scatter by {self.resistance.scatter:.0%} about each die's "
                "law, so name the die of every run"
            )
        turns, trained = self.mandrel_turns, model.ranges.mandrel
        if (
            turns is not None
            and trained is not None
            and max(trained.low - turns, turns - trained.high) > MANDREL_MARGIN_TURNS
        ):
            doubts.append(describe_outside("the mandrel", trained))
        return tuple(doubts)
