import math

import pytest

from extruder_gateway.core.health import Diagnosis, Fault
from extruder_gateway.core.loss import Loss, possible_value, status_without_value, why_no_value
from extruder_gateway.core.signals import Signal
from extruder_gateway.core.values import Health, Source, Status
from tests.gateway.core.lines import BAD, OFFLINE, WAITING, Line

SIGNAL = Signal("head", "bar", 0, 700)


def faults_after_each(readings, step_s=1.0):
    loss, diagnosis, faults = Loss(), Diagnosis(), []
    for cycle, given in enumerate(readings):
        evidence = loss.step(given, possible_value(given, SIGNAL), SIGNAL, step_s)
        diagnosis.weigh(filter(None, [evidence]), cycle * step_s, step_s)
        faults.append(diagnosis.worst())
    return faults


@pytest.mark.parametrize("reading", [math.nan, math.inf, -175.0, 65_530.0, BAD, None])
def test_an_impossible_reading_has_no_value(reading):
    assert possible_value(reading, SIGNAL) is None


@pytest.mark.parametrize("reading", [-10.0, 0, 770.0])
def test_a_reading_a_little_outside_its_range_is_possible(reading):
    assert possible_value(reading, SIGNAL) == reading


@pytest.mark.parametrize(
    ("reading", "status", "words"),
    [
        (None, Status.BadNotConnected, "No transducer"),
        (WAITING, Status.BadWaitingForInitialData, WAITING.reason),
        (OFFLINE, Status.BadNoCommunication, OFFLINE.reason),
        (BAD, Status.BadSensorFailure, BAD.reason),
        (-175.0, Status.BadSensorFailure, "open loop"),
        (65_530.0, Status.BadSensorFailure, "signed number"),
        (5000.0, Status.BadSensorFailure, "scaling"),
    ],
)
def test_each_kind_of_loss_has_its_status_and_its_words(reading, status, words):
    assert status_without_value(reading) is status
    assert words in why_no_value(reading, SIGNAL)


@pytest.mark.parametrize("step_s", [0.1, 1.0, 60.0])
def test_one_lost_sample_is_no_fault_at_any_rate(step_s):
    assert set(faults_after_each([150.0, BAD, 150.0], step_s)) == {None}


def test_one_impossible_sample_has_no_probation():
    assert faults_after_each([150.0, -175.0, 150.0]) == [None, Fault.GLITCH, None]


@pytest.mark.parametrize("lost", [BAD, -175.0])
def test_a_loss_that_lasts_is_a_failure_with_a_probation(lost):
    faults = faults_after_each([lost] * 10 + [150.0] * 65)
    assert (faults[9], faults[65], faults[-1]) == (Fault.IMPOSSIBLE, Fault.IMPOSSIBLE, None)


@pytest.mark.parametrize("absent", [None, WAITING, OFFLINE])
def test_what_the_source_lacks_is_not_the_sensors_fault(absent):
    assert set(faults_after_each([150.0, absent] * 50 + [absent] * 600)) == {None}


def test_losing_a_sample_in_a_hundred_is_no_fault():
    assert set(faults_after_each(([BAD] + [150.0] * 99) * 30)) == {None}


def test_losses_that_repeat_are_one_unbroken_fault_until_they_stop():
    faults = faults_after_each([BAD, 150.0, 150.0] * 100 + [150.0] * 300)
    assert (set(faults[60:300]), faults[-1]) == ({Fault.DROPOUTS}, None)


def test_the_cycle_bridges_a_lost_sample_with_no_alarm_and_no_probation():
    line = Line().run(head=BAD)
    assert (line["head.Source"], line["head.Health"]) == (Source.Estimated, Health.Normal)
    assert (line.alarms, line.error("head") < 0.03) == (set(), True)
    assert (line.run()["head.Source"], line.alarms) == (Source.Measured, set())


def test_a_loose_wire_is_one_alarm_through_the_cycle():
    line, raised = Line(), set()
    for reading in [BAD, float, float] * 100:
        raised |= {(alarm.name, alarm.raised_s) for alarm in line.run(p2=reading).result.alarms}
    assert [name for name, _ in raised] == ["TransducerSuspect:p2"]
