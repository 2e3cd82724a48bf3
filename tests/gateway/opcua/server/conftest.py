import shutil
from contextlib import AsyncExitStack
from dataclasses import dataclass, replace
from unittest.mock import patch

import pytest

from extruder_gateway.opcua.certificates import own_identity
from extruder_gateway.opcua.server.hmi_server import HmiServer
from testbed.waiting import running
from tests.gateway.opcua.server.clients import Hmi


@dataclass
class Served:
    rig: object
    server: HmiServer
    stack: AsyncExitStack

    @property
    def endpoint(self):
        return self.rig.config.server.endpoint

    @property
    def identity(self):
        return own_identity(self.rig.config.state_dir)

    async def connect(self, account=None, identity=None, **security):
        hmi = Hmi(self.endpoint, account)
        if identity:
            await hmi.secure(identity, self.identity, **security)
        await hmi.connect()
        self.stack.push_async_callback(hmi.leave)
        return hmi

    async def show(self, **values):
        """Publish results that no readings would give, by output name."""
        cycle = self.rig.live_lines.lines["tube"].cycle

        def step(frame, real=cycle.step):
            result = real(frame)
            named = zip(cycle.outputs, result.values, strict=True)
            changed = [values.get(output.name.replace(".", "_"), old) for output, old in named]
            return replace(result, values=changed)

        with patch.object(cycle, "step", step):
            await self.rig.step()


@pytest.fixture
async def serve(make_rig, free_port, certificates):
    """Keywords go into the config's `server`."""
    async with AsyncExitStack() as stack:

        async def start(text=None, **options):
            server = {"endpoint": f"opc.tcp://127.0.0.1:{free_port()}", **options}
            rig = await (make_rig(text, server=server) if text else make_rig(server=server))
            shutil.copytree(
                certificates, rig.config.state_dir / certificates.name, dirs_exist_ok=True
            )
            hmi_server = HmiServer(
                rig.config, rig.live_lines, rig.action_runner, rig.accounts, rig.store
            )
            await stack.enter_async_context(hmi_server)
            await stack.enter_async_context(running(hmi_server.run()))
            return Served(rig, hmi_server, stack)

        yield start


@pytest.fixture
async def served(serve):
    """The default line after its first cycle, with an account."""
    served = await serve()
    served.rig.add_account()
    await served.rig.step()
    return served


@pytest.fixture(scope="session")
def certificates(tmp_path_factory):
    """Made once for all servers, since a key takes time."""
    state_dir = tmp_path_factory.mktemp("state")
    own_identity(state_dir)
    return state_dir / "certificates"


@pytest.fixture(scope="session")
def panel(tmp_path_factory):
    """An HMI's certificate and key."""
    return own_identity(tmp_path_factory.mktemp("panel"))


@pytest.fixture(scope="session")
def stranger(tmp_path_factory):
    return own_identity(tmp_path_factory.mktemp("stranger"))
