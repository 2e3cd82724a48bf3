import pytest
import yaml
from structlog.testing import capture_logs

from extruder_gateway.core.cycle import Cycle
from extruder_gateway.core.values import Health, Kind, Status, Value
from extruder_gateway.service.line_runner import FRESH_START_AFTER_CYCLES, SAVE_EVERY_CYCLES
from testbed.rig import CONFIG, TUBE_CONFIG, TUBE_READINGS


@pytest.fixture
async def rig(make_rig):
    document = yaml.safe_load(TUBE_CONFIG)
    document["lines"]["other"] = yaml.safe_load(CONFIG.replace("ns=2", "ns=3"))["lines"]["tube"]
    rig = await make_rig(yaml.safe_dump(document))
    await rig.step(5, **TUBE_READINGS)
    return rig


def break_cycle(monkeypatch, is_broken):
    step = Cycle.step

    def faulty(cycle, frame):
        if is_broken(cycle):
            raise ZeroDivisionError
        return step(cycle, frame)

    monkeypatch.setattr(Cycle, "step", faulty)


async def test_a_line_whose_cycle_raises_shows_no_value_and_stops_no_other(rig, monkeypatch):
    break_cycle(monkeypatch, lambda cycle: cycle.settings.name == "tube")
    with capture_logs() as logs:
        await rig.step(3, head=151.0)
    line = rig.live_lines.lines["tube"]
    numbers = [o.name for o in line.cycle.outputs if o.kind is Kind.NUMBER]
    assert set(map(rig.value, numbers)) == {Value(None, Status.BadInternalError)}
    assert "CycleFailed" in rig.value("Alarms").value
    assert rig.value("head.Best", "other") == Value(151)
    assert (await rig.stored("head.Best"))[-2:] == [None, None]
    assert [entry["event"] for entry in logs].count("cycle_failed") == 1

    monkeypatch.undo()
    await rig.step()
    assert rig.value("head.Best") == Value(151)
    assert "CycleFailed" not in rig.value("Alarms").value


async def test_an_overpressure_is_raised_and_kept_while_the_cycle_fails(rig, monkeypatch):
    break_cycle(monkeypatch, lambda cycle: cycle.settings.name == "tube")
    await rig.step(head=400.0)
    await rig.step(70, head=150.0)
    assert rig.value("Alarms").value.startswith("HighPressure:head")


async def test_a_cycle_that_keeps_failing_starts_afresh_with_what_people_did(rig, monkeypatch):
    await rig.action_runner.perform("anna", "other", "TakeOutOfService", {"pressure": "p3"})
    spoilt = rig.live_lines.lines["other"].cycle
    break_cycle(monkeypatch, lambda cycle: cycle is spoilt)
    await rig.step(FRESH_START_AFTER_CYCLES + 1)
    assert rig.value("head.Best", "other") == Value(150)
    assert rig.value("p3.Health", "other").value == Health.CheckFunction


async def test_a_state_that_cannot_be_saved_is_an_alarm_and_costs_no_value(rig):
    rig.live_lines.lines["tube"].cycle.state.plc.address = "\udcfc"
    await rig.step(SAVE_EVERY_CYCLES + 1)
    assert "CycleFailed" in rig.value("Alarms").value
    assert rig.value("head.Best") == Value(150)
