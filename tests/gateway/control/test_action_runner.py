import asyncio
from datetime import UTC, datetime
from typing import get_args

import pytest

from extruder_gateway.control.action_runner import NotSavedError
from extruder_gateway.control.action_table import ACTIONS, actions_for
from extruder_gateway.control.parameters import ParameterError, ParameterKind, read_number
from extruder_gateway.core.actions import Action, RefusedError, UnconfirmedError
from extruder_gateway.core.values import Health
from testbed.rig import TUBE_CONFIG, TUBE_READINGS
from tests.gateway.store.disk import full_disk

CATCH = {"grams": 500, "seconds": 60}


@pytest.fixture
async def rig(make_rig):
    rig = await make_rig(TUBE_CONFIG)
    await rig.step(400, **TUBE_READINGS)
    return rig


def perform(rig, action, note="", **parameters):
    return rig.action_runner.perform("anna", "tube", action, parameters, note)


def test_every_event_has_an_action():
    example = {ParameterKind.NUMBER: 1.0, ParameterKind.TEXT: "x", ParameterKind.FLAG: False}
    made = {type(a.make(*(example[p.kind] for p in a.parameters))) for a in ACTIONS.values()}
    assert made == set(get_args(Action))


async def test_a_line_is_offered_only_what_it_can_use(make_rig):
    rig = await make_rig()
    offered = {action.name for action in actions_for(rig.live_lines.lines["tube"])}
    assert {"TakeOutOfService", "Acknowledge", "RecordScreenChange"} <= offered
    assert not offered & {"SetMandrel", "SelectProduct", "EnterTimedCatch", "EnterWeighedLength"}
    with pytest.raises(RefusedError, match="no action"):
        await perform(rig, "SetMandrel", turns=3)


async def test_every_action_can_be_performed_and_is_audited(rig):
    await rig.step(2, head=400.0)
    await perform(rig, "Acknowledge", alarm="HighPressure:head")
    await rig.step(400, head=150.0)
    parameters = {
        "EnterTimedCatch": CATCH,
        "EnterWeighedLength": {"length_m": 2, "grams": 100, "minutes_ago": "0,5"},
        "EnterMeasuredWall": {"wall_mm": 1.2, "confirmed": True},
        "EnterMeasuredInnerDiameter": {"inner_diameter_mm": 13.6, "confirmed": True},
        "EnterMeasuredLength": {"measured_m": 10.1, "indicated_m": 10},
        "SetMandrel": {"turns": 4},
        "SelectProduct": {"product": "thick"},
        "Shelve": {"alarm": "TransducerFailed:head", "minutes": 5},
    }
    rest = sorted(ACTIONS.keys() - parameters.keys() - {"Acknowledge"})
    for name in [*parameters, *rest]:
        on_transducer = {p.name: "head" for p in ACTIONS[name].parameters}
        await perform(rig, name, **parameters.get(name, on_transducer))
    assert {entry.action for entry in await rig.store.audit("tube")} == set(ACTIONS)


async def test_the_audit_record_has_who_when_old_and_new(rig):
    await perform(rig, "SetMandrel", turns=3)
    before = datetime.now(UTC).replace(microsecond=0)
    await perform(rig, "SetMandrel", "after the die change", turns=" 4,25 ")
    entry = (await rig.store.audit())[0]
    assert (entry.user, entry.line, entry.old, entry.new) == ("anna", "tube", "3", "4.25")
    assert (entry.note, entry.parameters) == ("after the die change", "turns=4.25")
    assert before <= entry.time <= datetime.now(UTC)


async def test_a_surprising_sample_leaves_no_trace_until_confirmed(rig):
    await perform(rig, "EnterTimedCatch", **CATCH)
    with pytest.raises(UnconfirmedError):
        await perform(rig, "EnterTimedCatch", grams=5000, seconds=60)
    assert len(await rig.store.samples()) == len(await rig.store.audit()) == 1
    await perform(rig, "EnterTimedCatch", grams=5000, seconds=60, confirmed="true")
    flows = [entry.sample.mass_flow_kg_h for entry in await rig.store.samples()]
    assert flows == pytest.approx([300, 30])


async def test_undo_marks_the_sample_that_it_took_back(rig):
    await perform(rig, "EnterTimedCatch", **CATCH)
    await perform(rig, "EnterTimedCatch", grams=505, seconds=60)
    await perform(rig, "EnterMeasuredLength", measured_m=10.1, indicated_m=10)
    await perform(rig, "UndoSample")
    assert [entry.undone for entry in await rig.store.samples()] == [False, False]
    await perform(rig, "UndoSample")
    assert [entry.undone for entry in await rig.store.samples()] == [True, False]


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({}, "missing"),
        ({"turns": "four"}, "not a number"),
        ({"turns": float("nan")}, "not a number"),
        ({"turns": "1e999"}, "not a number"),
        ({"turns": True}, "not a number"),
        ({"turns": [1]}, "not a number"),
        ({"turns": "1.234,5"}, "not a number"),
        ({"turns": "1,250"}, "Type 1250 or 1.250"),
        ({"turns": "1" * 501}, "longer than"),
        ({"turns": 1, "speed": 2}, 'no parameter "speed"'),
    ],
)
async def test_a_bad_value_is_refused_and_not_audited(make_rig, parameters, message):
    rig = await make_rig(TUBE_CONFIG)
    with pytest.raises(ParameterError, match=message):
        await perform(rig, "SetMandrel", **parameters)
    assert await rig.store.audit() == []


@pytest.mark.parametrize(
    ("text", "number"),
    [("0,125", 0.125), ("1.250", 1.25), (",5", 0.5), ("-3", -3), ("1e-05", 1e-5)],
)
def test_numbers_are_read_as_typed(text, number):
    assert read_number("Weight", text) == number


async def test_a_note_that_is_no_valid_text_cannot_block_the_record(rig):
    await perform(rig, "RecordDieChange", "die \ud83d")
    assert (await rig.store.audit())[0].note == "die ?"


async def test_an_action_is_recorded_even_if_its_caller_hangs_up(rig):
    call = asyncio.create_task(perform(rig, "RecordDieChange"))
    await asyncio.sleep(0)
    call.cancel()
    await rig.step()
    assert len(await rig.store.audit()) == 1


async def test_on_a_full_disk_an_action_takes_effect_unconfirmed_and_is_saved_later(rig):
    with full_disk():
        with pytest.raises(NotSavedError, match="not on disk yet"):
            await perform(rig, "TakeOutOfService", pressure="head")
        await rig.step()
    assert rig.value("head.Health").value == Health.CheckFunction
    await rig.step()
    assert [entry.action for entry in await rig.store.audit()] == ["TakeOutOfService"]
