"""Turns what is known of each pressure into its outputs and alarms."""

from collections.abc import Mapping

from extruder_gateway.core.alarms import AlarmKind, AlarmList
from extruder_gateway.core.faults import Fault, status_without_value
from extruder_gateway.core.frame import NoReading, Reading
from extruder_gateway.core.pressure.best import best, measured
from extruder_gateway.core.pressure.estimator import Estimate
from extruder_gateway.core.pressure.networks import Networks
from extruder_gateway.core.pressure.outputs import PressureOutputs
from extruder_gateway.core.pressure.overpressure import report_unseen
from extruder_gateway.core.pressure.state import PressureState
from extruder_gateway.core.settings import LineSettings
from extruder_gateway.core.signals import PressureSignal, after_screen
from extruder_gateway.core.values import Health, LineState, Source, Status, Value
from extruder_models.upsets import followers

SUSPECT_DELAY_S, SCREEN_DELAY_S, RANGE_DELAY_S = 5.0, 30.0, 30.0
OFF_DELAY_S = 30.0
BELIEVED = (Value(Source.Measured.value), Value(Health.Normal.value), Value(""))
NO_MODEL = Value(None, Status.BadConfigurationError)
NO_ESTIMATE = {
    LineState.Stopped: Value(None, Status.BadInvalidState),
    LineState.Starting: Value(None, Status.BadInvalidState),
    LineState.Running: Value(None, Status.BadSensorFailure),
    LineState.Disconnected: Value(None, Status.BadNoCommunication),
}


