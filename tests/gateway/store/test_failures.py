import sqlite3
import struct
import threading
from contextlib import closing
from dataclasses import replace

import pytest

from extruder_gateway.errors import UserError
from extruder_gateway.store import database, history_writer, store
from extruder_gateway.store.database import Database, Schema
from extruder_gateway.store.entries import StorageError
from testbed.rig import Rig
from testbed.waiting import eventually
from tests.gateway.store.disk import PAGE, full_disk, overwrite


async def recovered(rig, monkeypatch):
    """Steps until a rebuild has been announced and is over."""
    await rig.step()
    await rig.step()
    assert "StorageFailed" in rig.value("Alarms").value
    clock = database.time.monotonic
    monkeypatch.setattr(database, "time", type("Later", (), {"monotonic": lambda: clock() + 60}))

    async def quiet():
        await rig.step()
        return "StorageFailed" not in rig.value("Alarms").value

    await eventually(quiet)


async def test_a_full_disk_is_an_alarm_and_loses_nothing(make_rig):
    rig = await make_rig()
    await rig.step(10)
    with full_disk():
        await rig.step(10)
        await rig.step(10, p3=400.0)
    pressure_alarms = "HighPressure:p3 HighPressureEstimated:head"
    assert rig.value("Alarms").value == f"{pressure_alarms} StorageFailed"
    await rig.step()
    await rig.step()
    assert rig.value("Alarms").value == pressure_alarms
    assert await rig.stored() == list(range(1, 33))
    changes = [(entry.alarm, entry.change) for entry in reversed(await rig.store.alarms())]
    assert changes == [
        ("HighPressure:p3", "raised"),
        ("StorageFailed", "raised"),
        ("HighPressureEstimated:head", "raised"),
        ("StorageFailed", "cleared"),
    ]


async def test_it_starts_on_a_full_disk(make_rig):
    rig = await make_rig()
    await rig.step(5, p3=400.0)
    await rig.close()
    rig = Rig(rig.path.parent)
    try:
        with full_disk():
            await rig.open()
            await rig.step(5)
        assert rig.value("Alarms").value == "HighPressure:p3 StorageFailed"
        await rig.step()
        assert sorted(await rig.stored()) == list(range(1, 12))
    finally:
        await rig.close()


async def test_a_long_failure_keeps_the_newest_cycles_in_bounded_memory(make_rig, monkeypatch):
    monkeypatch.setattr(history_writer, "MOST_WAITING_ROWS", 50)
    monkeypatch.setattr(history_writer, "ROWS_PER_COMMIT", 10)
    rig = await make_rig()
    with full_disk():
        await rig.step(10)
        await rig.step(200)
    assert (rig.store.history.backlog, rig.store.history.dropped) == (60, 150)
    await rig.store.flush()
    assert await rig.stored() == [*range(1, 11), *range(161, 211)]


async def test_a_disk_that_hangs_is_an_alarm_while_the_cycle_goes_on(make_rig, monkeypatch):
    rig, answered = await make_rig(), threading.Event()
    write = rig.store.history.write
    with monkeypatch.context() as patch:
        patch.setattr(store, "PATIENCE_S", 0.1)
        patch.setattr(rig.store.history, "write", lambda: answered.wait() and write())

        async def alarmed():
            await rig.line_runner.step(rig.clock_s, rig.time)
            return rig.value("Alarms").value == "StorageFailed"

        async with rig.running():
            try:
                await eventually(alarmed)
            finally:
                answered.set()
    await rig.step()
    assert len(await rig.stored()) == rig.value("Heartbeat").value


async def test_a_damaged_page_costs_only_its_own_rows(make_rig, monkeypatch):
    rig = await make_rig()
    await rig.step(1500, p3=222.25)
    await rig.close()
    path = rig.config.state_dir / "history.db"
    content = path.read_bytes()
    offset = content.index(struct.pack("<2f", 222.25, 150), len(content) // 2) // PAGE * PAGE
    overwrite(path, offset, b"\xff" * PAGE)
    rig = await make_rig()
    with pytest.raises(StorageError, match="damaged"):
        await rig.stored()
    await recovered(rig, monkeypatch)
    kept = await rig.stored()
    assert 0 < max(kept) - len(kept) < 40
    assert {1, 1500, 1501} <= set(kept)


async def test_a_flipped_bit_is_never_given_out_as_a_reading(make_rig):
    rig = await make_rig()
    await rig.step(20, p3=222.25)
    await rig.close()
    path = rig.config.state_dir / "history.db"
    overwrite(path, path.read_bytes().index(struct.pack("<2f", 222.25, 150)) + 2, b"\x01")
    rig = await make_rig()
    assert await rig.stored("p3") == [222.25] * 19


async def test_a_file_cut_short_keeps_what_it_has(make_rig, monkeypatch):
    rig = await make_rig()
    await rig.step(1500)
    await rig.close()
    path = rig.config.state_dir / "history.db"
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    rig = await make_rig()
    await recovered(rig, monkeypatch)
    kept = await rig.stored()
    assert {1, 100, 1501} <= set(kept)


@pytest.mark.parametrize("ruined", ["history.db", "records.db"])
async def test_one_ruined_file_is_set_aside_and_spares_the_other(make_rig, monkeypatch, ruined):
    rig = await make_rig()
    await rig.step(5)
    await rig.action_runner.perform("anna", "tube", "RecordDieChange", {})
    await rig.close()
    path = rig.config.state_dir / ruined
    path.write_bytes(b"not a database" * 1000)
    rig = await make_rig()
    await recovered(rig, monkeypatch)
    await rig.action_runner.perform("anna", "tube", "RecordDieChange", {})
    assert len(await rig.store.audit()) == (2 if ruined == "history.db" else 1)
    assert len(await rig.stored()) == rig.metrics.cycles + (0 if ruined == "history.db" else 5)
    assert path.with_suffix(".damaged").read_bytes().startswith(b"not a database")


async def test_a_deleted_history_is_begun_again(make_rig):
    rig = await make_rig()
    await rig.step(5)
    (rig.config.state_dir / "history.db").unlink()
    await rig.step(2)
    assert await rig.stored() == [6, 7]


async def test_a_database_of_a_newer_release_is_refused_untouched(make_rig):
    rig = await make_rig()
    await rig.close()
    path = rig.config.state_dir / "records.db"
    with closing(sqlite3.connect(path)) as connection:
        assert connection.execute("PRAGMA journal_mode").fetchone() == ("wal",)
        connection.execute("PRAGMA user_version = 99")
    before = path.read_bytes()
    with pytest.raises(UserError, match="newer release"):
        await make_rig()
    assert path.read_bytes() == before


def test_a_migration_keeps_the_rows_and_is_all_or_nothing(tmp_path):
    def use(schema, statement):
        with closing(Database(tmp_path, schema)) as opened, opened.transaction() as connection:
            return connection.execute(statement).fetchall()

    first = Schema("test.db", ("CREATE TABLE t (a)",), ("t",))
    add = "ALTER TABLE t ADD b DEFAULT 2"
    use(first, "INSERT INTO t VALUES (1)")
    with pytest.raises(StorageError):
        use(replace(first, migrations=(*first.migrations, f"{add}; nonsense")), "SELECT 1")
    assert use(first, "SELECT * FROM t") == [(1,)]
    assert use(replace(first, migrations=(*first.migrations, add)), "SELECT * FROM t") == [(1, 2)]
