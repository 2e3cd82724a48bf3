import asyncio
import socket

import pytest
import yaml

from extruder_gateway.config.gateway import load_config
from extruder_gateway.errors import UserError
from extruder_gateway.service.daemon import Daemon
from extruder_gateway.store.folder import claim_state_dir
from extruder_gateway.web.page import OperatorPage
from testbed.rig import CONFIG
from testbed.waiting import eventually
from tests.gateway.service.plant import Plant


@pytest.fixture
def make_daemon(tmp_path, free_port):
    def make(hmi_port=None, **keys):
        plant = Plant(tmp_path / "gateway.yaml", free_port(), hmi_port or free_port())
        plant.write_config(yaml.safe_load(CONFIG) | keys)
        return Daemon(load_config(plant.path))

    return make


async def test_a_port_in_use_is_named_and_the_state_folder_released(make_daemon, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(UserError, match=str(port)):
            await make_daemon(port).run()
    with claim_state_dir(tmp_path / "state"):
        pass


async def test_a_state_folder_that_cannot_be_made_is_explained(make_daemon):
    with pytest.raises(UserError, match=r"gateway\.yaml/state: .* set state_dir"):
        await make_daemon(state_dir="gateway.yaml/state").run()


async def test_the_cycle_outlives_a_failed_page_and_a_cancel_saves_all(
    make_daemon, free_port, monkeypatch, make_rig
):
    async def crash(_):
        raise RuntimeError("a bug in the page")

    monkeypatch.setattr(OperatorPage, "run", crash)
    daemon = make_daemon(web={"listen": f"127.0.0.1:{free_port()}"})
    running = asyncio.create_task(daemon.run())
    await eventually(lambda: daemon.metrics.cycles >= 2 or running.done(), 90)
    running.cancel()
    with pytest.raises(asyncio.CancelledError):
        await running
    rig = await make_rig()
    await rig.step()
    assert await rig.stored() == list(range(1, daemon.metrics.cycles + 2))
