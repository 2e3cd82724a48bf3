"""Which level each pressure is estimated from."""

import math
from collections.abc import Mapping

from extruder_gateway.core.loss import BRIDGED_S
from extruder_gateway.core.pressure.estimate import Moment
from extruder_gateway.core.pressure.estimator.learning import Learning
from extruder_gateway.core.pressure.estimator.levels import KEPT_EVERY_S
from extruder_gateway.core.pressure.estimator.outlook import Case
from extruder_gateway.core.pressure.estimator.state import EstimatorState
from extruder_gateway.core.signals import PressureSignal
from extruder_models.arrays import Flags


class Anchors:
    def __init__(
        self,
        names: list[str],
        signals: Mapping[str, PressureSignal],
        state: EstimatorState,
        learning: Learning,
    ) -> None:
        self._names, self._signals, self._state, self._learning = names, signals, state, learning
        self._renewed_at: Mapping[str, float] = {}

    def follow_faults(self, moment: Moment) -> None:
        """Nothing may rest on what a transducer read between its fault and the verdict."""
        state = self._state
        for name, began_s in moment.fault_began_s.items():
            if state.faults_s.get(name) == began_s:
                continue
            index, unnoticed_s = self._names.index(name), moment.now_s - began_s
            state.levels.go_back(name, index, began_s)
            if unnoticed_s > 2 * BRIDGED_S:
                state.levels.forget_signal(name, index, began_s)
            if unnoticed_s > KEPT_EVERY_S / 3:
                self._learning.take_back(began_s)
        state.faults_s = dict(moment.fault_began_s)

    def renew(self, moment: Moment) -> None:
        """The trusted level lags by one review, and a reading that stands still keeps its own."""
        state, levels = self._state, self._state.levels
        for index, name in enumerate(self._signals):
            if levels.latest and levels.latest.known[index] and name in moment.trusted:
                old = levels.trusted.get(name)
                moved = moment.trusted[name] != self._renewed_at.get(name)
                if moved or old is None or old.taken_s <= state.changed_s:
                    levels.trusted[name] = levels.latest
        self._renewed_at = moment.trusted

    def cases(self, now_s: float, given: Flags) -> tuple[list[Case], dict[int, int]]:
        """The distinct cases, and which of them is each pressure's."""
        cases: list[Case] = []
        rows: dict[int, int] = {}
        for index, signal in enumerate(self._signals.values()):
            if case := self._case(signal, index, now_s, given):
                same = (row for row, other in enumerate(cases) if other.level is case.level)
                rows[index] = next(same, len(cases))
                if rows[index] == len(cases):
                    cases.append(case)
        return cases, rows

    def _case(self, signal: PressureSignal, index: int, now_s: float, given: Flags) -> Case | None:
        state = self._state
        level = state.levels.trusted.get(signal.name)
        if level is None or level.taken_s <= state.faded_s:
            # Only a stop is evidence that a pressure over its limit has fallen.
            over = level and level.vector[index] > (signal.alarm_high or math.inf)
            still_over = level and over and level.taken_s > state.stopped_s
            usual = self._learning.usual
            if usual and usual.known[index] and not still_over:
                # With no other pressure, nothing has watched the line since that was usual.
                alone = given[: len(self._signals)].sum() == given[index]
                return Case(usual, given, math.inf, after_a_stop=bool(alone))
        if level is None:
            return None
        return Case(level, given, now_s - level.taken_s, level.taken_s <= state.changed_s)
