"""Running our command line and other programs from tests."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
GATEWAY = [sys.executable, "-m", "extruder_gateway"]


def missing(reason):
    """CI skips nothing."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def require(program):
    path = shutil.which(program, path=os.environ["PATH"] + os.pathsep + "/usr/sbin")
    return path or missing(f"{program} is not installed")


def run_command(*arguments, **options):
    command = [*GATEWAY, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=200, **options)
