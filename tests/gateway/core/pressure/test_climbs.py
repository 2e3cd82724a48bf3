"""A climb is never replaced by a lower estimate, whatever gaps and actions fall in it."""

import copy
from functools import cache

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from extruder_gateway.core import actions
from extruder_gateway.core.values import Source
from tests.gateway.core.lines import BAD, OFFLINE, WAITING, Line
from tests.gateway.core.pressure.layouts import LAYOUTS, layout

HIGH, LIMIT, SATURATED = "HighPressure:head", 260.0, 770.0
# An estimate is smoothed, so it may lie this little under a reading that it carries on from.
NOISE = 0.05
# The head's readings just before the climb. A fault among them puts the climb in its probation.
PASTS = {
    "healthy": [],
    "lost": [BAD] * 10,
    "dead": [0.0] * 25,
    "frozen": [155.55] * 45,
    "broken wire": [SATURATED] * 10,
}
ACKNOWLEDGED = actions.AlarmAcknowledged(HIGH)
OUT_OF_SERVICE = actions.TransducerServiceSet("head", in_service=False)
ACTIONS = [
    ACKNOWLEDGED,
    OUT_OF_SERVICE,
    actions.TransducerServiceSet("head", in_service=True),
    actions.TransducerReplaced("head"),
    actions.TransducerRezeroed("head"),
    actions.ScreenChanged(),
    actions.DieChanged(),
    actions.MaterialChanged(),
]
GAPS = st.tuples(
    st.sampled_from(["bad", "waiting", "open loop", "outage", "restart"]),
    st.sampled_from([1, 3, 20]),
)
LOST = {"bad": BAD, "waiting": WAITING, "open loop": -175.0}
CLIMBS = {
    "past": st.sampled_from(list(PASTS)),
    "bar_per_s": st.sampled_from([8, 30, 120]),
    "top": st.sampled_from([240.0, 400.0, 700.0, SATURATED]),
    "others_follow": st.booleans(),
    "interruptions": st.lists(
        st.tuples(st.integers(0, 12), GAPS | st.sampled_from(ACTIONS)), max_size=6
    ),
}


@cache
def _before(name, trained, past):
    line = Line(layout(name, trained))
    for reading in PASTS[past]:
        line.run(head=reading)
    return line.run(3)


class Climb:
    """The head's true pressure rises steadily to its top, and stays there."""

    def __init__(self, before, bar_per_s, top, others_follow):
        self.line = copy.copy(before).restart(downtime_s=1)
        self.line.simulation = copy.deepcopy(before.simulation)
        self.bar_per_s, self.top, self.others_follow = bar_per_s, top, others_follow
        self.start = self.bar = before.true["head"]
        self.last_read, self.seen_by_operator = 0.0, False
        self.in_service, self.reads = True, True

    def run(self, seconds, **lost):
        line, self.reads = self.line, not lost
        for _ in range(seconds):
            self.bar = min(self.bar + self.bar_per_s, self.top)
            rise = (self.bar - self.start) * self.others_follow
            others = dict.fromkeys(("p2", "p3"), lambda bar, rise=rise: bar + 0.7 * rise)
            # A reading that stood exactly still would be a frozen one.
            ripple = 0.01 * (line.simulation.time_s % 7) * (self.bar < 700)
            line.run(**others | {"head": self.bar + ripple} | lost)
            # Out of service, a reading counts only over the limit.
            if self.reads and (self.in_service or self.bar > LIMIT):
                self.last_read, self.seen_by_operator = self.bar, False
            self._check()

    def interrupt(self, what):
        line = self.line
        match what:
            case ("restart", downtime_s):
                line.restart(downtime_s)
            case ("outage", seconds):
                self.run(
                    seconds, **dict.fromkeys([*line.settings.inputs, *LAYOUTS["five"]], OFFLINE)
                )
            case ("read", seconds):
                self.run(seconds)
            case (kind, seconds):
                self.run(seconds, head=LOST[kind])
            case actions.AlarmAcknowledged():
                if any(alarm.name == HIGH for alarm in line.cycle.active_alarms):
                    line.cycle.apply(what)
                # That is the one way to end the alarm of a transducer that is lost.
                self.seen_by_operator |= not self.reads
            case actions.TransducerServiceSet():
                self.in_service = what.in_service
                line.cycle.apply(what)
            case _:
                line.cycle.apply(what)

    def _check(self):
        line, best = self.line, self.line["head.Best"]
        if self.last_read > LIMIT and not self.seen_by_operator:
            assert HIGH in line.alarms
        if best is None:
            assert not self.reads or self.last_read <= LIMIT
        elif self.last_read > 1.25 * self.start and not self.seen_by_operator:
            assert best >= (1 - NOISE) * self.last_read, line["head.Reason"]
        if not self.reads:
            assert line["head.Source"] != Source.Measured


@pytest.mark.parametrize("trained", [False, True], ids=["no model", "model"])
@pytest.mark.parametrize("name", LAYOUTS)
# Shrinking a failure would take minutes.
@settings(max_examples=40, report_multiple_bugs=False, phases=[Phase.generate])
@given(**CLIMBS)
def test_a_climb_is_never_replaced_by_a_lower_estimate(
    name, trained, past, bar_per_s, top, others_follow, interruptions
):
    climb = Climb(_before(name, trained, past), bar_per_s, top, others_follow)
    # A climb that nothing saw begin cannot be told from a broken wire.
    climb.run(2)
    for after_s, what in interruptions:
        climb.run(after_s)
        climb.interrupt(what)
    climb.run(20)


AT_THE_TOP = {
    "open loop": ("healthy", 240.0, [("open loop", 3)]),
    "lost after a restart": ("healthy", 240.0, [("restart", 3), ("bad", 3)]),
    "out of service": ("healthy", 240.0, [OUT_OF_SERVICE]),
    "lost on probation": ("frozen", 240.0, [("bad", 3)]),
    "on probation": ("lost", 240.0, []),
    "lost once replaced": ("healthy", 400.0, [actions.TransducerReplaced("head"), ("bad", 3)]),
    "acknowledged on probation": ("broken wire", SATURATED, [ACKNOWLEDGED]),
    "acknowledged out of service": (
        "healthy",
        SATURATED,
        [OUT_OF_SERVICE, ("read", 2), ACKNOWLEDGED],
    ),
}


@pytest.mark.parametrize(("past", "top", "interruptions"), AT_THE_TOP.values(), ids=AT_THE_TOP)
def test_a_climb_outlasts_what_befalls_it_at_its_top(past, top, interruptions):
    climb = Climb(_before("five", True, past), (top - 150) / 7, top, others_follow=True)
    climb.run(10)
    for what in interruptions:
        climb.interrupt(what)
    climb.run(10)