class PressurePublisher:
    def __init__(self, settings: LineSettings, state: PressureState, alarms: AlarmList) -> None:
        self._signals, self._state, self._alarms = settings.pressures, state, alarms
        model = settings.pressure_model
        self._networks = Networks(model, settings.inputs) if model else None
        self._followers = followers(model.relations, after_screen(self._signals)) if model else {}
        self.best: dict[str, tuple[Value, float]] = {}
        """Each pressure's `Best`, and the half-width of its interval."""
        self.in_training_range = False
        for name, latch in state.high_pressure.items():
            # The alarm is the latch, even where the state beside it has started afresh.
            if latch.highest_bar is None and alarms.is_active(AlarmKind.HighPressure, name):
                latch.highest_bar = self._signals[name].alarm_high

    def publish(
        self,
        now_s: float,
        step_s: float,
        line_state: LineState,
        readings: Mapping[str, Reading],
        inputs: Mapping[str, Value],
        estimates: Mapping[str, Estimate],
        *,
        near_trained: bool,
    ) -> dict[str, PressureOutputs]:
        networks: dict[str, float] = {}
        self.in_training_range = False
        if self._networks is not None and line_state is LineState.Running:
            networks, inside = self._networks.predict(inputs)
            self.in_training_range = near_trained and (inside or not networks)
        status = Status.Good if self.in_training_range else Status.Uncertain
        transducers = self._state.transducers
        healthy = {
            n for n, t in transducers.items() if t.reading is not None and not t.findings.found
        }

        outputs = {}
        for name, signal in self._signals.items():
            estimate, network = estimates.get(name), networks.get(name)
            if name in healthy:
                own = shown = Value(transducers[name].reading)
                verdict, self.best[name] = BELIEVED, (own, 0.0)
            else:
                own, shown, verdict = self._decide(
                    now_s, signal, line_state, readings.get(name), estimate
                )
            if estimate:
                estimated = Value(estimate.bar, status)
                uncertainty = Value(estimate.half_width_bar, status)
            else:
                estimated = uncertainty = self._no_estimate(name, line_state)
            source, health, reason = verdict
            outputs[name] = PressureOutputs(
                measured=own,
                network=self._no_estimate(name, line_state)
                if network is None
                else Value(network, status),
                estimated=estimated,
                uncertainty=uncertainty,
                best=shown,
                source=source,
                health=health,
                reason=reason,
            )
            if signal.alarm_high is not None:
                latch = self._state.high_pressure[name]
                latch.update(transducers[name], signal, self._alarms, now_s, step_s)
                its_followers = self._followers.get(name, ())
                report_unseen(
                    signal,
                    estimate,
                    line_state,
                    self._alarms,
                    now_s,
                    healthy=name in healthy,
                    followed=not healthy.isdisjoint(its_followers),
                    unseen_bar=self._state.unseen_bar.get(name, 0.0) if its_followers else 0.0,
                )
        if self._state.screen.clogging and line_state is LineState.Running:
            self._report_screen(now_s)
        return outputs

    def _decide(
        self,
        now_s: float,
        signal: PressureSignal,
        line_state: LineState,
        reading: Reading | None,
        estimate: Estimate | None,
    ) -> tuple[Value, Value, tuple[Value, Value, Value]]:
        """For a pressure with no healthy reading: Measured; Best; Source, Health and Reason."""
        name, transducer = signal.name, self._state.transducers[signal.name]
        health, reason = transducer.findings.verdict()
        own = measured(transducer, signal, status_without_value(reading))
        if line_state is LineState.Disconnected and transducer.reading is None:
            shown, source = own, Source.Unavailable
        else:
            shown, source = best(transducer, signal, own, estimate)
        self.best[name] = shown, 0.0 if estimate is None else _doubt(shown, estimate)
        if health is not Health.Normal:
            self._report_health(now_s, name, health, reason)
        if shown.status is Status.UncertainSubstituteValue and not self.in_training_range:
            self._report_extrapolation(now_s)
        words = reason or _why_absent(reading)
        return own, shown, (Value(source.value), Value(health.value), Value(words))

    def _no_estimate(self, name: str, line_state: LineState) -> Value:
        return NO_ESTIMATE[line_state] if name in self._followers else NO_MODEL

    def _report_health(self, now_s: float, name: str, health: Health, reason: str) -> None:
        message = f"{name}: {reason}"
        if health is Health.Failure:
            self._alarms.report(now_s, AlarmKind.TransducerFailed, name, message)
        elif health is Health.OffSpec:
            transducer = self._state.transducers[name]
            # Off its scale it may yet be found broken, and gets one alarm; or it may hover there.
            off_scale = Fault.OFF_SCALE in transducer.findings.found
            self._alarms.report(
                now_s,
                AlarmKind.TransducerSuspect,
                name,
                message,
                on_delay_s=2 * SUSPECT_DELAY_S * (off_scale and transducer.pinned_s is not None),
                off_delay_s=OFF_DELAY_S * (off_scale and transducer.reading is not None),
            )

    def _report_extrapolation(self, now_s: float) -> None:
        self._alarms.report(
            now_s,
            AlarmKind.OutsideTrainingRange,
            "",
            "An estimate is standing in outside the range that the model was trained on.",
            on_delay_s=RANGE_DELAY_S,
            off_delay_s=OFF_DELAY_S,
        )

    def _report_screen(self, now_s: float) -> None:
        screen = self._state.screen
        if screen.message is None:
            filled = {
                name: shown.value / signal.alarm_high
                for name, signal in self._signals.items()
                if signal.alarm_high and not signal.after_screen
                if isinstance((shown := self.best[name][0]).value, float) and shown.value > 0
            }
            nearest = max(filled.items(), key=lambda item: item[1], default=None)
            screen.describe(nearest)
        self._alarms.report(
            now_s,
            AlarmKind.ScreenClogging,
            "",
            screen.message or "",
            on_delay_s=SCREEN_DELAY_S,
            off_delay_s=OFF_DELAY_S,
        )


def _doubt(shown: Value, estimate: Estimate) -> float:
    """A doubted reading may be out by as much as it differs from the estimate."""
    gap = abs(shown.value - estimate.bar) if isinstance(shown.value, float) else 0.0
    return gap + estimate.half_width_bar


def _why_absent(reading: Reading | None) -> str:
    if isinstance(reading, NoReading):
        return f"No reading: {reading.reason}."
    return "No transducer is wired."
