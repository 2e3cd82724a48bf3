import asyncio
from contextlib import ExitStack

import pytest
from hypothesis import settings

from testbed.ports import reserved_port
from testbed.programs import ROOT, missing

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

SHARED = ROOT.parent / "shared"


@pytest.fixture(scope="session")
def shared():
    """The folder of other people's data, which lies beside the checkout."""
    if not SHARED.is_dir():
        missing(f"the reference data is not at {SHARED}")
    return SHARED


@pytest.fixture
def free_port():
    """Call it for each port needed."""
    with ExitStack() as stack:
        yield lambda: stack.enter_context(reserved_port())


@pytest.fixture
async def no_leaked_tasks():
    before = asyncio.all_tasks()
    yield
    leaked = asyncio.all_tasks() - before - {asyncio.current_task()}
    if leaked:
        # Tasks that were just cancelled need a turn of the loop to end.
        _, leaked = await asyncio.wait(leaked, timeout=2)
    assert not leaked, "the test left tasks running"


def pytest_collection_modifyitems(items):
    for item in items:
        if item.get_closest_marker("asyncio"):
            item.fixturenames.insert(0, "no_leaked_tasks")
