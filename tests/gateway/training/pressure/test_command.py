import re

import pytest
from playwright.sync_api import sync_playwright

from extruder_gateway.config.gateway import load_config
from extruder_gateway.config.settings import load_settings
from extruder_gateway.errors import UserError
from extruder_gateway.logs.options import ReadOptions
from extruder_gateway.training.pressure.command import train_from_files
from testbed.programs import require, run_command
from tests.gateway.training.pressure.recorded import healthy_table

CONFIG = """
lines:
  tube:
    inputs:
      screw_speed: {range: [0, 200]}
      mandrel_turns: {range: [0, 10]}
    pressures:
      p3: {range: [0, 1400]}
      p4: {range: [0, 500], after_screen: true}
    pressure_model: pressure.json
"""
ODD_NAME = "<img src=x onerror=alert(1)>[red].csv"


def write_log(path, seed):
    healthy_table(seed)[::5].to_csv(path, index=False)
    return path


def train_quickly(folder, *logs):
    train_from_files(folder / "line.yaml", None, logs, ReadOptions(), quick=True, seed=0)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "line.yaml").write_text(CONFIG)
    return tmp_path


def test_the_command_writes_a_model_that_loads_and_a_report_that_draws_offline(folder):
    logs = write_log(folder / ODD_NAME, 0), write_log(folder / "b.csv", 1)
    done = run_command("train", "pressure", folder / "line.yaml", *logs)

    assert done.returncode == 0, done.stderr
    assert "Simulated data" in done.stdout
    assert re.search(r"^(Good|Fair): ", done.stdout, re.MULTILINE)
    model = load_settings(load_config(folder / "line.yaml"), "tube").pressure_model
    assert model.provenance.simulated
    assert [source.file for source in model.provenance.sources] == [ODD_NAME, "b.csv"]
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=require("chromium")).new_page()
        requests, errors = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        report = (folder / "pressure.report.html").as_uri()
        page.goto(report)
        page.wait_for_selector(".heatmaplayer image")
        assert page.locator(".scatterlayer .trace").count() == 4
        assert ODD_NAME in page.inner_text("body")
        assert "Simulated data" in page.inner_text("body")
    assert (requests, errors) == ([report], [])


def test_a_second_model_is_a_candidate_judged_on_the_logs_that_neither_saw(folder, capsys):
    skewed = healthy_table(0)[::5]
    skewed[["p3", "p4"]] *= 1.5
    skewed.to_csv(folder / "old.csv", index=False)
    train_quickly(folder, folder / "old.csv")
    first = (folder / "pressure.json").read_bytes()
    assert "long blocks" in capsys.readouterr().out

    train_quickly(folder, write_log(folder / "a.csv", 1), write_log(folder / "b.csv", 2))
    assert "the new network is better than the present one" in capsys.readouterr().out
    assert (folder / "pressure.json").read_bytes() == first
    assert "The model it replaces" in (folder / "pressure.candidate.report.html").read_text("utf-8")

    train_quickly(folder, folder / "old.csv")
    assert "same logs, which flatters it" in capsys.readouterr().out


def test_a_damaged_model_does_not_stop_a_new_one(folder, capsys):
    (folder / "pressure.json").write_text("{")
    train_quickly(folder, write_log(folder / "a.csv", 0))
    assert "cannot be compared" in capsys.readouterr().out
    assert (folder / "pressure.candidate.json").exists()


def test_a_line_that_names_no_model_file_is_told_to(folder):
    (folder / "line.yaml").write_text(CONFIG.replace("pressure_model: pressure.json", ""))
    with pytest.raises(UserError, match="Add `pressure_model"):
        train_quickly(folder, folder / "a.csv")
