"""Damaged, missing and outdated saved state."""

import json
import shutil
import sqlite3
from contextlib import closing
from copy import deepcopy
from dataclasses import fields
from datetime import UTC, datetime

import pytest

from extruder_gateway.core.cycle import Cycle
from extruder_gateway.core.state import LASTING_PARTS, PRIVATE_PARTS, CycleState
from extruder_gateway.core.values import Health
from extruder_gateway.store.saved_state import SavedState
from testbed.rig import CONFIG, TUBE_CONFIG, TUBE_READINGS
from tests.gateway.service.test_handover import acknowledge, alarms, latched
from tests.gateway.service.test_line_runner import saved_state

HIGH, LOST = "HighPressure:head", "StateLost"
ENTRY = ("alarms", "active", HIGH)
WRONG = (None, "x", [[]], {"x": []}, float("nan"))
GONE = object()


@pytest.fixture
async def stopped(make_rig):
    """With a latch, a mark, a shelf, a correction and totals."""
    rig = await make_rig(TUBE_CONFIG)
    await rig.step(120, **TUBE_READINGS)
    await rig.action_runner.perform(
        "anna", "tube", "EnterTimedCatch", {"grams": 300, "seconds": 30}
    )
    await rig.step(2, head=400.0)
    await rig.action_runner.perform("anna", "tube", "TakeOutOfService", {"pressure": "head"})
    await rig.action_runner.perform(
        "anna", "tube", "Shelve", {"alarm": "StorageFailed", "minutes": 30}
    )
    await rig.step(head=150.0)
    await rig.close()
    return rig


def places(node, place=()):
    children = node.items() if isinstance(node, dict) else enumerate(node)
    for key, child in children:
        yield (*place, key)
        if isinstance(child, dict | list):
            yield from places(child, (*place, key))


def damaged(document, place, value):
    node = document = deepcopy(document)
    for key in place[:-1]:
        node = node[key]
    if value is GONE:
        del node[place[-1]]
    else:
        node[place[-1]] = value
    return json.dumps(document).encode()


def load(text):
    return SavedState(datetime.now(UTC), text).load()


async def restart(make_rig, rig, text=TUBE_CONFIG):
    new = await make_rig(text)
    new.readings = rig.readings
    await new.step()
    return new


def test_every_part_of_the_state_is_either_lasting_or_private():
    assert sorted([*LASTING_PARTS, *PRIVATE_PARTS]) == sorted(f.name for f in fields(CycleState))


async def test_one_unreadable_field_takes_nothing_beside_it_and_lasting_losses_are_known(stopped):
    document = saved_state(stopped)
    whole = load(json.dumps(document).encode())
    assert whole.lost == []
    facts = {
        ("product", "total_kg"): lambda state: state.product.total_kg,
        ("product", "total_m"): lambda state: state.product.total_m,
        ("product", "calibration", "corrections", "PP", "factor"): lambda state: [
            correction.factor for correction in state.product.calibration.corrections.values()
        ],
        ("alarms", "active"): lambda state: HIGH in state.alarms.active,
    }
    assert all(fact(whole.state) for fact in facts.values())
    for place in places(document):
        for value in WRONG:
            loaded = load(damaged(document, place, value))
            for home, fact in facts.items():
                if fact(loaded.state) != fact(whole.state):
                    assert home[: len(place)] == place, (place, value)
                    assert loaded.lost_for_good, (place, value)
            if place[0] in PRIVATE_PARTS:
                assert not loaded.lost_for_good, (place, value)


@pytest.mark.parametrize(
    ("place", "value"),
    [
        (("alarms",), 7),
        (("alarms",), GONE),
        (("alarms", "active"), GONE),
        (ENTRY, None),
        ((*ENTRY, "kind"), "HighPressurf"),
        ((*ENTRY, "message"), GONE),
        ((*ENTRY, "raised_s"), "x"),
        (("clock_s",), 1e300),
        (("product", "total_kg"), float("inf")),
        (("product", "calibration", "corrections", "PP", "factor"), None),
    ],
)
async def test_a_lasting_loss_is_told_and_spares_the_latch_and_the_mark(
    make_rig, stopped, place, value
):
    saved_state(stopped, lambda text: damaged(json.loads(text), place, value))
    rig = await restart(make_rig, stopped)
    assert {HIGH, LOST} <= set(alarms(rig))
    assert rig.value("head.Health").value == Health.CheckFunction
    assert rig.value("tube.TotalLength").value > 10


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace(b'"HighPressure:head":{', b'"HighPr\xffssure:head":{'),
        lambda text: text.replace(b'"total_kg"', b'"total_kX"'),
        lambda text: text.replace(b'"stops":{', b'"stops":\0'),
        lambda text: text[:-9],
    ],
    ids=["an alarm's name", "a field's name", "the syntax", "cut short"],
)
async def test_damaged_text_keeps_the_latch_and_totals_with_no_history(make_rig, stopped, change):
    saved_state(stopped, change)
    (stopped.config.state_dir / "history.db").unlink()
    rig = await restart(make_rig, stopped)
    assert {HIGH, LOST} <= set(alarms(rig))
    assert rig.value("tube.TotalLength").value > 10


