import re
import subprocess
import sys
from pathlib import Path

from tests.programs import require

UNIT = Path(__file__).parents[3] / "systemd" / "extruder-gateway.service"


def analyze(*arguments):
    command = [require("systemd-analyze"), *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


def test_systemd_finds_no_fault_in_the_unit(tmp_path):
    """It insists that the program exists, so the copy names the one installed here."""
    copy = tmp_path / UNIT.name
    copy.write_text(UNIT.read_text().replace("/opt/extruder-gateway", sys.prefix))
    result = analyze("verify", "--recursive-errors=no", copy)
    assert (result.returncode, result.stderr) == (0, "")


def test_systemd_rates_its_exposure_at_two_or_less():
    report = analyze("security", "--offline=true", UNIT).stdout
    assert float(re.search(r"Overall exposure level .*: ([\d.]+)", report)[1]) <= 2.0
