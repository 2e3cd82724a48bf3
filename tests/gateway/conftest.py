import pytest

from testbed.rig import Rig


@pytest.fixture
async def make_rig(tmp_path):
    """Takes a config's text, or keys that replace those of the default one."""
    rigs = []

    async def make(text=None, **keys):
        rigs.append(Rig(tmp_path, text, **keys))
        return await rigs[-1].open()

    yield make
    for rig in rigs:
        await rig.close()
