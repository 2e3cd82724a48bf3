"""Transducers that read low and still move, on seeds that no rule was tuned on."""

import pytest

from extruder_gateway.core import actions
from extruder_gateway.core.pressure.sag import FADES_S, FALLEN_S, Sag
from tests.gateway.core.lines import Line
from tests.gateway.core.pressure.layouts import layout

CLOG = {"kind": "screen_clog", "at_s": 600, "size": 9, "ramp_s": 600}
BLOCKAGE = {"kind": "blocked_die", "at_s": 600, "size": 6, "ramp_s": 120}


def overpressure_alarms(line):
    return {name for name in line.alarms if "Pressure" in name and name.endswith(":head")}


def silent_and_over_s(line, seconds):
    over = [
        overpressure_alarms(line) for _ in range(seconds) if line.run().true["head"] > 1.05 * 260
    ]
    return over.count(set()), len(over)


@pytest.mark.parametrize("name", ["one", "two", "five"])
@pytest.mark.parametrize(
    ("kind", "size", "upset"), [("scaled", -0.2, CLOG), ("fill_loss", 0.2, BLOCKAGE)]
)
def test_a_transducer_that_was_low_before_the_gateway_joined_hides_nothing(name, kind, size, upset):
    fault = {"kind": kind, "signal": "head", "at_s": 0, "size": size, "ramp_s": 0}
    line = Line(layout(name, trained=True), seed=77, faults=[fault], events=[upset])
    silent_s, over_s = silent_and_over_s(line, 1200)
    assert (silent_s < 10, over_s > 100) == (True, True)


@pytest.mark.parametrize(
    "upset",
    [
        {"kind": "hopper_bridge", "at_s": 0, "size": 0.95, "duration_s": 100},
        {"kind": "blocked_die", "at_s": 0, "size": 1.6, "ramp_s": 0, "duration_s": 300},
    ],
    ids=lambda upset: upset["kind"],
)
def test_the_end_of_an_upset_at_first_contact_is_no_sag(upset):
    line = Line(layout("five", trained=True), seed=78, events=[upset], warm_s=700)
    assert line.cycle.state.pressures.hidden["head"].sag.share == 0


def test_a_screen_change_recorded_during_its_dip_blames_no_transducer():
    change = {"kind": "screen_change", "at_s": 700, "size": 0.6, "duration_s": 12}
    clog = {"kind": "screen_clog", "at_s": 200, "size": 5, "ramp_s": 400}
    line = Line(layout("five", trained=True), seed=79, events=[clog, change], warm_s=704)
    line.cycle.apply(actions.ScreenChanged())
    seen = set().union(*(line.run().alarms for _ in range(400)))
    assert not any(name.startswith("Transducer") for name in seen)


def fallen(seconds, by=0.2):
    sag = Sag()
    for _ in range(int(seconds)):
        sag.follow(by, 1.0)
    return sag


def test_a_dip_is_no_sag():
    assert fallen(FALLEN_S - 1).highest_bar(100.0, 100.0, 1.0, 1.0) == 0


def test_a_sag_outlasts_the_clog_that_hides_it_and_then_fades():
    sag = fallen(2 * FALLEN_S)
    sag.follow(0.0, 600.0)
    assert sag.highest_bar(100.0, 100.0, 1.0, 1.0) > 125
    sag.follow(0.0, 2 * FADES_S)
    assert sag.highest_bar(100.0, 100.0, 1.0, 1.0) == 0


def test_a_recorded_change_explains_only_a_fall_that_is_still_there():
    present, past = fallen(2 * FALLEN_S), fallen(2 * FALLEN_S)
    past.follow(0.0, 1.0)
    present.line_changed()
    past.line_changed()
    assert (present.share, past.share > 0.2) == (0, True)
