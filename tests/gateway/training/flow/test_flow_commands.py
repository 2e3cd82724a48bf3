import csv
import json
from pathlib import Path

import numpy as np
import openpyxl
import pytest
import yaml
from typer.testing import CliRunner

from extruder_gateway.cli.commands import app
from extruder_gateway.config.gateway import load_config
from extruder_gateway.config.product import MaterialConfig
from extruder_gateway.config.product_settings import bare_product_settings, product_settings
from extruder_gateway.errors import UserError
from extruder_gateway.logs.options import ReadOptions
from extruder_gateway.training.flow.runs import read_runs
from extruder_models.materials import density_g_cm3, viscosity_pa_s
from extruder_sim.resins import RESINS
from tests.models.flow.screws import DIES, steady

CONFIG = """
materials:
  PP: {density: {melt: 0.75, solid: 0.9}}
  PE: {density: {melt: 0.78, solid: 0.95}}
lines:
  tube:
    inputs:
      screw_speed: {range: [0, 200]}
      melt_temperature: {range: [0, 400]}
      line_speed: {range: [0, 40]}
      outer_diameter: {range: [0, 30]}
    pressures:
      head: {range: [0, 700]}
    flow: {model: flow.json, pressure: head, material: PP}
    tube: {die_to_laser_m: 6}
"""
HEADER = ["material", "die", "screw_speed", "melt_temperature", "head", "mass_flow"]
ROWS = [
    ["PP", die, rpm, 220, *(round(value, 2) for value in steady(rpm, die))]
    for die in DIES
    for rpm in (40, 80, 120)
]
DEMO_CONFIG = Path(__file__).resolve().parents[4] / "config" / "tube-line.yaml"


@pytest.fixture(autouse=True)
def _in_a_plant_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("line.yaml").write_text(CONFIG)


def command(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).output


def write(rows, name="runs.csv", delimiter=",", encoding="utf-8"):
    with Path(name).open("w", newline="", encoding=encoding) as file:
        csv.writer(file, delimiter=delimiter).writerows(rows)
    return name


def train(rows=(HEADER, *ROWS), *options):
    return command("train", "flow", "line.yaml", write(rows), "--quick", *options)


def predict(rows, config="line.yaml"):
    command("predict", config, write(rows, "points.csv"), "--out", "out.csv")
    return list(csv.DictReader(Path("out.csv").read_text().splitlines()))


def runs_in(name):
    config = load_config(Path("line.yaml"))
    settings = bare_product_settings(config, "tube")
    return read_runs([Path(name)], config.lines["tube"], settings, ReadOptions())


def test_training_compares_every_model_and_writes_a_model_and_a_report():
    rows = [[*HEADER, "simulated"], *([m, f"<b>{die}", *rest, 1] for m, die, *rest in ROWS)]
    output = command("train", "flow", "line.yaml", write(rows))
    report = Path("flow.report.html").read_text().partition("<body>")[2]
    for words in (
        "Simulated",
        "Tadmor-Klein",
        "Wall slip",
        "ridge",
        "SVR",
        "tree",
        "forest",
        "MLP",
    ):
        assert words in output
        assert words in report
    for title in ("Throughput against pressure", "Residuals", "Learning curves", "Sensitivity"):
        assert title in report
    assert "<b>wide" not in report
    model = json.loads(Path("flow.json").read_text())
    assert (model["law"]["kind"], model["provenance"]["simulated"]) == ("screw", True)


def test_a_second_training_writes_a_candidate_and_can_be_told_what_to_serve():
    train()
    active = Path("flow.json").read_text()
    assert "activate line.yaml --line tube --model flow" in train(
        (HEADER, *ROWS), "--serve", "wall-slip"
    )
    assert Path("flow.json").read_text() == active
    assert json.loads(Path("flow.candidate.json").read_text())["law"]["kind"] == "wall-slip"


