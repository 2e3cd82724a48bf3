"""The cycle, the dispatcher and Apprise against real servers, on the rig's clock."""

import asyncio
import signal
import ssl
from contextlib import asynccontextmanager

import pytest
import yaml
from structlog.testing import capture_logs

from extruder_gateway.config.gateway import load_config
from extruder_gateway.config.notify import NotifyConfig
from extruder_gateway.errors import UserError
from extruder_gateway.notify import outbox_file
from extruder_gateway.notify.dispatcher import Dispatcher
from extruder_gateway.notify.message import Message, trial
from extruder_gateway.notify.recipients import recipients_of
from testbed import rig as rigs
from testbed.waiting import eventually, running
from tests.gateway.cli.test_commissioning import command
from tests.gateway.notify.servers import PASSWORD
from tests.gateway.service.plant import Plant
from tests.gateway.tls import self_signed

# With no limit, p3's failure raises one alarm only.
CONFIG = rigs.CONFIG.replace(", alarm_high: 350", "", 1)
NOTIFY = {"night": {"url_file": "night.url"}}
BROKEN, FAILED = -125.0, "tube: Transducer failed: p3"


@pytest.fixture
def write_urls(tmp_path):
    return lambda *urls: (tmp_path / "night.url").write_text("\n".join(urls))


@asynccontextmanager
async def dispatching(rig):
    """Gives a function that runs cycles, and after each waits for what it began to send."""
    dispatcher = Dispatcher(rig.live_lines, rig.metrics, lambda: rig.clock_s)
    channels = lambda: dispatcher._channels.values()  # noqa: E731

    def is_saved():
        def gist(notices):
            return [(notice.key, notice.burst, notice.ended) for notice in notices]

        saved = outbox_file.read(rig.config.state_dir / outbox_file.FILE_NAME)
        return all(
            gist(saved.get(each.recipient.label, ())) == gist(each.outbox.notices.values())
            for each in channels()
        )

    async def run(seconds, **readings):
        for _ in range(seconds):
            await rig.step(**readings)
            async with asyncio.timeout(30):
                while any(channel.is_sending for channel in channels()):  # noqa: ASYNC110
                    await asyncio.sleep(0.002)
        await eventually(is_saved)

    async with running(dispatcher.run()):
        await eventually(lambda: channels() or rig.metrics.notify_problems)
        yield run


async def test_a_transducer_that_fails_while_the_mail_server_is_down_gets_one_mail(
    make_rig, mail, write_urls
):
    write_urls(mail.url())
    rig = await make_rig(CONFIG, notify=NOTIFY)
    with capture_logs() as logged:
        async with dispatching(rig) as run:
            await run(10)
            await run(120, p3=BROKEN)
            assert rig.metrics.notify_problems == {
                "night": "notify.night: the connection was refused"
            }
            await mail.start()
            await run(300)
            assert (mail.subjects, rig.metrics.notify_problems) == ([FAILED], {})
            await run(150, p3=200.0)
    assert mail.subjects == [FAILED, f"Ended: {FAILED}"]
    events = [entry["event"] for entry in logged if entry["event"].startswith("notif")]
    assert events == ["notify_failing", "notified", "notified"]


async def test_a_restart_loses_no_message_and_repeats_none(make_rig, mail, write_urls):
    write_urls(mail.url())
    rig = await make_rig(CONFIG, notify=NOTIFY)
    async with dispatching(rig) as run:
        await run(5, head=400.0)
        await run(70, head=150.0)
        assert "HighPressure" not in rig.value("Alarms").value
    await mail.start()
    async with dispatching(rig) as run:
        await run(15)
        await run(30, p3=BROKEN)
    async with dispatching(rig) as run:
        await run(60)
    assert mail.subjects == ["Came and went: tube: High pressure: head", FAILED]


