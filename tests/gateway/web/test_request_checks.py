import asyncio
import ssl
from unittest.mock import Mock

import pytest
from aiohttp import web
from aiohttp.test_utils import make_mocked_request

from extruder_gateway.config.web import WebConfig
from extruder_gateway.web import page
from extruder_gateway.web.request_checks import RequestChecks, may_carry_passwords
from extruder_gateway.web.sign_in import SignIn
from tests.gateway.tls import self_signed

# From the range kept for documentation. Nothing is sent to them: the requests are mocks.
OUR_ADDRESS, PANEL = "192.0.2.10", "192.0.2.77"


def request_from(peer, headers=(), tls=None, path="/"):
    ends = {"peername": (peer, 50000), "sockname": (OUR_ADDRESS, 8080), "sslcontext": tls}
    transport = Mock(get_extra_info=lambda name, default=None: ends.get(name, default))
    request = make_mocked_request("GET", path, dict(headers), transport=transport, sslcontext=tls)
    request.get_extra_info = transport.get_extra_info
    return request


@pytest.mark.parametrize("path", ["/", "/api/plant", "/metrics", "/healthz", "/static/js/app.js"])
async def test_a_foreign_host_header_is_refused(make_site, path):
    site = await make_site(web={"host_names": ["Line3.example"]})
    await site.rig.step()
    for host in ("other.example", "127.0.0.1.other.example:80", PANEL, "[", ""):
        assert (await site.client.get(path, headers={"Host": host})).status == 421, host
    for host in ("localhost:8080", "[::1]:9", "line3.EXAMPLE"):
        assert (await site.client.get(path, headers={"Host": host})).status != 421, host


async def test_on_the_network_only_our_own_address_is_a_host():
    async def served(_):
        return web.Response()

    guard = RequestChecks(WebConfig(listen="0.0.0.0:8080"))
    await guard.check(request_from(PANEL, {"Host": f"{OUR_ADDRESS}:8080"}), served)
    with pytest.raises(web.HTTPMisdirectedRequest):
        await guard.check(request_from(PANEL, {"Host": f"{PANEL}:8080"}), served)


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
async def test_another_site_can_neither_act_nor_watch(make_site, headers):
    site = await make_site(demo_controls=[])
    await site.rig.step()
    assert (await site.act("RecordScreenChange", headers=headers)).status == 403
    assert (await site.client.get("/api/stream", headers=headers)).status == 403
    assert await site.rig.store.audit() == []
    assert (await site.act("RecordScreenChange", headers={"Origin": site.url})).status == 200


async def test_a_plain_html_form_cannot_act(make_site):
    site = await make_site(demo_controls=[])
    response = await site.client.post("/api/lines/tube/actions/RecordScreenChange", data="{}")
    assert response.status == 415


@pytest.mark.parametrize(
    ("peer", "origin", "tls", "allowed"),
    [
        ("127.0.0.1", "http://localhost:8080", False, True),
        (PANEL, f"http://{OUR_ADDRESS}:8080", False, False),
        (PANEL, f"https://{OUR_ADDRESS}:8080", False, False),
        (PANEL, "http://localhost:8080", False, False),
        (PANEL, f"https://{OUR_ADDRESS}:8080", True, True),
        # Through a proxy on this PC.
        ("127.0.0.1", "https://line3.example", False, True),
        ("127.0.0.1", "http://line3.example", False, False),
    ],
)
def test_a_password_needs_loopback_or_tls(peer, origin, tls, allowed):
    context = ssl.create_default_context() if tls else None
    assert may_carry_passwords(request_from(peer, {"Origin": origin}, context)) is allowed


async def test_a_right_password_in_the_clear_is_refused(make_site):
    site = await make_site(web={"host_names": ["line3.example"]})
    site.rig.add_account()
    response = await site.sign_in(
        headers={"Host": "line3.example", "Origin": "http://line3.example"}
    )
    assert response.status == 403
    assert "HTTPS" in await response.text()
    assert not response.cookies


def test_the_demo_needs_no_account_only_on_its_own_pc():
    sign_in = SignIn(WebConfig(), Mock(), demo=True)
    assert sign_in.require_user(request_from("127.0.0.1")) == "demo"
    with pytest.raises(web.HTTPUnauthorized):
        sign_in.require_user(request_from(PANEL))


async def test_over_tls_the_cookie_stays_on_tls(make_site, tmp_path):
    certificate, key = self_signed(tmp_path, "page")
    site = await make_site(web={"certificate": str(certificate), "key": str(key)})
    site.rig.add_account()
    response = await site.sign_in(ssl=ssl.create_default_context(cafile=certificate))
    (cookie,) = response.cookies.values()
    assert (cookie["secure"], cookie["httponly"], cookie["samesite"]) == (True, True, "Strict")


async def test_every_answer_carries_the_policy(make_site):
    site = await make_site()
    for path in ("/", "/api/plant", "/nothing"):
        policy = (await site.client.get(path)).headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy
        assert "frame-ancestors 'none'" in policy
        assert "unsafe" not in policy


async def test_a_connection_past_the_limit_is_dropped(make_site, monkeypatch):
    monkeypatch.setattr(page, "MAX_CONNECTIONS", 1)
    site = await make_site()
    await site.get("/api/plant")
    reader, writer = await asyncio.open_connection("127.0.0.1", site.rig.config.web.port)
    assert await asyncio.wait_for(reader.read(), page.IDLE_CONNECTION_S / 2) == b""
    writer.close()
    await site.get("/api/plant")


async def test_a_malformed_request_leaves_no_traceback(make_site, caplog):
    site = await make_site()
    reader, writer = await asyncio.open_connection("127.0.0.1", site.rig.config.web.port)
    writer.write(b"GET / HTTP/1.1\r\nnot a header\r\n\r\n")
    assert b" 400 " in await reader.readline()
    writer.close()
    assert "Traceback" not in caplog.text
