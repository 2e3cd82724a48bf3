import re
from datetime import timedelta

import pytest

from extruder_gateway.core.values import Health
from extruder_gateway.store.entries import AlarmEntry
from testbed.rig import CONFIG, TUBE_CONFIG, TUBE_READINGS

INTERNAL = re.compile(r"[a-z][A-Z]|\w=|_|True|False")
CATCH = {"grams": 500, "seconds": 60}


@pytest.fixture
async def site(make_site):
    site = await make_site(TUBE_CONFIG, demo_controls=[])
    await site.rig.step(400, **TUBE_READINGS)
    return site


def records(site, kind, **query):
    return site.get(f"/api/lines/tube/records/{kind}", **query)


async def counts(site):
    return [row["counts"] for row in await records(site, "samples")]


async def test_no_answer_and_no_record_has_an_internal_word(site):
    await site.rig.step(2, head=400.0)
    answers = [await site.act("Acknowledge", alarm="HighPressure:head")]
    await site.rig.step(400, head=150.0)
    answers += [
        await site.act("EnterWeighedLength", length_m=2, grams=100, confirmed=True),
        await site.act("Shelve", alarm="InputFailed:screw_speed", minutes=5),
        await site.act("TakeOutOfService", pressure="head"),
        await site.act("UndoSample", number=1),
    ]
    texts = [(await answer.json())["message"] for answer in answers]
    audit = await records(site, "audit")
    texts += [row[key] for row in audit for key in ("title", "entered", "old", "new")]
    texts += [row[key] for row in await records(site, "alarms") for key in ("title", "reason")]
    assert [text for text in texts if INTERNAL.search(text)] == []
    assert audit[1]["new"] == "Out of service"
    assert audit[3]["entered"] == "Length: 2 m, Weight: 100 g, confirmed"


async def test_a_sample_counts_only_while_it_is_part_of_the_correction(site):
    for _ in range(2):
        await site.act("EnterTimedCatch", **CATCH)
    await site.act("UndoSample")
    assert await counts(site) == ["No, undone", "Yes"]
    await site.rig.reload(TUBE_CONFIG.replace("0.742", "0.8"))
    await site.rig.step(400)
    await site.act("EnterTimedCatch", **CATCH)
    assert await counts(site) == ["Yes", "No, undone", "No, dropped"]


async def test_a_sample_from_before_a_lost_state_does_not_count(site):
    await site.act("EnterTimedCatch", **CATCH)
    site.rig.live_lines.lines["tube"].cycle.state.product.samples_taken = 0
    await site.act("EnterTimedCatch", **CATCH)
    assert await counts(site) == ["Yes", "No, dropped"]


async def test_records_are_paged_without_loss_while_more_are_made(make_site):
    site = await make_site()

    async def record(numbers):
        for number in numbers:
            time = site.rig.time + timedelta(seconds=number)
            site.rig.store.record_alarm(
                AlarmEntry(time, "tube", "StateLost", "raised", str(number))
            )
        await site.rig.store.flush()

    await record(range(250))
    first = await records(site, "alarms")
    await record(range(250, 260))
    rest = await records(site, "alarms", until_s=first[0]["time"], skip=len(first))
    assert [int(row["reason"]) for row in first + rest] == list(reversed(range(250)))


async def test_a_failure_is_found_in_the_trend_despite_a_wrong_clock_and_a_new_name(make_site):
    site = await make_site()
    rig, years = site.rig, timedelta(days=900)
    rig.time -= years + timedelta(seconds=400)
    await rig.step(20)
    await rig.step(20, p3=-400.0)
    rig.time += years
    await rig.step(200, p3=200.0)
    await rig.reload(CONFIG.replace("tube:", "pipe:"))
    (failure,) = await site.get("/api/lines/pipe/records/failures")
    around = {"span_s": 20, "end_s": failure["time"] + 10}
    trend = await site.get("/api/lines/pipe/trend", series="p3.Health", **around)
    assert set(trend["high"]["p3.Health"]) == {Health.Normal, Health.Failure}


async def test_the_trend_marks_actions_and_names_nobody(site):
    await site.act("TakeOutOfService", note="a private note", pressure="head")
    await site.act("Shelve", alarm="TransducerFailed:head", minutes=5)
    (mark,) = (await site.get("/api/lines/tube/trend", series="head.Best", span_s=60))["marks"]
    assert mark == {"time": mark["time"], "title": "Taken out of service: head"}