async def test_a_damaged_memory_costs_only_a_repeat(make_rig, mail, write_urls):
    write_urls(mail.url())
    await mail.start()
    rig = await make_rig(CONFIG, notify=NOTIFY)
    (rig.config.state_dir / "notify.json").write_text('{"outboxes": {"night": [{"li')
    async with dispatching(rig) as run:
        await run(30, p3=BROKEN)
    assert mail.subjects == [FAILED]


async def test_a_reload_takes_a_new_password_and_new_units(make_rig, mail, write_urls):
    write_urls(mail.url(password="old"))
    await mail.start()
    rig = await make_rig(CONFIG, notify=NOTIFY)
    async with dispatching(rig) as run:
        await run(6, head=400.0)
        assert "refused the login" in rig.metrics.notify_problems["night"]
        write_urls(mail.url())
        await rig.reload(units="us")
        await run(6)
        await rig.reload(notify={"night": NOTIFY["night"] | {"priority": 1}})
        await run(40, p3=BROKEN)
    assert mail.subjects == ["tube: High pressure: head"]
    assert "over its limit of 5,076 psi" in mail.text()


async def test_a_secret_that_cannot_be_read_is_tried_again(make_rig, mail, write_urls):
    await mail.start()
    rig = await make_rig(CONFIG, notify=NOTIFY)
    async with dispatching(rig) as run:
        await run(20, p3=BROKEN)
        assert "night.url: cannot be read" in rig.metrics.notify_problems["night"]
        write_urls(mail.url())
        await run(15)
        await run(15)
    assert (mail.subjects, rig.metrics.notify_problems) == ([FAILED], {})


async def test_a_recipient_that_fails_neither_holds_up_nor_repeats_for_the_others(
    make_rig, mail, webhook, write_urls
):
    write_urls(mail.url("nobody@plant.example,night@plant.example"), "# Chat", webhook.url)
    webhook.status = 401
    await mail.start()
    rig = await make_rig(CONFIG, notify=NOTIFY)
    with capture_logs() as logged:
        async with dispatching(rig) as run:
            await run(40, p3=BROKEN)
            assert rig.metrics.notify_problems == {
                "night": "notify.night: the mail server answered 550",
                "night 3": "notify.night 3: the server answered HTTP 401",
            }
            webhook.status = 200
            await run(20)
    assert (mail.subjects, [post["title"] for post in webhook.posts]) == ([FAILED], [FAILED])
    saved = (rig.config.state_dir / "notify.json").read_text()
    assert PASSWORD not in f"{logged}{saved}"


async def test_only_the_chosen_lines_are_told_of(make_rig, webhook, write_urls):
    write_urls(webhook.url)
    lines = yaml.safe_load(CONFIG)["lines"]
    lines["rod"] = {"inputs": {"screw_speed": {"range": [0, 200]}}} | {
        "pressures": {"head": {"range": [0, 500], "alarm_high": 300}}
    }
    rig = await make_rig(lines=lines, notify={"night": NOTIFY["night"] | {"lines": ["rod"]}})
    async with dispatching(rig) as run:
        await run(15, head=400.0)
    assert [(p["title"], p["type"]) for p in webhook.posts] == [
        ("rod: High pressure: head", "failure")
    ]


@pytest.mark.parametrize("style", ["text", "html"])
async def test_a_products_name_stays_text_in_a_mail(tmp_path, mail, write_urls, style):
    write_urls(mail.url() + f"&format={style}")
    await mail.start()
    (tmp_path / "line.yaml").write_text(f"{CONFIG}notify: {NOTIFY}")
    (recipient,) = recipients_of("night", load_config(tmp_path / "line.yaml").notify["night"])
    message = Message("Düse", "The flow of <b>PP</b> & co, at 392 °F", "warning")
    assert await asyncio.to_thread(recipient.send, message) is None
    assert (mail.subjects, mail.text().strip()) == (["Düse"], message.body)
    assert style == "text" or "<b>" not in mail.text(kind="html")


