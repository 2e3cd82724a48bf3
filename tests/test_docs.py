"""The manual says what the code does, and its commands work."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import typer

from docs.generate import pages
from extruder_gateway.cli.app import app
from extruder_gateway.core.alarms import AlarmKind
from extruder_gateway.core.values import Status

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(text):
    return re.findall(
        r"^```(?:sh)?\n(.*?)^```$", re.sub(r"(?s)```(?!sh)\w+\n.*?```", "", text), re.S | re.M
    )


def commands():
    for page in PAGES:
        for block in blocks(page.read_text(encoding="utf-8")):
            for line in block.replace("\\\n", " ").splitlines():
                if line.startswith("extruder-gateway "):
                    yield re.split(r" [>|] ", line)[0]


def test_generated_sections_are_current():
    for path, text in pages():
        assert path.read_text(encoding="utf-8") == text, "Run: python -m docs.generate"


def test_every_status_and_alarm_is_explained():
    text = (ROOT / "docs/tags-and-alarms.md").read_text(encoding="utf-8")
    assert [
        x.name for x in (*Status, *AlarmKind) if not re.search(rf"\| `{x.name}[`:]", text)
    ] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("line", sorted(set(commands())))
def test_every_command_shown_takes_the_arguments_shown(line):
    command, words = typer.main.get_command(app), shlex.split(line, comments=True)[1:]
    while hasattr(command, "commands"):
        command = command.commands[words.pop(0)]
    assert command.make_context(line, words).args == []


def test_the_readmes_training_walk_through_runs_as_printed(tmp_path):
    section = (ROOT / "README.md").read_text(encoding="utf-8").partition("## Train it")[2]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    script = ["sh", "-ec", blocks(section)[0]]
    subprocess.run(script, cwd=tmp_path, env=os.environ | {"PATH": path}, check=True, timeout=230)
    assert (tmp_path / "pressure.report.html").exists()
    assert "Estimated" in set(pd.read_csv(tmp_path / "outputs.csv")["p3.Source"])
