"""Corrects the flow continuously by a weighing feeder or a wall gauge.

Either gives the true flow over the model's, with noise. A filter follows that ratio, which moves
slowly, while the model supplies what moves fast: speed and surging. When the instrument fails,
the last ratio stays.
"""

import math
from collections import deque
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from extruder_gateway.core.alarms import AlarmKind, AlarmList
from extruder_gateway.core.product.corrections import Corrections
from extruder_gateway.core.product.melt import LEAST_BAR, Melt, beyond
from extruder_gateway.core.product.ratio_filter import BLOCK_S, Blocks, RatioTrend
from extruder_gateway.core.product.settings import ProductSettings
from extruder_gateway.core.product.state import Correction, Followed
from extruder_gateway.core.signals import (
    FEEDER_THROUGHPUT,
    LEAST_FEED,
    LONGEST_REFILL_S,
    OUTER_DIAMETER,
    WALL_THICKNESS,
)
from extruder_gateway.core.timing import followed
from extruder_gateway.core.values import Status, Value

# A hopper swings after a refill. Readings are left out for twice as long as they were of no use,
# up to this.
SETTLING_S = 12.0
# A refill, and what it takes to believe the readings after it.
UNHEARD_S = LONGEST_REFILL_S + SETTLING_S + BLOCK_S
# A change of feed takes about this long to reach the die.
FEED_TO_DIE_S = 12.0
# A new lot may feed this much better or worse with no sign in the pressure. With no pressure to
# ask, the second.
LARGEST_STEP, LARGEST_UNCHECKED_STEP = 0.08, 0.7
# An instrument is held against the ratio of this many blocks ago, which its fault has not touched.
CHECKED_BLOCKS, ESTABLISHED_BLOCKS = 6, 18
# What a change in the model's flow, and in the outlet's resistance, usually does to the ratio.
# Under `STEADY`, the change is surging.
PER_FLOW, PER_RESISTANCE, STEADY = 0.12, 0.4, 0.02
# 95% half-widths: surging that the pressure does not show, and a lot's drift in an hour.
UNSEEN_SURGE, HOURLY_DRIFT = 0.012, 0.015
# With a wider interval, the instrument has not yet caught up with the line.
WIDEST_GOOD = 0.06
# Beyond the feeder's own interval: a data sheet's density, an encoder and the gauge together.
DISAGREEMENT, DISAGREEMENT_MEMORY_S = 0.025, 60.0


class InstrumentKind(NamedTuple):
    signal: str
    words: str
    accuracy: float
    """The 95% half-width of its calibration."""


FEEDER = InstrumentKind(FEEDER_THROUGHPUT, "feeder", 0.005)
WALL_GAUGE = InstrumentKind(WALL_THICKNESS, "wall gauge", 0.012)


def instruments_of(settings: ProductSettings) -> list[InstrumentKind]:
    kinds = [FEEDER] if FEEDER.signal in settings.inputs else []
    # Only a diameter turns a wall into a weight.
    if settings.die_to_laser_m and {WALL_GAUGE.signal, OUTER_DIAMETER} <= settings.inputs.keys():
        kinds.append(WALL_GAUGE)
    return kinds


@dataclass(slots=True)
class Instrument:
    blocks: Blocks = field(default_factory=Blocks)
    broken: bool = False
    """Its input has failed."""
    reads: bool = False
    believed: bool = True
    """These two are of its latest reading, and of its latest block."""
    settling_s: float = 0.0
    heard: bool = False
    unheard_s: float = 0.0
    """Of production, since a block was believed."""

    @property
    def works(self) -> bool:
        return self.heard and not self.broken and self.unheard_s < UNHEARD_S


class Checkpoint(NamedTuple):
    """Where the correction stood after one block."""

    trend: RatioTrend
    taught: Followed
    vote: float
    """What the instrument said, which the trend may not have reached yet."""


