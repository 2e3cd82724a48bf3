"""What holds for any readings at all."""

import math
from contextlib import suppress

from hypothesis import given, settings
from hypothesis import strategies as st

from extruder_gateway.core import actions
from extruder_gateway.core.alarms import alarm_name
from extruder_gateway.core.cycle import Cycle
from extruder_gateway.core.frame import Frame
from extruder_gateway.core.values import Kind, Source, Status
from tests.gateway.core.lines import (
    BAD,
    OFFLINE,
    PRESSURES,
    SAVED,
    UNWIRED,
    WAITING,
    demo_settings,
    pressure_settings,
)

STEADY = {
    "screw_speed": 80.0,
    "motor_current": 32.0,
    "mandrel_turns": 4.27,
    "melt_temperature": 225.0,
    "outer_diameter": 16.0,
    "line_speed": 9.6,
    **dict(zip(PRESSURES, (51.0, 125.0, 155.0, 155.0, 115.0), strict=True)),
}
TYPES = {Kind.NUMBER: float, Kind.COUNT: int, Kind.CHOICE: int, Kind.FLAG: bool, Kind.TEXT: str}

readings = st.one_of(
    st.sampled_from([BAD, OFFLINE, WAITING, UNWIRED, 0.0, 1e-9, 300.0, 770.0, 65535.0]),
    st.floats(-20, 900),
    st.floats(),
)
pressures = st.sampled_from(PRESSURES)
interventions = st.one_of(
    st.none(),
    st.sampled_from([actions.ScreenChanged(), actions.DieChanged(), actions.MaterialChanged()]),
    st.builds(actions.TransducerReplaced, pressures),
    st.builds(actions.TransducerRezeroed, pressures),
    st.builds(actions.TransducerServiceSet, pressures, st.booleans()),
    st.builds(actions.MandrelSet, st.floats()),
    st.just("restart"),
)
# Each spell lasts long enough for delays to run out.
spells = st.lists(
    st.tuples(
        st.dictionaries(st.sampled_from(list(STEADY)), readings, max_size=4),
        st.integers(1, 25),
        st.sampled_from([0.0, 0.1, 1.0, 1.0, 5.0, 5.0, 60.0, 1e6]),
        interventions,
    ),
    max_size=8,
)
lines = st.sampled_from([demo_settings, lambda: pressure_settings(pressure_model=None)])


def play(line, spells):
    cycle, time_s = Cycle(line), 0.0
    for changes, count, step_s, intervention in spells:
        if intervention == "restart":
            cycle = Cycle(line, SAVED.validate_json(SAVED.dump_json(cycle.state)), step_s)
        elif intervention is not None:
            with suppress(actions.RefusedError):
                cycle.apply(intervention)
        for _ in range(count):
            time_s += step_s
            frame = {n: x for n, x in (STEADY | changes).items() if x is not UNWIRED}
            result = cycle.step(Frame(time_s, frame))
            names = (output.name for output in cycle.outputs)
            yield cycle, time_s, frame, dict(zip(names, result.values, strict=True)), result.alarms


@settings(max_examples=150)
@given(lines, spells)
def test_every_output_is_well_formed_and_every_alarm_declared(line, spells):
    for cycle, _, _, values, alarms in play(line(), spells):
        for output in cycle.outputs:
            value, status = values[output.name]
            assert (value is None) == status.is_bad, output.name
            assert value is None or type(value) is TYPES[output.kind], output.name
            assert not isinstance(value, float) or math.isfinite(value), output.name
        assert {a.name for a in alarms} <= {alarm_name(*a) for a in cycle.possible_alarms}


@settings(max_examples=150)
@given(lines, spells)
def test_only_this_cycles_reading_is_ever_marked_as_measured_or_good(line, spells):
    for _, _, frame, values, _ in play(line(), spells):
        for name in PRESSURES:
            best, source = values[f"{name}.Best"], values[f"{name}.Source"].value
            if source == Source.Measured:
                assert best.value == frame[name]
            else:
                assert best.status is not Status.Good
            assert (source == Source.Unavailable) == (best.value is None)


@settings(max_examples=150)
@given(lines, spells)
def test_only_a_minute_of_real_readings_clears_high_pressure(line, spells):
    raised, below_since_s = False, None
    for _, time_s, frame, values, _ in play(line(), [({"head": 300.0}, 1, 1.0, None), *spells]):
        reading = frame.get("head")
        is_number = isinstance(reading, float)
        active = "HighPressure:head" in values["Alarms"].value.split()
        if is_number and -35 <= reading <= 260:
            below_since_s = time_s if below_since_s is None else below_since_s
        else:
            below_since_s = None
        if is_number and 260 < reading < 700:
            assert active
        if raised and not active:
            assert below_since_s is not None
            assert time_s - below_since_s >= 59.99
        raised = active
