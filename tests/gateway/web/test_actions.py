import pytest

from extruder_gateway.control.accounts import LONGEST_PASSWORD
from extruder_gateway.control.action_table import DemoControl, actions_for
from extruder_gateway.web.json_io import MAX_BODY_BYTES
from testbed.rig import USER


async def test_an_action_needs_a_sign_in_and_is_recorded_under_that_name(make_site):
    site = await make_site()
    site.rig.add_account()
    await site.rig.step()
    wrong = await site.client.post("/api/sign-in", json={"user": USER, "password": "a wrong guess"})
    assert wrong.status == 401
    assert (await site.act("TakeOutOfService", pressure="p3")).status == 401

    await site.sign_in()
    response = await site.act("TakeOutOfService", note="for cleaning", pressure="p3")
    assert (await response.json())["result"] == "done"
    (entry,) = await site.get("/api/lines/tube/records/audit")
    assert (entry["user"], entry["action"]) == (USER, "TakeOutOfService")
    assert entry["note"] == "for cleaning"


async def test_a_cookie_is_worthless_after_signing_out(make_site):
    site = await make_site()
    site.rig.add_account()
    cookies = (await site.sign_in()).cookies
    await site.client.post("/api/sign-out", json={})
    site.client.cookie_jar.update_cookies(cookies)
    assert (await site.act("RecordScreenChange")).status == 401


@pytest.mark.parametrize(
    "path", ["records/audit", "records/samples", "history.csv", "report", "advice"]
)
async def test_names_and_history_need_a_sign_in(make_site, path):
    site = await make_site()
    assert (await site.client.get(f"/api/lines/tube/{path}")).status == 401


async def test_the_forms_are_those_of_the_action_table(make_site):
    site = await make_site(demo_controls=[])
    await site.rig.step()
    forms = {form["name"]: form for form in await site.get("/api/lines/tube/actions")}
    assert list(forms) == [action.name for action in actions_for(site.rig.live_lines.lines["tube"])]
    (transducer,) = forms["TakeOutOfService"]["parameters"]
    assert [choice["value"] for choice in transducer["choices"]] == ["p3", "head"]


async def test_bad_entries_are_refused_in_words_and_change_nothing(make_site):
    site = await make_site(demo_controls=[])
    await site.rig.step()
    response = await site.act("TakeOutOfService", pressure="p9")
    assert response.status == 422
    assert "p9" in await response.text()
    assert (await site.act("NoSuchAction")).status == 422
    assert (await site.act("RecordScreenChange", note="x" * MAX_BODY_BYTES)).status == 413
    for body in (b"", b"[]", b"\xff", b'{"parameters": {"a": NaN}}', b"[" * 10_000):
        response = await site.client.post(
            "/api/lines/tube/actions/RecordScreenChange",
            data=body,
            headers={"Content-Type": "application/json"},
        )
        assert response.status == 400, body
    assert await site.rig.store.audit() == []


async def test_only_the_demo_has_demo_buttons(make_site):
    pressed = []

    async def press():
        pressed.append(True)

    demo = await make_site(demo_controls=[DemoControl("Break it", press)])
    assert (await demo.get("/api/plant"))["demo_controls"] == ["Break it"]
    assert (await demo.client.post("/api/demo/0", json={})).status == 200
    assert pressed == [True]


async def test_the_service_has_no_demo_buttons_even_for_a_user(make_site):
    site = await make_site()
    site.rig.add_account()
    await site.sign_in()
    assert (await site.get("/api/plant"))["demo_controls"] == []
    assert (await site.client.post("/api/demo/0", json={})).status == 404


async def test_the_longest_password_that_an_account_takes_signs_in(make_site):
    site, password = await make_site(), "x" * LONGEST_PASSWORD
    site.rig.add_account("ben", password)
    response = await site.client.post("/api/sign-in", json={"user": "ben", "password": password})
    assert response.status == 200