@pytest.mark.parametrize("field", ["raised_s", "shelved_until_s"])
async def test_an_absurd_time_neither_hides_an_alarm_nor_breaks_its_date(make_rig, stopped, field):
    saved_state(stopped, lambda text: damaged(json.loads(text), (*ENTRY, field), 1e300))
    rig = await restart(make_rig, stopped)
    assert HIGH in rig.value("Alarms").value.split()
    assert rig.live_lines.lines["tube"].latest.time_of(alarms(rig)[HIGH].raised_s) <= rig.time


async def test_a_damaged_time_of_saving_keeps_the_state(make_rig, stopped):
    path = stopped.config.state_dir / "records.db"
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("UPDATE states SET time_ms = 'x'")
    rig = await restart(make_rig, stopped)
    assert HIGH in alarms(rig)
    assert rig.value("head.Health").value == Health.CheckFunction


async def test_the_latch_is_the_alarm_when_the_private_state_is_gone(make_rig):
    rig = await latched(make_rig)
    await rig.close()
    saved_state(rig, lambda text: damaged(json.loads(text), ("pressures",), 7))
    rig = await restart(make_rig, rig, CONFIG)
    await rig.step(50)
    assert list(alarms(rig)) == [HIGH]
    await rig.step(15)
    assert alarms(rig) == {}


@pytest.mark.parametrize(
    ("breaks", "is_told", "keeps_totals"),
    [
        (lambda state: state.drive.inputs, False, True),
        (lambda state: state.product.samples_taken, True, False),
        (lambda state: state.clock_s, True, False),
    ],
    ids=["private", "product", "all"],
)
async def test_state_that_breaks_the_cycle_is_given_up_part_by_part(
    make_rig, stopped, monkeypatch, breaks, is_told, keeps_totals
):
    def start(cycle, settings, state, downtime_s, real=Cycle.__init__):
        if breaks(state):
            raise IndexError
        real(cycle, settings, state, downtime_s)

    monkeypatch.setattr(Cycle, "__init__", start)
    rig = await restart(make_rig, stopped)
    assert HIGH in alarms(rig)
    assert (LOST in alarms(rig)) == is_told
    assert (rig.value("tube.TotalLength").value > 10) == keeps_totals
    if keeps_totals:
        assert rig.value("head.Health").value == Health.CheckFunction


def without_states(path):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("DELETE FROM states")


@pytest.mark.parametrize(
    "ruin",
    [
        lambda path: path.unlink(),
        lambda path: path.write_bytes(b""),
        lambda path: path.write_bytes(b"not a database" * 1000),
        without_states,
    ],
    ids=["missing", "empty", "ruined", "no states"],
)
async def test_lost_records_are_told_and_latches_come_back_from_the_history(make_rig, ruin):
    rig = await latched(make_rig)
    await rig.close()
    ruin(rig.config.state_dir / "records.db")
    rig = await restart(make_rig, rig, CONFIG)
    await rig.step(30)
    assert {HIGH, LOST} <= set(alarms(rig))
    assert {HIGH, LOST} <= {entry.alarm for entry in await rig.store.alarms()}
    await rig.close()
    rig = await restart(make_rig, rig, CONFIG)
    await rig.step(100)
    assert list(alarms(rig)) == [LOST]
    await acknowledge(rig, LOST)
    await rig.reload()
    await rig.close()
    assert alarms(await restart(make_rig, rig, CONFIG)) == {}


async def test_lost_records_and_a_rename_at_once_still_show_the_latch(make_rig):
    rig = await latched(make_rig)
    await rig.close()
    (rig.config.state_dir / "records.db").unlink()
    rig = await restart(make_rig, rig, CONFIG.replace("tube:", "pipe:"))
    assert set(alarms(rig, "pipe")) == {"HighPressure:tube/head", LOST}


async def test_records_that_are_older_than_the_history_are_told(make_rig, tmp_path):
    rig = await make_rig()
    await rig.close()
    path = rig.config.state_dir / "records.db"
    shutil.copy(path, tmp_path / "old")
    rig = await latched(make_rig)
    await rig.step(40)
    await rig.close()
    shutil.copy(tmp_path / "old", path)
    rig = await restart(make_rig, rig, CONFIG)
    assert set(alarms(rig)) == {HIGH, LOST}
    assert "older than the history" in alarms(rig)[LOST].message


async def test_ruined_records_are_told_with_no_history_too(make_rig):
    rig = await latched(make_rig)
    await rig.close()
    (rig.config.state_dir / "history.db").unlink()
    (rig.config.state_dir / "records.db").write_bytes(b"not a database" * 1000)
    assert LOST in alarms(await restart(make_rig, rig, CONFIG))


async def test_a_first_start_a_new_line_and_a_lost_history_are_no_loss(make_rig):
    rig = await make_rig()
    await rig.step(40)
    assert alarms(rig) == {}
    await rig.close()
    two = CONFIG + CONFIG.replace("lines:", "").replace("tube:", "pipe:")
    rig = await restart(make_rig, rig, two)
    assert alarms(rig) == alarms(rig, "pipe") == {}
    await rig.close()
    (rig.config.state_dir / "history.db").unlink()
    assert alarms(await restart(make_rig, rig, two)) == {}