async def test_a_mail_server_is_trusted_by_its_certificate(tmp_path, mail, monkeypatch):
    certificate, key = self_signed(tmp_path, "mail")
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    await mail.start(tls)
    monkeypatch.setenv("NIGHT_URL", mail.url().replace("mailto:", "mailtos:"))
    (recipient,) = recipients_of("night", NotifyConfig(url_env="NIGHT_URL"))
    assert "certificate is not trusted" in await asyncio.to_thread(
        recipient.send, trial("night", 2)
    )
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    assert await asyncio.to_thread(recipient.send, trial("night", 2)) is None
    assert len(mail.mails) == 1


@pytest.mark.parametrize(
    ("notify", "urls", "problem"),
    [
        (f"mailto://a:{PASSWORD}@127.0.0.1", "", "notify: A config holds no URL"),
        ({"night": {"url": f"json://127.0.0.1/{PASSWORD}"}}, "", "A config holds no URL"),
        ({"url_file": "night.url"}, "", "Give each entry a name"),
        ({"night": {"url_env": "NO_SUCH_URL"}}, "", "The variable NO_SUCH_URL holds no URL"),
        ({"night": {"url_file": "night.url", "lines": ["tub"]}}, "", 'Did you mean "tube"'),
        (NOTIFY, "# None yet", "night.url holds no URL"),
        (NOTIFY, PASSWORD, "URL 1 is not one that Apprise can use"),
        (NOTIFY, f"mailto://a:{PASSWORD}@mail.plant.example", "cross the network unencrypted"),
        (NOTIFY, "mailto://127.0.0.1?from=a@plant.example&to=night", "no valid address"),
    ],
)
def test_a_mistake_is_explained_without_the_secret(tmp_path, write_urls, notify, urls, problem):
    write_urls(urls)
    (tmp_path / "line.yaml").write_text(CONFIG + yaml.safe_dump({"notify": notify}))
    with pytest.raises(UserError, match=problem) as caught:
        recipients_of("night", load_config(tmp_path / "line.yaml").notify["night"])
    assert PASSWORD not in str(caught.value)


async def test_the_service_stops_at_once_while_a_mail_server_hangs(
    tmp_path, free_port, mail, webhook, write_urls, monkeypatch
):
    monkeypatch.setattr("extruder_gateway.opcua.plc.failures.silence_logs", lambda: None)
    # Were the service to wait for the mail, it would not stop within an hour.
    write_urls(mail.url() + "&cto=3600&rto=3600")
    plant = Plant(tmp_path / "line.yaml", free_port(), free_port())
    plant.write_config(yaml.safe_load(CONFIG) | {"notify": NOTIFY})
    readings = {"screw_speed": 60.0, "motor_current": 30.0, "p3": 200.0, "head": 400.0}
    callers = []
    silent = await asyncio.start_server(lambda _, out: callers.append(out), "127.0.0.1", mail.port)
    async with plant.serving(readings):
        await plant.start()
        await eventually(lambda: callers, 60)
        beats = len(plant.told("WATCHDOG"))
        await eventually(lambda: len(plant.told("WATCHDOG")) > beats + 1, 10)
        assert await plant.stop(signal.SIGTERM) == 0
        callers[0].close()
        silent.close()
        await silent.wait_closed()

        passed, said = await command("check", plant.path, "--send-test")
        assert (passed, "night, by E-Mail: the connection was refused" in said) == (False, True)
        await mail.start()
        assert (await command("check", plant.path))[0]
        assert (await command("check", plant.path, "--send-test"))[0]
        write_urls(mail.url(), webhook.url)
        webhook.status = 401
        await plant.start()
        await eventually(lambda: plant.logged("notified") and plant.logged("notify_failing"), 60)
    assert mail.subjects == ["Test of the extruder gateway", "tube: High pressure: head"]
    log = plant.path.with_name("service.log").read_text()
    assert PASSWORD not in log + said
    assert "apprise" not in log
