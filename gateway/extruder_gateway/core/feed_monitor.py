"""Shows `FeedWatch` the signals that a line has, and raises `FeedLost`."""

import math
from collections.abc import Mapping

from extruder_gateway.core.alarms import AlarmKind, AlarmList
from extruder_gateway.core.drive import Drive
from extruder_gateway.core.feed import FED, FeedReadings, FeedState
from extruder_gateway.core.feed_laser import LaserReading
from extruder_gateway.core.health import Fault
from extruder_gateway.core.line_state import PRODUCING
from extruder_gateway.core.pressure.outputs import PressureOutputs
from extruder_gateway.core.product.laser import NO_PRODUCT_SHARE
from extruder_gateway.core.product.melt import number
from extruder_gateway.core.product.transit import STANDSTILL_SHARE
from extruder_gateway.core.settings import LineSettings
from extruder_gateway.core.signals import (
    FEEDER_THROUGHPUT,
    LEAST_FEED,
    LINE_SPEED,
    MANDREL_TURNS,
    MOTOR_CURRENT,
    OUTER_DIAMETER,
    SCREW_SPEED,
)
from extruder_gateway.core.values import Health, LineState, Value

# Shares of their spans that a loaded screw exceeds, on any line that we know of.
LEAST_CURRENT, LEAST_PRESSURE = 0.25, 0.04
# A hopper that bridges and breaks free again is one alarm.
OFF_DELAY_S = 15.0
# A current that is at odds with the pressures is the very sign of starvation.
STILL_A_CURRENT = (None, Fault.AT_ODDS, Fault.DROPOUTS, Fault.ERRATIC)
NORMAL, OFF_SPEC = Health.Normal, Health.OffSpec
MESSAGE = "The screw turns and has little or nothing to pump. Check the hopper and the feed throat."


def shows_feed(settings: LineSettings) -> bool:
    inputs = settings.inputs
    witnesses = len(settings.pressures) + (OUTER_DIAMETER in inputs)
    return MOTOR_CURRENT in inputs or FEEDER_THROUGHPUT in inputs or witnesses > 1


class FeedMonitor:
    def __init__(self, settings: LineSettings, drive: Drive, alarms: AlarmList) -> None:
        self._inputs, self._drive, self._alarms = settings.inputs, drive, alarms
        self._crawl_rpm = PRODUCING * settings.inputs[SCREW_SPEED].high
        self._job: str | None = None
        drive.feed.expect(*_first_guess(settings))

    def step(
        self,
        now_s: float,
        step_s: float,
        inputs: Mapping[str, Value],
        pressures: Mapping[str, PressureOutputs],
        job: str | None,
    ) -> FeedState:
        drive, watch, state = self._drive, self._drive.feed, self._drive.line.state
        if self._job not in (None, job):
            watch.line_changed()
        self._job = job
        speed_rpm = inputs[SCREW_SPEED].value
        if not isinstance(speed_rpm, float):
            speed_rpm = drive.speed_rpm or 0.0

        feed, running = FED, state is LineState.Running
        if state is LineState.Stopped or speed_rpm <= self._crawl_rpm:
            watch.rest()
        elif state is not LineState.Disconnected:
            feed = watch.step(self._readings(speed_rpm, inputs, pressures), step_s, running=running)
        # A screw that is starting may still be filling.
        if watch.lost and (running or self._alarms.is_active(AlarmKind.FeedLost)):
            self._alarms.report(now_s, AlarmKind.FeedLost, "", MESSAGE, off_delay_s=OFF_DELAY_S)
        return feed

    def _readings(
        self,
        speed_rpm: float,
        inputs: Mapping[str, Value],
        pressures: Mapping[str, PressureOutputs],
    ) -> FeedReadings:
        sound, doubted = {}, {}
        for name, outputs in pressures.items():
            if isinstance(bar := outputs.measured.value, float):
                if outputs.health.value == NORMAL:
                    sound[name] = bar
                elif outputs.health.value == OFF_SPEC:
                    doubted[name] = bar
        current = self._drive.inputs.get(MOTOR_CURRENT)
        if current and current.reading is not None and current.diagnosis.worst() in STILL_A_CURRENT:
            sound[MOTOR_CURRENT] = abs(current.reading)
        reads_nothing = False
        if (feeder := inputs.get(FEEDER_THROUGHPUT)) and isinstance(feeder.value, float):
            reads_nothing = feeder.value <= LEAST_FEED * self._inputs[FEEDER_THROUGHPUT].high
            if not reads_nothing:
                sound[FEEDER_THROUGHPUT] = feeder.value
        return FeedReadings(
            speed_rpm, sound, doubted, reads_nothing, self._laser(speed_rpm, inputs)
        )

    def _laser(self, speed_rpm: float, inputs: Mapping[str, Value]) -> LaserReading | None:
        if (mm := number(inputs, OUTER_DIAMETER)) is None:
            return None
        m_min = 1.0
        if (haul_off := self._inputs.get(LINE_SPEED)) is not None:
            m_min = number(inputs, LINE_SPEED) or 0.0
            m_min = m_min if m_min >= STANDSTILL_SHARE * haul_off.span else 0.0
        seen = mm >= NO_PRODUCT_SHARE * self._inputs[OUTER_DIAMETER].span
        turns = number(inputs, MANDREL_TURNS) or 0.0
        return LaserReading(mm if seen else None, m_min / speed_rpm, turns)


def _first_guess(settings: LineSettings) -> tuple[dict[str, float], float]:
    """What each signal reads under load, and at which speed. The models know better."""
    speed_rpm = settings.inputs[SCREW_SPEED].high / 2
    usual = {name: LEAST_PRESSURE * signal.high for name, signal in settings.pressures.items()}
    if current := settings.inputs.get(MOTOR_CURRENT):
        usual[MOTOR_CURRENT] = LEAST_CURRENT * current.high
    if feeder := settings.inputs.get(FEEDER_THROUGHPUT):
        usual[FEEDER_THROUGHPUT] = LEAST_FEED * feeder.high
    model = settings.product and settings.product.model
    if model and (runs := model.ranges.pressure) and model.pressure in usual:
        speed_rpm = (model.ranges.speed.low + model.ranges.speed.high) / 2
        usual[model.pressure] = math.sqrt(max(runs.low * runs.high, 0.0))
    if settings.pressure_model:
        relations = settings.pressure_model.relations
        speed_rpm = (relations.speed_rpm.low + relations.speed_rpm.high) / 2
        usual.update(zip(relations.responses, relations.baselines(speed_rpm, None), strict=True))
    return usual, max(speed_rpm, PRODUCING * settings.inputs[SCREW_SPEED].span)
