"""Shows every transducer's detectors the same view of a cycle. Training uses it too."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from extruder_gateway.core.drive import Drive
from extruder_gateway.core.frame import NoReading, Reading
from extruder_gateway.core.health import Fault, Trust
from extruder_gateway.core.inputs import FAILED
from extruder_gateway.core.line_state import PRODUCING
from extruder_gateway.core.pressure.detectors.jumps import SHUNT_SPAN
from extruder_gateway.core.pressure.detectors.view import LineView, View
from extruder_gateway.core.pressure.estimate import Comparison, Estimate
from extruder_gateway.core.pressure.load import NO_LOAD, UsualReadings
from extruder_gateway.core.pressure.transducer import Transducer
from extruder_gateway.core.settings import LineSettings
from extruder_gateway.core.signals import MOTOR_CURRENT, SCREW_SPEED
from extruder_gateway.core.values import LineState, Value


@dataclass(slots=True)
class DiagnosisState:
    transducers: dict[str, Transducer] = field(default_factory=dict)
    usual: UsualReadings = field(default_factory=UsualReadings)


class LineDiagnosis:
    line: LineView
    """Of the last step."""

    def __init__(self, settings: LineSettings, state: DiagnosisState, drive: Drive) -> None:
        self._signals, self._state, self._drive = settings.pressures, state, drive
        self._crawl_rpm = PRODUCING * settings.inputs[SCREW_SPEED].high
        model = settings.pressure_model
        self._trained = model.relations.responses if model else {}
        self._unusual = {n: s.low + SHUNT_SPAN * s.span for n, s in self._signals.items()}
        self.load = NO_LOAD
        self.trusted: dict[str, float] = {}
        """The readings, the current's included, that nothing is known or suspected against."""
        self.producing = False

    def line_changed(self) -> None:
        """Another die or material may need far less pressure, which is then learned."""
        self._state.usual.watched_s.clear()

    def step(
        self,
        now_s: float,
        step_s: float,
        readings: Mapping[str, Reading],
        inputs: Mapping[str, Value],
        baselines: Mapping[str, float],
        *,
        out_of_service: Collection[str] = (),
        estimates: Mapping[str, Estimate],
        comparisons: Mapping[str, Comparison],
    ) -> None:
        drive, transducers, signals = self._drive, self._state.transducers, self._signals
        state, speed_rpm = drive.line.state, drive.speed_rpm or 0.0
        running = state is LineState.Running
        self.producing = running and speed_rpm > self._crawl_rpm
        turning = running or state is LineState.Starting
        steps_bar, sound, beats = {}, {}, {}
        for name, transducer in transducers.items():
            steps_bar[name] = transducer.read(readings.get(name), signals[name], loaded=turning)
            # A reading that is only unconfirmed may be one of several that move together.
            if transducer.reading is not None and (
                not transducer.diagnosis.found or _is_sound(transducer)
            ):
                sound[name] = transducer.reading
                if (share := transducer.detectors.beat.share) is not None:
                    beats[name] = share
        current = inputs.get(MOTOR_CURRENT, FAILED).value
        trusted = {MOTOR_CURRENT: current} if isinstance(current, float) else {}
        self.load = self._state.usual.load(baselines, sound | trusted)
        resolution_rpm = drive.inputs[SCREW_SPEED].stillness.resolution or 0.0
        speed_step = resolution_rpm / speed_rpm if speed_rpm > resolution_rpm else 0.0
        self.line = line = LineView(
            now_s,
            step_s,
            state,
            self.producing,
            speed_rpm,
            speed_step,
            self.load,
            sound,
            steps_bar,
            beats,
            signals,
        )
        for name, transducer in transducers.items():
            given, reading = readings.get(name), transducer.reading
            # Losing the whole line says nothing about a transducer.
            if state is LineState.Disconnected and isinstance(given, NoReading):
                given = None
            view = View(
                line,
                signals[name],
                reading,
                transducer.detectors.frozen.stillness.resolution,
                transducer.diagnosis.found,
                estimates.get(name),
                comparisons.get(name),
                self._trained.get(name),
            )
            transducer.judge(view, given, in_service=name not in out_of_service)
            diagnosis = transducer.diagnosis
            if reading is not None and (not diagnosis.found or diagnosis.trust() is Trust.FULL):
                trusted[name] = reading
        self.trusted = trusted
        if self.producing:
            # A shunt that is on at first contact must not become what is usual.
            usual = {n: bar for n, bar in trusted.items() if bar < self._unusual.get(n, math.inf)}
            self._state.usual.learn(baselines, usual, step_s)


def _is_sound(transducer: Transducer) -> bool:
    diagnosis = transducer.diagnosis
    return diagnosis.trust() is Trust.FULL or diagnosis.worst() is Fault.UNCONFIRMED
