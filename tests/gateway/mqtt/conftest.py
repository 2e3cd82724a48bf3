import pytest

from extruder_gateway.mqtt import feed
from testbed.broker import Broker


@pytest.fixture
async def broker(tmp_path, free_port, monkeypatch):
    monkeypatch.setattr(feed, "RETRY_S", 0.05)
    folder = tmp_path / "broker"
    folder.mkdir()
    broker = Broker(folder, free_port())
    yield broker
    await broker.stop()


@pytest.fixture
def fed_rig(make_rig, broker):
    async def make(*text, **mqtt):
        address = {"host": "127.0.0.1", "port": broker.port}
        return await make_rig(*text, mqtt={**address, "topic": "hall", "resume_after_s": 0, **mqtt})

    return make
