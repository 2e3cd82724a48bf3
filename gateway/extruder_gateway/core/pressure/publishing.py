"""Turns what is known of each pressure into its outputs, and the alarms about instruments."""

from collections.abc import Mapping

from extruder_gateway.core.alarms import AlarmKind, AlarmList
from extruder_gateway.core.frame import Reading
from extruder_gateway.core.health import Fault
from extruder_gateway.core.inputs import FAILED
from extruder_gateway.core.loss import status_without_value, why_no_value
from extruder_gateway.core.pressure.best import best, measured
from extruder_gateway.core.pressure.detectors.range import CONFIRM_S
from extruder_gateway.core.pressure.downhill import in_order
from extruder_gateway.core.pressure.estimate import Estimate
from extruder_gateway.core.pressure.low import LowPressures
from extruder_gateway.core.pressure.monitor import PressureMonitor
from extruder_gateway.core.pressure.outputs import PressureOutputs
from extruder_gateway.core.pressure.state import PressureState
from extruder_gateway.core.settings import LineSettings
from extruder_gateway.core.signals import PressureSignal
from extruder_gateway.core.values import Health, LineState, Source, Status, Value

SCREEN_DELAY_S, RANGE_DELAY_S, OFF_DELAY_S = 30.0, 30.0, 30.0
# Wild numbers come and go, as those of a zero that wraps do, and are one alarm.
GLITCH_STANDS_S = 600.0
MEASURED, NORMAL, NO_REASON = Value(Source.Measured.value), Value(Health.Normal.value), Value("")
CLOGGING = AlarmKind.ScreenClogging
NO_MODEL = Value(None, Status.BadConfigurationError)
NOT_YET = Value(None, Status.BadWaitingForInitialData)
NOT_RUNNING = {
    LineState.Stopped: Value(None, Status.BadInvalidState),
    LineState.Starting: Value(None, Status.BadInvalidState),
    LineState.Disconnected: Value(None, Status.BadNoCommunication),
}


class PressurePublisher:
    def __init__(
        self,
        settings: LineSettings,
        state: PressureState,
        monitor: PressureMonitor,
        alarms: AlarmList,
    ) -> None:
        self._signals, self._state, self._alarms = settings.pressures, state, alarms
        self._monitor, self._transducers = monitor, state.diagnosis.transducers
        self._low = LowPressures(settings.pressures, alarms)
        model = settings.pressure_model
        self._modelled = model.relations.responses.keys() if model else set[str]()
        self.best: dict[str, tuple[Value, float]] = {}
        """Each pressure's `Best`, and the half-width of its interval."""

    def publish(
        self, now_s: float, line_state: LineState, readings: Mapping[str, Reading]
    ) -> dict[str, PressureOutputs]:
        monitor, scores = self._monitor, self._state.estimator.scores
        trained = Status.Good if monitor.in_training_range else Status.Uncertain
        absent = NOT_RUNNING.get(line_state)
        outputs = {}
        for name, signal in self._signals.items():
            transducer, score = self._transducers[name], scores.get(name)
            estimate, network = monitor.estimator.estimates.get(name), monitor.networks.get(name)
            if transducer.reading is not None and not transducer.diagnosis.found:
                own = shown = Value(transducer.reading)
                source, health, reason, self.best[name] = MEASURED, NORMAL, NO_REASON, (own, 0.0)
            else:
                estimate = estimate and in_order(estimate, monitor.floor_bar(signal))
                own, shown, source, health, reason = self._decide(
                    now_s, signal, line_state, readings.get(name), estimate
                )
            if name in self._modelled:
                status, no_network = trained, absent or FAILED
            else:
                status, no_network = Status.Good if score else Status.Uncertain, NO_MODEL
            outputs[name] = PressureOutputs(
                measured=own,
                network=no_network if network is None else Value(network, trained),
                estimated=Value(estimate.bar, status) if estimate else absent or NOT_YET,
                uncertainty=Value(estimate.half_width_bar, status)
                if estimate
                else absent or NOT_YET,
                rehearsed_error=Value(score.error_bar) if score else NOT_YET,
                best=shown,
                source=source,
                health=health,
                reason=reason,
            )
        self._low.report(monitor.diagnosis.line, outputs, self._transducers)
        # Losing the PLC cleans no screen.
        if self._state.screen.clogging and (
            line_state is LineState.Running
            or (line_state is LineState.Disconnected and self._alarms.is_active(CLOGGING))
        ):
            self._report_screen(now_s)
        return outputs

    def _decide(
        self,
        now_s: float,
        signal: PressureSignal,
        line_state: LineState,
        reading: Reading | None,
        estimate: Estimate | None,
    ) -> tuple[Value, Value, Value, Value, Value]:
        """For a pressure with no healthy reading: Measured, Best, Source, Health and Reason."""
        name, transducer = signal.name, self._transducers[signal.name]
        health, reason = transducer.diagnosis.verdict()
        own = measured(transducer, signal, status_without_value(reading))
        if line_state is LineState.Disconnected and transducer.reading is None:
            shown, source = own, Source.Unavailable
        else:
            shown, source = best(transducer, signal, own, estimate)
        sure = estimate is None or shown.status is Status.Good
        self.best[name] = shown, 0.0 if sure or estimate is None else _doubt(shown, estimate)
        if health is not Health.Normal:
            # A loop under its range signals a fault, where one wild number may be only that.
            signalled = isinstance(reading, float) and reading < signal.low
            self._report_health(now_s, name, health, reason, signalled=signalled)
        extrapolates = name in self._modelled and not self._monitor.in_training_range
        if shown.status is Status.UncertainSubstituteValue and extrapolates:
            self._report_extrapolation(now_s)
        if not reason and transducer.reading is None:
            reason = why_no_value(reading, signal)
        return own, shown, Value(source.value), Value(health.value), Value(reason)

    def _report_health(
        self, now_s: float, name: str, health: Health, reason: str, *, signalled: bool
    ) -> None:
        transducer, alarms = self._transducers[name], self._alarms
        fault, message = transducer.diagnosis.worst(), f"{name}: {reason}"
        failed, suspect = AlarmKind.TransducerFailed, AlarmKind.TransducerSuspect
        # An instrument that keeps failing is one alarm, which stands between its failures.
        erratic = Fault.ERRATIC in transducer.diagnosis.found
        one_sample = fault is Fault.GLITCH and not (transducer.loss.lost_s or erratic or signalled)
        if health is Health.CheckFunction or one_sample:
            return
        if health is Health.Failure or (erratic and alarms.is_active(failed, name)):
            alarms.report(
                now_s, failed, name, message, off_delay_s=GLITCH_STANDS_S * (fault is Fault.GLITCH)
            )
            return
        # Off its scale it may yet be found broken, and gets one alarm; or it may hover there.
        off_scale = fault is Fault.OFF_SCALE
        undecided = transducer.detectors.range.contradicted_s is not None
        alarms.report(
            now_s,
            suspect,
            name,
            message,
            on_delay_s=2 * CONFIRM_S * (off_scale and undecided),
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
        self._alarms.report(now_s, CLOGGING, "", screen.message or "", on_delay_s=SCREEN_DELAY_S)


def _doubt(shown: Value, estimate: Estimate) -> float:
    """A doubted reading may be out by as much as it differs from the estimate."""
    gap = abs(shown.value - estimate.bar) if isinstance(shown.value, float) else 0.0
    return gap + estimate.half_width_bar
