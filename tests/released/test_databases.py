"""Every release's databases open whole. Mend a failure with a migration, never in the files."""

import json
import shutil
from dataclasses import replace
from datetime import datetime

import pytest
import yaml
from structlog.testing import capture_logs

from extruder_gateway.core.values import Health, Status
from extruder_gateway.store.saved_state import STATE_JSON
from testbed.commands import export
from testbed.rig import Rig
from testbed.site import tube_line
from tests.released.database_contents import FILES, FOLDER, contents


@pytest.fixture(params=sorted(FOLDER.iterdir()), ids=lambda folder: folder.name)
def release(request):
    return request.param


@pytest.fixture
def written(release):
    return json.loads((release / "contents.json").read_text())


@pytest.fixture
async def rig(release, written, tmp_path):
    """Not yet open, at the moment when the release stopped."""
    rig = Rig(tmp_path, tube_line())
    for name in FILES:
        shutil.copy(release / name, rig.config.state_dir)
    rig.time = datetime.fromisoformat(written["last"]["time"])
    yield rig
    await rig.close()


def lost(then, now, path=""):
    """The places where `now` differs. It may have gained fields."""
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        then, now = dict(enumerate(then)), dict(enumerate(now))
    if isinstance(then, dict) and isinstance(now, dict):
        return [
            place for key in then for place in lost(then[key], now.get(key, ...), f"{path}/{key}")
        ]
    return [] if then == now else [path]


async def test_the_history_and_the_records_read_as_they_were_written(rig, written):
    await rig.open()
    assert all(written.values())
    assert lost(written, await contents(rig.store)) == []


async def test_the_history_follows_a_line_and_a_pressure_that_are_renamed_later(rig, written):
    await rig.open()
    await rig.step(**written["last"]["readings"] | {"p3": 100.0})
    line = yaml.safe_load(rig.path.read_text())["lines"]["tube"]
    line["pressures"]["feed"] = line["pressures"].pop("p2")
    del line["pressure_model"]
    await rig.reload(lines={"pipe": line})
    rows = export(rig)
    assert len(rows) == written["cycles"] + 2
    assert float(rows[-3]["feed"]) == written["last"]["readings"]["p2"]


async def test_an_old_name_that_no_node_leads_to_is_still_reached(rig, written):
    line = yaml.safe_load(rig.path.read_text())["lines"]["tube"]
    line["pressures"]["feed"] = line["pressures"].pop("p2") | {"column": "p2"}
    line["pressures"]["metering"] = line["pressures"].pop("p1")
    for name in ("tube", "pipe"):
        rig.path.write_text(
            yaml.safe_dump(yaml.safe_load(rig.path.read_text()) | {"lines": {name: line}})
        )
        last = export(rig, "--line", "tube")[-1]
        assert [float(last[n]) for n in ("p1", "p2")] == [
            written["last"]["readings"][n] for n in ("p1", "p2")
        ]
        assert ("feed.Health" in last) == (name == "tube")


async def test_no_lasting_field_of_the_saved_state_is_dropped(rig):
    async with rig.store:
        saved = rig.store.states["tube"]
    then, loaded = json.loads(saved.text), saved.load()
    lasting = {part: then[part] for part in ("clock_s", "heartbeat", "alarms", "product")}
    assert lost(lasting, json.loads(STATE_JSON.dump_json(loaded.state))) == []
    assert (loaded.state.marks.out_of_service, loaded.lost) == (["p1"], [])


async def test_an_entered_mandrel_and_a_latch_that_waits_for_an_operator_come_through(rig):
    async with rig.store:
        saved = rig.store.states["tube"]
    then = json.loads(saved.text)
    then["drive"]["entered_turns"] = 4.1
    then["pressures"]["high_pressure"]["p4"]["needs_operator"] = True
    state = replace(saved, text=json.dumps(then).encode()).load().state
    assert state.marks.entered_turns == 4.1
    assert state.pressures.guard.watches["p4"].latches.needs_operator


async def test_the_line_carries_on_in_the_middle_of_its_faults(rig, written):
    before = written["last"]
    with capture_logs() as logs:
        await rig.open()
    assert [entry["event"] for entry in logs] == ["state_restored"]
    # Readings so sound that only the saved state can know of the faults.
    best = before["values"]["p3.Best"][0]
    await rig.step(**before["readings"] | {"p3": best, "p4": 150.0})
    assert rig.value("p3.Health").value == Health.Failure
    assert rig.value("p3.Best") == (pytest.approx(best, rel=0.05), Status.UncertainSubstituteValue)
    assert rig.value("p1.Health").value == Health.CheckFunction
    alarms = {a.name: a.acknowledged for a in rig.live_lines.lines["tube"].latest.result.alarms}
    assert (alarms["TransducerFailed:p3"], alarms["HighPressure:p4"]) == (True, False)
    assert len(await rig.stored()) == written["cycles"] + 1
    assert rig.store.problem is None