def test_predict_gives_each_rows_steady_state_and_marks_extrapolations():
    train()
    header = ["material", "die", "screw_speed", "head", "line_speed", "outer_diameter"]
    given, by_die, fast, other, no_die = predict(
        [
            header,
            ["", "", 80, 150, 9.6, 16],
            ["pp", "narrow", 100, "", "", ""],
            ["", "", 190, 200, "", ""],
            ["PE", "", 80, 150, "", ""],
            ["", "", 80, "", "", ""],
        ]
    )
    assert float(given["tube.WeightPerMetre"]) == pytest.approx(50, rel=0.005)
    assert float(given["tube.InnerDiameter"]) == pytest.approx(13.611, rel=0.002)
    assert (given["InTrainingRange"], given["Reason"]) == ("True", "")
    found = float(by_die["head"]), float(by_die["flow.Mass"])
    assert found == pytest.approx(steady(100, "narrow"), rel=0.01)
    assert float(fast["flow.Mass"]) > 60
    assert float(other["flow.Mass"]) == pytest.approx(28.8 * 0.78 / 0.75, rel=0.02)
    assert fast["InTrainingRange"] == other["InTrainingRange"] == "False"
    assert no_die["flow.Mass"] == ""
    assert "Name the die" in no_die["Reason"]


def test_predict_adds_the_pressure_network_and_runs_on_its_head_pressure():
    header = ["screw_speed", "motor_current", "mandrel_turns", "melt_temperature"]
    (row,) = predict([header, [80, 32, 4.27, 225]], DEMO_CONFIG)
    assert float(row["p4.Network"]) < float(row["head.Network"]) == float(row["head"])
    assert 22 < float(row["flow.Mass"]) < 36


def test_predict_needs_none_of_the_pressure_networks_other_inputs():
    (row,) = predict([["screw_speed", "melt_temperature", "head"], [80, 225, 150]], DEMO_CONFIG)
    assert 22 < float(row["flow.Mass"]) < 36


def test_advise_answers_the_reverse_of_predict():
    train()
    output = command("advise", "line.yaml", "--die", "usual", "--weight", 50, "--line-speed", 9.6)
    assert float(output.partition("Screw speed")[2].split()[0]) == pytest.approx(80, abs=0.4)
    assert "Uncertain" in command(
        "advise", "line.yaml", "--die", "wide", "--weight", 50, "--line-speed", 20
    )


def test_one_timed_catch_gives_an_output_per_revolution():
    assert "Uncertain" in train(
        [["material", "screw_speed", "grams", "seconds"], ["PP", 80, 960, 120]]
    )
    (row,) = predict([["screw_speed"], [100]])
    assert float(row["flow.Mass"]) == pytest.approx(36)
    assert "per revolution" in row["Reason"]


def _german():
    rows = [HEADER, *([str(cell).replace(".", ",") for cell in row] for row in ROWS)]
    return write([["Läufe im März"], [], *rows, [""] * 6], "other.csv", ";", "cp1252")


def _unicode_text():
    header = [
        "Material",
        "Die",
        "Screw speed [rpm]",
        "Melt temperature",
        "Head",
        "Mass flow (kg/h)",
    ]
    return write([header, *ROWS], "other.txt", "\t", "utf-16")


def _other_units():
    header = [*HEADER[:4], "head [MPa]", "mass_flow [g/min]"]
    return write([header, *([*row[:4], row[4] / 10, row[5] / 0.06] for row in ROWS)], "other.csv")


def _timed_catches():
    rows = [[*row[:5], row[5] / 0.03, 120] for row in ROWS]
    return write([[*HEADER[:5], "grams", "seconds"], *rows], "other.csv", encoding="utf-8-sig")


def _workbook():
    book = openpyxl.Workbook()
    for row in (HEADER, *ROWS):
        book.active.append(row)
    book.save("other.xlsx")
    return "other.xlsx"


@pytest.mark.parametrize("save", [_german, _unicode_text, _other_units, _timed_catches, _workbook])
def test_runs_read_the_same_however_they_were_saved(save):
    plain, other = runs_in(write([HEADER, *ROWS])).runs, runs_in(save()).runs
    assert list(other.die) == list(plain.die)
    np.testing.assert_allclose(other.features(), plain.features())
    np.testing.assert_allclose(other.mass_flow_kg_h, plain.mass_flow_kg_h)


@pytest.mark.parametrize(
    ("column", "cell", "words"),
    [
        (0, "PPP", r'runs.csv:3.*no material "PPP". Did you mean "PP"'),
        (0, "", r"runs.csv:3.*Name the material"),
        (2, 8000, r"runs.csv:3.*screw_speed is 8000 rpm"),
        (4, "high", r'runs.csv:3.*"high" is not a number'),
        (5, -3, r"runs.csv:3.*the flow is -3 kg/h"),
    ],
)
def test_a_bad_cell_is_named_and_nothing_is_written(column, cell, words):
    rows = [list(row) for row in ROWS]
    rows[1][column] = cell
    with pytest.raises(UserError, match=words):
        train([HEADER, *rows])
    assert not Path("flow.json").exists()


