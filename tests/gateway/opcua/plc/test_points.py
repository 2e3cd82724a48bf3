from pathlib import Path

import pytest
from asyncua import ua

from extruder_gateway.core.frame import Absence
from extruder_gateway.opcua.plc.reader import PlcReader
from testbed.plc import config, line

Codes = ua.StatusCodes
HIGH, LOW, CONSTANT = 0x600, 0x500, 0x700


def bound(signal="head", first=10.0):
    point = PlcReader(config(Path(), a=line(1))).sources["a"][0].signals[signal]
    point.bind(ua.NodeId(1, 2), now_s=0)
    point.be_patient(10)
    if first is not None:
        point.accept(first, 0, 0)
    point.approve({})
    return point


@pytest.mark.parametrize(
    ("value", "status", "reaches_the_cycle"),
    [
        (150.0, Codes.GoodClamped, True),
        (150.0, HIGH, True),
        (150.0, Codes.GoodLocalOverride, False),
        (300.0, Codes.GoodLocalOverride, True),
        (150.0, Codes.Uncertain, False),
        (300.0, Codes.Uncertain, True),
        (150.0, Codes.UncertainEngineeringUnitsExceeded, True),
        (200.0, Codes.UncertainSensorNotAccurate | HIGH, True),
        (200.0, Codes.UncertainSensorNotAccurate | LOW, False),
        (200.0, Codes.UncertainSensorNotAccurate | CONSTANT, False),
        (300.0, Codes.UncertainLastUsableValue, False),
        (300.0, Codes.UncertainSubstituteValue, False),
        (300.0, Codes.BadSensorFailure | HIGH, False),
    ],
)
def test_which_statuses_let_a_pressure_through(value, status, reaches_the_cycle):
    point = bound()
    point.accept(value, status, 1)
    assert (point.reading == value) is reaches_the_cycle


@pytest.mark.parametrize(
    ("value", "status"),
    [
        (None, Codes.BadWaitingForInitialData),
        (None, Codes.Bad),
        (None, Codes.BadNotConnected),
        (None, Codes.BadNodeIdUnknown),
        (None, Codes.Good),
        (0.0, Codes.UncertainInitialValue),
    ],
)
def test_a_first_value_is_awaited_but_not_for_ever(value, status):
    point = bound(first=None)
    point.accept(value, status, 9)
    assert point.reading.absence is Absence.WAITING
    point.lose_patience()
    assert point.reading.absence is Absence.BAD
    point.be_patient(30)
    point.accept(None, Codes.Bad, 12)
    assert point.reading.absence is (Absence.BAD if value is None else Absence.WAITING)


@pytest.mark.parametrize(("first", "status"), [(10.0, Codes.Bad), (None, Codes.BadSensorFailure)])
def test_a_tag_that_the_plc_has_looked_at_is_not_awaited(first, status):
    point = bound(first=first)
    point.accept(None, status, 1)
    assert point.reading.absence is Absence.BAD


def test_a_first_value_after_a_bad_status_is_no_sign_of_life():
    point = bound(first=None)
    for second, (value, status) in enumerate([(None, Codes.Bad), (5.0, 0)] * 2):
        point.accept(value, status, second)
    assert point.changed_s < 0


def test_a_value_whose_meaning_changed_is_withheld_until_it_is_checked_again():
    point = bound()
    point.accept(2000.0, 0x4000, 1)
    assert (point.reading.absence, point.take_peak()) == (Absence.WAITING, None)


def test_a_peak_survives_the_loss_of_the_tag():
    point = bound()
    point.accept(400.0, 0, 1)
    point.forget()
    assert [point.take_peak(), point.take_peak()] == [400, None]


def test_reading_a_frozen_high_value_again_makes_no_new_peak():
    point = bound()
    point.accept(400.0, 0, 1)
    point.take_peak()
    point.accept(400.0, 0, 2)
    assert point.take_peak() is None


def test_a_late_report_gives_its_peak_but_not_its_value():
    point = bound()
    point.accept_late(400.0, 0)
    assert (point.reading, point.take_peak()) == (10, 400)


def test_a_nan_that_is_read_again_is_no_sign_of_life():
    point = bound()
    point.accept(float("nan"), 0, 1)
    point.accept(float("nan"), 0, 2)
    assert point.changed_s < 2
