import shutil
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from extruder_gateway.core.frame import Absence, NoReading
from extruder_gateway.errors import UserError
from extruder_gateway.logs.signals import read_signals, table_signal
from extruder_gateway.logs.table import read_table
from testbed.commands import command, export, rows_of
from testbed.rig import PASSWORD, TUBE_CONFIG, TUBE_READINGS

START = datetime(2026, 5, 4, 23, 59, tzinfo=UTC)


@pytest.fixture
async def rig(make_rig):
    rig = await make_rig(TUBE_CONFIG)
    rig.time = START
    rig.readings["mandrel_turns"] = 4.0
    await rig.step(100, **TUBE_READINGS)
    return rig


async def test_signals_come_under_their_column_in_their_unit_and_only_as_read(rig):
    del rig.readings["mandrel_turns"]
    await rig.step()
    await rig.action_runner.perform("anna", "tube", "SetMandrel", {"turns": 4.27})
    rig.is_simulated = True
    await rig.step(head=NoReading(Absence.BAD, "the PLC reports BadSensorFailure, =twice"))
    first, *_, last = export(rig)
    assert first["time"] == "2026-05-04T23:59:00.000Z"
    assert (first["Speed, actual"], first["melt_temperature"], first["PT101"]) == (
        "60",
        "392",
        "15",
    )
    assert (first["head.Best"], first["head.Source"]) == ("150.00", "Measured")
    assert (first["mandrel_turns"], first["simulated"]) == ("4", "")
    assert (last["PT101"], last["head.Measured"], last["head.Source"]) == ("", "", "Estimated")
    assert (last["mandrel_turns"], last["simulated"]) == ("4.27", "1")
    assert "BadSensorFailure, =twice" in last["head.Reason"]


async def test_training_reads_it_back_with_the_same_config(rig):
    await rig.step(5, head=6553.5)
    export(rig)
    found = read_signals(rig.path.with_name("out.csv"), rig.config.lines["tube"])
    assert found.time_s[0] == START.timestamp()
    assert found.signals["melt_temperature"][:] == pytest.approx(200)
    assert found.signals["head"][:] == pytest.approx([150] * 100 + [6553.5] * 5)
    assert found.suspect["head"][:].tolist() == [False] * 100 + [True] * 5


async def test_replay_of_an_export_finds_what_the_service_found(rig):
    await rig.step(5, head=400.0)
    stored = export(rig)
    out = rig.path.with_name("replayed.csv")
    command("replay", rig.path, rig.path.with_name("out.csv"), "--out", out)
    for name in ("State", "head.Health", "Alarms"):
        assert [row[name] for row in rows_of(out)] == [row[name] for row in stored]


async def test_a_clock_that_stepped_back_shuffles_no_rows(rig):
    rig.time -= timedelta(seconds=30)
    await rig.step(1000, head=160.0)
    rig.time += timedelta(hours=1)
    await rig.step(head=170.0)
    rows = export(rig)
    assert [row["time_shift_s"] for row in rows] == [""] * 100 + ["30.0"] * 1000 + [""]
    found = read_signals(rig.path.with_name("out.csv"), rig.config.lines["tube"])
    assert found.signals["head"][:] == pytest.approx([150] * 100 + [160] * 1000 + [170])
    assert (np.diff(found.time_s[:-1]) == 1).all()


async def test_the_page_streams_the_same_file(rig):
    export(rig)
    chunks = [chunk async for chunk in rig.store.export(rig.config, "tube", None, None)]
    assert b"".join(chunks) == rig.path.with_name("out.csv").read_bytes()


async def test_every_keeps_one_row_in_so_many_as_it_was(rig):
    await rig.step(2400)
    whole = export(rig)
    for seconds in (2, 7, 86_400):
        assert export(rig, "--every", seconds) == whole[::seconds]
    assert export(rig, "--every", 10, "--from", whole[3]["time"]) == whole[3::10]


async def test_from_and_to_are_inclusive(rig):
    rows = export(rig, "--from", "2026-05-05T01:59:10+02:00", "--to", "2026-05-04 23:59:19Z")
    assert [row["Heartbeat"] for row in rows] == [str(n) for n in range(11, 21)]
    day = START.astimezone().date().isoformat()
    assert len(export(rig, "--from", day, "--to", day)) >= 60


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--from", "04/05/2026"], "year first"),
        (["--from", "2026-06-01", "--to", "2026-05-01"], "later than"),
        (["--from", "2030-01-01"], "no history to export in that time"),
        (["--line", "pipe"], "pipe"),
        (["--what", "samples"], "no samples"),
        (["--what", "audit", "--every", "5"], "only history"),
    ],
)
async def test_a_mistake_leaves_an_earlier_export_alone(rig, options, message):
    earlier = export(rig)
    with pytest.raises(UserError, match=message):
        export(rig, *options)
    assert rows_of(rig.path.with_name("out.csv")) == earlier


async def test_it_does_not_overwrite_the_database(rig):
    with pytest.raises(UserError, match="overwrite"):
        command("export", rig.path, "--out", rig.config.state_dir / "history.db")


async def test_samples_export_as_runs_and_text_stays_text(rig):
    await rig.step(300)
    for grams in (500, 505):
        catch = {"grams": grams, "seconds": 60}
        await rig.action_runner.perform("anna", "tube", "EnterTimedCatch", catch, "=1+1")
    await rig.action_runner.perform("anna", "tube", "UndoSample", {})
    [run] = export(rig, "--what", "samples")
    assert (run["material"], run["die"], run["mass_flow"]) == ("PP", "'=20", "30")
    table, tags = read_table(rig.path.with_name("out.csv")), rig.config.lines["tube"].tags
    for name, value in {"screw_speed": 60, "melt_temperature": 200, "head": 150}.items():
        assert table_signal(table, tags[name]) == pytest.approx([value])
    assert [row["note"] for row in export(rig, "--what", "audit")] == ["'=1+1", "'=1+1", ""]


async def test_alarms_export_oldest_first(rig):
    await rig.step(head=400.0)
    await rig.step(100, head=150.0)
    rows = [row for row in export(rig, "--what", "alarms") if row["alarm"] == "HighPressure:head"]
    assert [row["change"] for row in rows] == ["raised", "cleared"]


async def test_a_backup_of_a_running_gateway_restores_everything(rig, make_rig, tmp_path):
    rig.add_account()
    await rig.action_runner.perform("anna", "tube", "TakeOutOfService", {"pressure": "head"})
    command("backup", rig.path, "--out", tmp_path / "copy")
    with pytest.raises(UserError, match="exists"):
        command("backup", rig.path, "--out", tmp_path / "copy")
    await rig.close()
    shutil.rmtree(rig.config.state_dir)
    (tmp_path / "copy").rename(rig.config.state_dir)
    restored = await make_rig(TUBE_CONFIG)
    await restored.step()
    assert await restored.stored() == list(range(1, 102))
    assert len(await restored.store.audit()) == 1
    assert await restored.accounts.verify("anna", PASSWORD)
    assert "out of service" in restored.value("head.Reason").value
