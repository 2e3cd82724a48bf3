import subprocess
import sys

import pytest

from tests import ports
from tests.programs import ROOT

LEAKS = """
import asyncio
import pytest

def leak():
    return asyncio.create_task(asyncio.sleep(600))

@pytest.fixture
async def leaky():
    yield leak()

@pytest.fixture
async def tidy():
    yield (task := leak())
    task.cancel()

async def test_itself():
    leak()

async def test_by_a_fixture(leaky):
    pass

async def test_none(tidy):
    pass
"""


def test_an_async_test_that_leaks_a_task_fails(tmp_path):
    (tmp_path / "test_leaks.py").write_text(LEAKS)
    options = "-c", ROOT / "pyproject.toml", "-p", "tests.conftest", "-p", "no:cacheprovider"
    command = [sys.executable, "-m", "pytest", *options, tmp_path]
    report = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=200).stdout
    assert "3 passed, 2 errors" in report
    assert "ERROR at teardown of test_none" not in report
    assert "left tasks running" in report


def test_a_reserved_port_is_given_to_nobody_else(free_port, monkeypatch):
    monkeypatch.setattr(ports, "PORTS", [free_port()])
    with pytest.raises(OSError, match="No port"):
        free_port()
