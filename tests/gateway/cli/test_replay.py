import csv
import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

from extruder_gateway.cli.commands import app
from extruder_gateway.config.gateway import load_config
from extruder_gateway.config.settings import load_settings
from extruder_gateway.core.outputs import outputs_of
from extruder_gateway.errors import UserError

ROOT = Path(__file__).parents[3]
CONFIG = """\
lines:
  tube:
    inputs:
      screw_speed: {range: [0, 200]}
      motor_current: {range: [0, 80]}
      mandrel_turns: {range: [0, 10]}
      melt_temperature: {range: [0, 400]}
    pressures:
      p1: {range: [0, 1400]}
      p2: {range: [0, 1400]}
      p3: {range: [0, 1400], column: p3}
      head: {range: [0, 700], alarm_high: 650}
      p4: {range: [0, 500]}
    pressure_model: pressure.json
"""
ROWS = 1200


def run(*arguments):
    result = CliRunner().invoke(app, [str(a) for a in arguments], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A simulated run without p4, in which p3 is blank for the last minute."""
    folder = tmp_path_factory.mktemp("replay")
    (folder / "line.yaml").write_text(CONFIG)
    shutil.copy(ROOT / "models/demo/pressure.json", folder)
    run("simulate", "--duration", ROWS, "--out", folder / "full.csv")
    with (folder / "full.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    for row in rows[-60:]:
        row["p3"] = ""
    with (folder / "log.csv").open("w", encoding="utf-8") as file:
        writer = csv.DictWriter(file, [n for n in rows[0] if n != "p4"], extrasaction="ignore")
        writer.writeheader()
        writer.writerows(rows)
    return folder


def replayed(folder, *options):
    run("replay", folder / "line.yaml", folder / "log.csv", "--out", folder / "out.csv", *options)
    with (folder / "out.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_replay_writes_every_output_for_every_row_and_marks_estimates(folder):
    rows = replayed(folder)
    outputs = outputs_of(load_settings(load_config(folder / "line.yaml"), "tube"))
    assert list(rows[0]) == ["time", *(output.name for output in outputs), "Uncertain"]
    assert len(rows) == len((folder / "full.csv").read_text().splitlines()) - 1
    before, after = rows[-61], rows[-60]
    assert (before["State"], before["p3.Source"]) == ("Running", "Measured")
    assert "p3.Best" not in before["Uncertain"].split()
    assert (after["p3.Measured"], after["p3.Source"]) == ("", "Estimated")
    assert float(after["p3.Best"]) == pytest.approx(float(before["p3.Best"]), rel=0.1)
    assert "p3.Best" in after["Uncertain"].split()
    assert rows[-55]["Alarms"].split().count("TransducerFailed:p3") == 1
    assert after["p4.Source"] == "Estimated"
    assert "TransducerFailed:p4" not in rows[-55]["Alarms"]


def test_hold_bridges_empty_cells(folder):
    assert replayed(folder, "--hold")[-60]["p3.Source"] == "Measured"


@pytest.mark.parametrize("name", ["log.csv", "line.yaml", "pressure.json"])
def test_replay_never_overwrites_an_input(folder, name):
    before = (folder / name).read_bytes()
    with pytest.raises(UserError, match="overwrite an input"):
        run("replay", folder / "line.yaml", folder / "log.csv", "--out", folder / name)
    assert (folder / name).read_bytes() == before


def test_inspect_prints_json_of_the_valid_samples(tmp_path):
    path = tmp_path / "log.csv"
    path.write_text("time,p\n04/03/26 06:00:00,\n04/03/26 06:00:02,1\n04/03/26 06:00:04,2\n")
    tag = {"samples": 2, "first": "2026-03-04T06:00:02", "last": "2026-03-04T06:00:04"}
    tag |= {"period_s": 2, "min": 1, "mean": 1.5, "max": 2}
    printed = run("inspect", path, "--json", "--date-order", "dmy").stdout
    assert json.loads(printed) == {"tags": {"p": tag}}


def test_inspect_shows_names_as_text(tmp_path):
    path = tmp_path / "log.csv"
    path.write_text("time,[/red]p\x1b[2J\n06:00:00,1\n")
    printed = run("inspect", path).stdout
    assert "[/red]p" in printed
    assert "\x1b[2J" not in printed


def test_product_named_like_a_formula_stays_text(folder, tmp_path):
    config = tmp_path / "line.yaml"
    config.write_text(
        CONFIG + "    flow: {model: flow.json, pressure: head, product: '=1,2'}\n"
        "materials: {PP: {density: {melt: 0.74, solid: 0.9}}}\n"
        "products: {'=1,2': {material: PP}}\n"
    )
    run("replay", config, folder / "log.csv", "--out", tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8") as file:
        assert next(csv.DictReader(file))["product.Name"] == "'=1,2"


def test_zero_has_no_minus_sign_except_in_a_name(tmp_path):
    (tmp_path / "line.yaml").write_text(
        CONFIG + "    flow: {model: flow.json, pressure: head, product: 'a,-0,b'}\n"
        "materials: {PP: {density: {melt: 0.74, solid: 0.9}}}\n"
        "products: {'a,-0,b': {material: PP}}\n"
    )
    (tmp_path / "log.csv").write_text("time,screw_speed,p3,head\n0,0,-0.001,-0.5\n1,0,0,0\n")
    row = replayed(tmp_path)[0]
    assert (row["p3.Measured"], row["head.Measured"]) == ("0.00", "-0.50")
    assert row["product.Name"] == "a,-0,b"


@pytest.mark.parametrize(
    "error", [MemoryError(), pd.errors.ParserError("Error tokenizing data. C error: out of memory")]
)
def test_running_out_of_memory_is_not_blamed_on_the_file(folder, monkeypatch, error):
    def exhausted(*_, **__):
        raise error

    monkeypatch.setattr(pd, "read_csv", exhausted)
    with pytest.raises(UserError, match="ran out of memory"):
        replayed(folder)