def test_a_run_that_the_others_contradict_is_named_and_left_out():
    files = runs_in(write([HEADER, *ROWS, ["PP", "usual", 80, 220, 150, 288]]))
    assert len(files.runs) == len(ROWS)
    assert "runs.csv:11" in files.set_aside[0]


@pytest.mark.parametrize(
    ("name", "old", "new", "words"),
    [
        ("line.yaml", "head", "tip", 'trained on "head"'),
        ("line.yaml", "[0, 200]", "[0, 20]", "trained up to 120 rpm"),
        ("line.yaml", "melt: 0.75", "melt: 750", "Divide kg/m³ by 1000"),
        ("flow.json", '"version": 1', '"version": 2', "version"),
    ],
)
def test_a_model_or_material_that_does_not_fit_is_refused(name, old, new, words):
    train([HEADER, *ROWS[:3]])
    Path(name).write_text(Path(name).read_text().replace(old, new))
    with pytest.raises(UserError, match=words):
        product_settings(load_config(Path("line.yaml")), "tube")


def test_fit_material_prints_an_entry_that_the_config_takes():
    resin = RESINS["PP"]
    rheometer = [["temperature", "shear_rate", "viscosity"]] + [
        [t, rate, round(viscosity_pa_s(resin.viscosity, t, rate), 2)]
        for t in (200, 220, 240)
        for rate in (10, 100, 1000)
    ]
    pvt = [["Temperature [°C]", "Pressure [MPa]", "Density [kg/m³]"]] + [
        [t, mpa, round(1000 * density_g_cm3(resin.tait, t, 10 * mpa), 1)]
        for t in range(40, 250, 15)
        for mpa in (20, 60, 100)
    ]
    tables = ["--rheometer", write(rheometer, "r.csv"), "--pvt", write(pvt, "p.csv")]
    entry = yaml.safe_load(command("fit-material", "PP: no. 1", *tables))["materials"]["PP: no. 1"]
    material = MaterialConfig.model_validate(entry).material()
    assert material.melt_density_g_cm3(220) == pytest.approx(0.742, abs=0.001)
    assert material.solid_density_g_cm3 == pytest.approx(0.904, abs=0.001)
    assert material.viscosity.n == pytest.approx(0.38, abs=0.001)


def test_catches_are_read_under_everyday_headers_in_pounds():
    header = ["Date", "Resin", "Die", "Screw RPM", "Melt Temp (F)", "Head Pressure (psi)"]
    header += ["Catch time (min)", "Catch weight (lb)", "Notes"]
    rows = [
        ["3/4/2026", material, die, rpm, 428, bar * 14.503774, 2, kg_h / 30 / 0.45359237, ""]
        for material, die, rpm, _, bar, kg_h in ROWS
    ]
    plain, typed = runs_in(write([HEADER, *ROWS])), runs_in(write([header, *rows], "typed.csv"))
    np.testing.assert_allclose(typed.runs.features(), plain.runs.features(), rtol=1e-6)
    np.testing.assert_allclose(typed.runs.mass_flow_kg_h, plain.runs.mass_flow_kg_h)
    assert '"Catch weight (lb)" as grams' in typed.notes[0]


def test_one_message_names_every_header_to_change():
    with pytest.raises(UserError) as refusal:
        runs_in(write([["Stoff", "die", "n", "melt_temperature", "PT4", "Output"], *ROWS]))
    for name in ("screw_speed", "head", "material", "mass_flow", "Stoff", "n", "PT4", "Output"):
        assert f'"{name}"' in str(refusal.value)


@pytest.mark.parametrize(
    ("header", "cell"), [("head pressure", 280), ("P_head", 280), ("Head Pressure (MPa)", 28)]
)
def test_predict_reads_a_pressure_under_an_everyday_header(header, cell):
    rows = [["Trial", "screw_speed", header], [1, 80, cell]]
    assert predict(rows, DEMO_CONFIG) == predict([["screw_speed", "head"], [80, 280]], DEMO_CONFIG)


@pytest.mark.parametrize(("header", "cell"), [("PT4", 280), ("pressure", "280 bar"), ("Mix", "PP")])
def test_predict_refuses_a_column_that_may_be_a_setting(header, cell):
    with pytest.raises(UserError, match=f'not clear what is in column "{header}"'):
        predict([["screw_speed", header], [80, cell]], DEMO_CONFIG)
