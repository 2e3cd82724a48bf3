import json
import sqlite3
from contextlib import closing
from datetime import timedelta

import pytest
from structlog.testing import capture_logs

from extruder_gateway.core.frame import Absence, NoReading
from extruder_gateway.core.values import Health
from extruder_gateway.service.line_runner import SAVE_EVERY_CYCLES
from extruder_gateway.store.saved_state import UNKNOWN_DOWNTIME_S, SavedState
from testbed.rig import CONFIG

BAD = NoReading(Absence.BAD, "the PLC reports BadSensorFailure")


def saved_state(rig, change=None):
    with closing(sqlite3.connect(rig.config.state_dir / "records.db")) as connection, connection:
        [[text]] = connection.execute("SELECT state FROM states")
        if change:
            connection.execute("UPDATE states SET state = ?", [change(text)])
    return json.loads(text)


async def test_each_change_is_logged_once(make_rig):
    rig = await make_rig()
    with capture_logs() as logs:
        await rig.step(50)
        await rig.step(50, p3=BAD)
    events = [(e["event"], e.get("state") or e.get("health") or e["alarm"]) for e in logs]
    assert len(events) == len(set(events))
    assert {
        ("line_state_changed", "Running"),
        ("health_changed", "Failure"),
        ("alarm_raised", "TransducerFailed:p3"),
    } <= set(events)


async def test_state_is_saved_every_few_cycles_and_at_once_on_an_alarm(make_rig):
    rig = await make_rig()
    await rig.step(50)
    assert saved_state(rig)["heartbeat"] > 50 - SAVE_EVERY_CYCLES
    for name in ("p3", "head"):
        await rig.step(**{name: 400.0})
        assert f"HighPressure:{name}" in saved_state(rig)["alarms"]["active"]


async def test_a_restart_keeps_an_alarm_and_does_not_record_it_again(make_rig):
    rig = await make_rig()
    await rig.step(5, p3=400.0)
    await rig.action_runner.perform("anna", "tube", "Acknowledge", {"alarm": "HighPressure:p3"})
    await rig.step()
    await rig.close()
    rig = await make_rig()
    await rig.step(p3=400.0)
    assert rig.live_lines.lines["tube"].latest.result.alarms[0].acknowledged
    assert [entry.change for entry in await rig.store.alarms()] == ["acknowledged", "raised"]


async def test_downtime_counts_and_a_clock_that_went_back_counts_as_long(make_rig):
    rig = await make_rig()
    saved = SavedState(rig.time, b"")
    assert saved.downtime_s(rig.time + timedelta(minutes=2)) == 120
    assert saved.downtime_s(rig.time - timedelta(days=1)) == UNKNOWN_DOWNTIME_S
    rig.time -= timedelta(minutes=10)
    await rig.step()
    await rig.close()
    rig = await make_rig()
    await rig.step()
    assert 599 <= rig.live_lines.lines["tube"].latest.result.time_s < 700


@pytest.mark.parametrize("text", [b"", b"{", b"[]", b"\xff\xfe", "text"])
async def test_state_that_cannot_be_loaded_does_not_stop_the_line(make_rig, text):
    rig = await make_rig()
    await rig.step(5)
    await rig.close()
    saved_state(rig, lambda _: text)
    rig = await make_rig()
    await rig.step()
    assert (rig.value("Heartbeat").value, rig.value("p3.Best").value) == (1, 200)


async def test_one_unfit_part_of_the_state_spares_the_rest(make_rig):
    rig = await make_rig()
    await rig.action_runner.perform("anna", "tube", "TakeOutOfService", {"pressure": "p3"})
    await rig.close()
    saved_state(rig, lambda text: json.dumps(json.loads(text) | {"product": 7}).encode())
    rig = await make_rig()
    await rig.step()
    assert rig.value("p3.Health").value == Health.CheckFunction


async def test_a_reload_keeps_the_state_of_a_changed_line_and_the_cycle_of_another(make_rig):
    rig = await make_rig()
    await rig.step(5, p3=400.0)
    cycle = rig.live_lines.lines["tube"].cycle
    await rig.reload(history={"days": 1})
    assert rig.live_lines.lines["tube"].cycle is cycle
    rig.readings["p3"] = 200.0
    await rig.reload(CONFIG.replace("[0, 80]", "[0, 90]"))
    assert rig.live_lines.lines["tube"].settings.inputs["motor_current"].high == 90
    assert (rig.value("Heartbeat").value, rig.value("Alarms").value) == (7, "HighPressure:p3")
