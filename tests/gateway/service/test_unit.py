import re
import subprocess
import sys

from extruder_gateway.opcua.stack import limits
from extruder_gateway.web import page
from testbed.programs import ROOT, require

UNIT = ROOT / "systemd" / "extruder-gateway.service"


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


def test_a_crowd_of_clients_leaves_open_files_for_the_plcs_and_the_database():
    allowed = int(re.search(r"^LimitNOFILE=(\d+)$", UNIT.read_text(), re.MULTILINE)[1])
    assert allowed > 2 * (limits.CONNECTIONS + page.MAX_CONNECTIONS)
