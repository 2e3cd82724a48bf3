from pathlib import Path

import pytest
from asyncua import ua

from extruder_gateway.core.frame import Absence
from extruder_gateway.opcua.plc.reader import PlcReader
from tests.gateway.opcua.plc.plant import config, line

Codes = ua.StatusCodes
HIGH, LOW, CONSTANT = 0x600, 0x500, 0x700


def bound(signal="head"):
    point = PlcReader(config(Path(), a=line(1))).sources["a"][0].signals[signal]
    point.bind(ua.NodeId(1, 2), 10.0, 0, now_s=0, patience_s=10)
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


def test_a_first_value_is_awaited_but_not_for_ever():
    point = bound()
    point.accept(None, Codes.BadWaitingForInitialData, 9)
    assert point.reading.absence is Absence.WAITING
    point.accept(None, Codes.BadWaitingForInitialData, 11)
    assert point.reading.absence is Absence.BAD


def test_a_peak_survives_the_loss_of_the_tag():
    point = bound()
    point.accept(400.0, 0, 1)
    point.unbind(None)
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
