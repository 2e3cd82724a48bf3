import pytest

from tests.gateway.notify.servers import MailServer, Webhook


@pytest.fixture
async def mail(free_port):
    server = MailServer(free_port())
    yield server
    await server.stop()


@pytest.fixture
async def webhook(free_port):
    server = Webhook(free_port())
    await server.start()
    yield server
    await server.stop()


@pytest.fixture(autouse=True)
def _no_pause_between_messages(monkeypatch):
    """Apprise's second of real time, which the rig's clock does not move."""
    monkeypatch.setattr("apprise.NotifyBase.request_rate_per_sec", 0)
