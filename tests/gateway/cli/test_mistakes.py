import subprocess
from importlib.metadata import version

import pytest

from testbed.programs import GATEWAY, run_command


@pytest.mark.parametrize(
    ("command", "remedy"),
    [
        ("replay log.csv line.yaml --out out.csv", "Name the YAML file first"),
        ("replay line.yaml log.csv --out out.xlsx", "Name it out.csv"),
        ("simulate --out -", "name a file"),
        ("discover {folder}/line.yaml", "Give the PLC's address"),
    ],
)
def test_an_ordinary_mistake_gets_its_remedy_and_writes_nothing(tmp_path, command, remedy):
    (tmp_path / "line.yaml").touch()
    done = run_command(*command.format(folder=tmp_path).split(), cwd=tmp_path)
    assert done.returncode == 2
    assert remedy in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["line.yaml"]


def test_piped_output_holds_only_the_table():
    done = run_command("simulate", "--duration", "5s", "--out", "/dev/stdout")
    assert len(done.stdout.splitlines()) == 6


def test_a_reader_that_stops_early_causes_no_complaint():
    command = [*GATEWAY, "simulate", "--out", "/dev/stdout"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline().startswith(b"time,")
        process.stdout.close()
        assert process.stderr.read() == b""


def test_version_is_the_installed_one():
    assert run_command("--version").stdout.split()[-1] == version("extruder-gateway")