class InstrumentTracker:
    def __init__(self, settings: ProductSettings, corrections: Corrections) -> None:
        kinds, feeder = instruments_of(settings), settings.inputs.get(FEEDER.signal)
        self.instruments = {kind: Instrument() for kind in kinds}
        """The first that works leads."""
        self._corrections = corrections
        self._words = " or the ".join(kind.words for kind in kinds)
        corrections.why_none = f"there has been no usable reading from the {self._words} yet"
        self._least_kg_h = LEAST_FEED * feeder.high if feeder else 0.0
        self._fed_kg_h: float | None = None
        self._material = ""
        self._checkpoints: deque[Checkpoint] = deque(maxlen=CHECKED_BLOCKS)
        self._blocks_taken, self._gap = 0, 0.0

    @property
    def leader(self) -> InstrumentKind | None:
        for kind, instrument in self.instruments.items():
            if instrument.works:
                return kind
        return None

    @property
    def disagreement(self) -> float:
        """Between the feeder and the wall gauge, where it is more than their errors explain."""
        if not (
            self._gap and self._checkpoints and all(i.works for i in self.instruments.values())
        ):
            return 0.0
        gap = abs(self._gap)
        return (
            gap
            if gap > DISAGREEMENT + self._checkpoints[-1].taught.correction.remaining_error
            else 0.0
        )

    def weighs(self) -> bool:
        """Whether the flow rests on the feeder's present reading."""
        feeder = self.instruments.get(FEEDER)
        return feeder is not None and feeder.works and feeder.reads and feeder.believed

    def blames(self, kind: InstrumentKind) -> bool:
        instrument = self.instruments[kind]
        return not instrument.believed and instrument.unheard_s >= UNHEARD_S

    def line_changed(self) -> None:
        """Whatever the instruments say next is believed."""
        self._checkpoints.clear()
        self._blocks_taken, self._gap = 0, 0.0
        for instrument in self.instruments.values():
            instrument.blocks.forget()

    def step(
        self,
        kind: InstrumentKind,
        reading: Value,
        kg_h: float | None,
        melt: Melt,
        now_s: float,
        elapsed_s: float,
    ) -> None:
        """`kg_h` is what the reading makes of the flow of `melt`, or None if it is of no use."""
        instrument = self.instruments[kind]
        instrument.broken = reading.status.is_bad and reading.status is not Status.BadInvalidState
        instrument.reads = kg_h is not None
        settling_s = instrument.settling_s + (-elapsed_s if kg_h else 2 * elapsed_s)
        instrument.settling_s = min(max(settling_s, 0.0), SETTLING_S)
        if melt.starved or not melt.kg_h:
            # The loss of flow may be what silenced it.
            if instrument.unheard_s < UNHEARD_S:
                instrument.unheard_s = 0.0
            return
        if melt.material != self._material:
            if self._material:
                self.line_changed()
            elif taught := self._corrections.followed(melt.material):
                self._start_from(taught)
            self._material = melt.material
        # In a slow log, one spoilt row is no silence.
        instrument.unheard_s += min(elapsed_s, BLOCK_S)
        if kg_h is None or instrument.settling_s:
            return
        if instrument.blocks.add(float(reading.value or 0), kg_h, melt, elapsed_s):
            self._take(kind, now_s)

    def weigh(self, reading: Value, melt: Melt, now_s: float, elapsed_s: float) -> Melt:
        """Takes the feeder's reading. A starved screw teaches nothing, and simply follows it."""
        kg_h = reading.value
        if not isinstance(kg_h, float) or kg_h <= self._least_kg_h:
            kg_h = None
        self.step(FEEDER, reading, kg_h, melt, now_s, elapsed_s)
        correction = self._corrections.of(melt.material) if melt.starved else None
        if correction is None or not melt.kg_h:
            self._fed_kg_h = None
            return melt
        fed_kg_h = melt.kg_h if self._fed_kg_h is None else self._fed_kg_h
        if kg_h and self.weighs() and not self.instruments[FEEDER].settling_s:
            fed_kg_h = followed(fed_kg_h, kg_h / correction.factor, elapsed_s, FEED_TO_DIE_S)
        else:
            fed_kg_h = followed(fed_kg_h, melt.kg_h, elapsed_s, FEED_TO_DIE_S / 5)
        self._fed_kg_h = fed_kg_h
        return melt.scaled(fed_kg_h / melt.kg_h)

    def vouch(self, melt: Melt, now_s: float) -> Melt:
        """The model's own doubts count for little beside a measured flow."""
        if not melt.kg_h:
            return melt
        last, leader = self._corrections.followed(melt.material), self.leader
        if last is not None:
            hours = max(now_s - (last.correction.at_s or 0.0), 0.0) / 3600
            share = math.hypot(UNSEEN_SURGE, _moved(last, melt), HOURLY_DRIFT * math.sqrt(hours))
            if leader is not None and share < WIDEST_GOOD:
                factor = last.correction.factor if leader is FEEDER else None
                return melt._replace(
                    status=Status.Good, reason="", uncertainty=share, factor=factor
                )
            melt = melt._replace(uncertainty=min(share, melt.uncertainty))
        failed = all(i.broken or i.unheard_s >= UNHEARD_S for i in self.instruments.values())
        if leader is not None or not (last or failed):
            return melt
        reason = f"there is no usable reading from the {self._words}, so an estimate stands in"
        return melt._replace(status=Status.UncertainSubstituteValue, reason=reason)

    def report(self, now_s: float, alarms: AlarmList) -> None:
        for kind, instrument in self.instruments.items():
            if not instrument.heard and alarms.is_active(AlarmKind.InputFailed, kind.signal):
                # A restart is no evidence that it works again.
                instrument.unheard_s, self._blocks_taken = UNHEARD_S, ESTABLISHED_BLOCKS
            if instrument.broken or instrument.unheard_s < UNHEARD_S:
                continue
            problem = "Reads nothing while the line produces. Check it."
            if instrument.reads:
                problem = (
                    "Has moved further than the screw's speed and pressure allow. Check it. "
                    "If it is right, record a material change."
                )
            alarms.report(now_s, AlarmKind.InputFailed, kind.signal, f"{kind.signal}: {problem}")

    def _start_from(self, taught: Followed) -> None:
        level = math.log(taught.correction.factor)
        trend = RatioTrend(level, (taught.correction.remaining_error + HOURLY_DRIFT) ** 2)
        self._checkpoints.clear()
        self._checkpoints.append(Checkpoint(trend, taught, level))

    def _take(self, kind: InstrumentKind, now_s: float) -> None:
        instrument, checkpoints, corrections = (
            self.instruments[kind],
            self._checkpoints,
            self._corrections,
        )
        known, vote = corrections.of(self._material), instrument.blocks.voted
        if checkpoints and known and known.at_s != checkpoints[-1].taught.correction.at_s:
            # A sample has come between, or was undone.
            self._start_from(replace(checkpoints[-1].taught, correction=known))
        leads = kind is FEEDER or self.leader is not FEEDER
        if leads and checkpoints and self._blocks_taken >= ESTABLISHED_BLOCKS:
            then = checkpoints[0]
            miss = abs(beyond(vote.log_ratio, then.trend.level, then.vote))
            limit = LARGEST_STEP if instrument.believed else LARGEST_STEP / 3
            instrument.believed = miss < limit + _borne_out(then.taught, vote.melt)
            if not instrument.believed:
                if len(checkpoints) > 1:
                    checkpoints.clear()
                    checkpoints.append(
                        then._replace(taught=corrections.follow(self._material, then.taught))
                    )
                return
        instrument.believed, instrument.heard, instrument.unheard_s = True, True, 0.0
        if leads:
            self._correct(kind, now_s)
        elif checkpoints:
            gap = vote.log_ratio - checkpoints[-1].trend.level
            self._gap = followed(self._gap, gap, BLOCK_S, DISAGREEMENT_MEMORY_S)

    def _correct(self, kind: InstrumentKind, now_s: float) -> None:
        blocks = self.instruments[kind].blocks
        log_ratio, melt = blocks.middle
        if self._checkpoints:
            trend, last = replace(self._checkpoints[-1].trend), self._checkpoints[-1].taught
            since_s = now_s - (last.correction.at_s or 0.0)
            if since_s > UNHEARD_S:
                trend = RatioTrend(trend.level, trend.variance + HOURLY_DRIFT**2 * since_s / 3600)
            else:
                trend.advance(since_s / 3600)
            trend.variance += _moved(self._checkpoints[0].taught, melt) ** 2 / len(
                self._checkpoints
            )
            trend.correct(log_ratio, blocks.variance)
        else:
            trend = RatioTrend(log_ratio, blocks.variance)
        # The middle block is one and a half old, and its ratio serves for one more.
        factor = math.exp(trend.level + trend.slope * 2 * BLOCK_S / 3600)
        error = math.hypot(2 * math.sqrt(trend.variance), trend.recent_miss, kind.accuracy)
        correction = Correction("", factor, remaining_error=error, at_s=now_s)
        taught = Followed(correction, melt.kg_h, melt.pressure_bar)
        taught = self._corrections.follow(melt.material, taught)
        self._checkpoints.append(Checkpoint(trend, taught, blocks.voted.log_ratio))
        self._blocks_taken += 1


def _changes(last: Followed, melt: Melt) -> tuple[float, float | None]:
    """The logarithms of the model's flow and of the pressure, over those of the last ratio."""
    flow, then, now = math.log(melt.kg_h / last.kg_h), last.pressure_bar, melt.pressure_bar
    return flow, math.log(now / then) if now and then and min(now, then) > LEAST_BAR else None


def _moved(last: Followed, melt: Melt) -> float:
    """How far the ratio may have moved with the operating point."""
    flow, pressure = _changes(last, melt)
    # What the flow itself does to the pressure is counted with the flow.
    resistance = 0.0 if pressure is None else pressure - melt.n * flow
    return math.hypot(
        PER_FLOW * beyond(flow, -STEADY, STEADY),
        PER_RESISTANCE * beyond(resistance, -STEADY, STEADY),
    )


def _borne_out(last: Followed, melt: Melt) -> float:
    """How far the pressure lets the ratio move. A rise may be more flow, or more resistance."""
    flow, pressure = _changes(last, melt)
    return LARGEST_UNCHECKED_STEP if pressure is None else abs(pressure / melt.n - flow)
