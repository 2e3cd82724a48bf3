import re
import subprocess
import sys

import pytest

from testbed import ports
from testbed.programs import ROOT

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


@pytest.mark.parametrize(
    ("folder", "others"),
    [("tests", "benchmarks"), ("benchmarks", "tests"), ("testbed", "tests|benchmarks")],
)
def test_tests_and_benchmarks_share_only_the_testbed(folder, others):
    imports = re.compile(rf"^\s*(from|import) ({others})\b", re.MULTILINE)
    files = list((ROOT / folder).rglob("*.py"))
    assert files
    assert not [file for file in files if imports.search(file.read_text())]
