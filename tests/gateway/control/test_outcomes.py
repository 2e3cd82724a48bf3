"""What an action's answer says is held against what the next cycles show."""

import pytest

from extruder_gateway.core.frame import Absence, NoReading
from extruder_gateway.core.values import Health, Source
from testbed.site import produce, tube_line

BROKEN = NoReading(Absence.BAD, "the PLC reports BadSensorFailure")


async def act(rig, action):
    outcome = await rig.action_runner.perform("anna", "tube", action, {"pressure": "p3"})
    await rig.step(10)
    return outcome


@pytest.mark.parametrize(("seconds", "estimated"), [(1, False), (120, True)])
async def test_an_estimate_is_promised_only_where_one_follows(make_rig, seconds, estimated):
    rig = await make_rig(tube_line(untrained=True))
    await produce(rig, seconds)
    outcome = await act(rig, "TakeOutOfService")
    assert ("An estimate takes its place" in outcome.message) is estimated
    assert (rig.value("p3.Source").value == Source.Estimated) is estimated


@pytest.mark.parametrize("action", ["RecordTransducerReplaced", "RecordTransducerRezeroed"])
async def test_work_on_a_transducer_leaves_it_out_of_service_and_says_so(make_rig, action):
    rig = await make_rig()
    await rig.step(5)
    await act(rig, "TakeOutOfService")
    assert "stays out of service" in (await act(rig, action)).message
    assert rig.value("p3.Health").value == Health.CheckFunction


@pytest.mark.parametrize(
    ("before", "said"),
    [([], "still counts as failed"), (["RecordTransducerReplaced"], "no reading")],
)
async def test_a_dead_transducer_is_not_said_to_be_back(make_rig, before, said):
    rig = await make_rig()
    await rig.step(5)
    await rig.step(30, p3=BROKEN)
    for action in ("TakeOutOfService", *before):
        await rig.action_runner.perform("anna", "tube", action, {"pressure": "p3"})
        await rig.step()
    outcome = await act(rig, "ReturnToService")
    assert said in outcome.message
    assert outcome.new != "Normal"
    assert rig.value("p3.Health").value == Health.Failure


async def test_a_transducer_that_never_left_service_is_not_said_to_return(make_rig):
    rig = await make_rig()
    await rig.step(5)
    assert "was not marked" in (await act(rig, "ReturnToService")).message


async def test_a_high_reading_is_not_said_to_be_replaced(make_rig):
    rig = await make_rig()
    await rig.step(5, p3=400.0)
    assert "high reading still counts" in (await act(rig, "TakeOutOfService")).message
    assert rig.value("p3.Best").value == 400
    assert "HighPressure:p3" in rig.value("Alarms").value
