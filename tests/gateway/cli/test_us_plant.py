import csv
import json

import pytest
import yaml

from extruder_gateway.config.gateway import load_config
from extruder_gateway.config.product_settings import bare_product_settings
from extruder_gateway.config.tolerance_check import objections
from extruder_gateway.logs.options import ReadOptions
from extruder_gateway.logs.signals import read_signals
from extruder_gateway.mqtt.messages import cycle_message
from extruder_gateway.training.flow.runs import read_runs
from extruder_sim.scenario import Scenario
from extruder_sim.serving.line import serve_line
from extruder_sim.simulation import Simulation
from testbed.commands import command, export, rows_of
from testbed.site import produce, tube_line
from testbed.waiting import running
from tests.gateway.cli import test_commissioning
from tests.gateway.us_plant import METRIC, PRODUCT, PSI_PER_BAR, have_trouble, us_line


def metric_in(rows):
    texts = {text.replace(PRODUCT, "") for row in rows for cell in row.items() for text in cell}
    return sorted(filter(METRIC.search, texts))


@pytest.fixture
async def rig(make_rig):
    rig = await make_rig(us_line())
    rig.readings["zone1"] = 200.0
    return rig


async def test_an_export_and_its_replay_are_in_the_plants_units(rig):
    await have_trouble(rig)
    exported, path = export(rig), rig.path.with_name("out.csv")
    command("replay", rig.path, path, "--out", path.with_name("replay.csv"))
    replayed = rows_of(path.with_name("replay.csv"))

    for rows in (exported, replayed):
        assert metric_in(rows) == []
        assert (rows[-1]["head.Measured"], rows[-1]["zone1.Measured"]) == ("4000.0", "392.0")
        assert rows[-1]["p3.Reason"].startswith("Reads -5,802 psi")
        assert rows[-1]["product.Name"] == PRODUCT
        running_well = rows[190]
        assert float(running_well["tube.OuterDiameter"]) == pytest.approx(0.63, abs=0.01)
        assert float(running_well["tube.WeightPerMetre"]) == pytest.approx(51, abs=3)
        assert float(running_well["tube.WeightPer100Ft"]) == pytest.approx(3.43, abs=0.2)
    assert (exported[-1]["head"], exported[-1]["zone1 (°F)"]) == ("4000", "392")
    assert float(exported[-1]["melt_temperature (°F)"]) == pytest.approx(
        rig.readings["melt_temperature"] * 1.8 + 32
    )
    signals = read_signals(path, rig.config.lines["tube"]).signals
    assert {n: values[:][-1] for n, values in signals.items()} == pytest.approx(
        {name: rig.readings[name] for name in rig.config.lines["tube"].all_tags}, rel=1e-5
    )


async def test_exported_records_are_in_the_plants_units_but_for_peoples_own_words(rig):
    await produce(rig, 200)
    grams = rig.value("tube.WeightPerMetre").value * 3.048
    sample = {"length_m": 3.048, "grams": grams}
    await rig.action_runner.perform(
        "anna", "tube", "EnterWeighedLength", sample, "cut with a 5 mm blade"
    )
    await rig.step(3, head=4000 / PSI_PER_BAR)

    alarms = export(rig, "--what", "alarms")
    assert metric_in(alarms) == []
    messages = " ".join(row["message"] for row in alarms)
    assert "limit of 3,800 psi" in messages
    assert "limit of 0.0525 in" in messages
    (entry,) = export(rig, "--what", "audit")
    assert entry["parameters"].startswith(f"length_ft=10.0 ounces={grams / 28.349523:.6g} ")
    assert entry["note"] == "cut with a 5 mm blade"
    (run,) = export(rig, "--what", "samples")
    assert float(run["mass_flow (lb/h)"]) == pytest.approx(65, abs=5)
    line, settings = rig.config.lines["tube"], bare_product_settings(rig.config, "tube")
    runs = read_runs([rig.path.with_name("out.csv")], line, settings, ReadOptions()).runs
    ((stored, *_),) = [await rig.store.samples()]
    assert runs.mass_flow_kg_h[0] == pytest.approx(stored.sample.mass_flow_kg_h, rel=1e-5)
    assert runs.temperature_c[0] == pytest.approx(stored.sample.melt_temperature_c, rel=1e-5)


async def test_the_broker_gets_the_plants_units(rig):
    await have_trouble(rig)
    (row,) = await rig.store.rows_after(rig.store.next_number - 2, 1)
    message = json.loads(cycle_message(row, rig.config.plant_units, late=False))
    values = message["values"]
    assert (values["head.Measured"]["value"], values["head.Measured"]["unit"]) == (4000, "psi")
    assert values["product.WeightPer100FtLow"] == {
        "value": 3.16,
        "quality": "Good",
        "unit": "lb/100 ft",
    }
    speed_ft_min = rig.readings["line_speed"] / 0.3048
    assert message["inputs"]["line_speed"] == pytest.approx(speed_ft_min)
    assert message["input_units"]["line_speed"] == "ft/min"
    message["values"] = {name: entry for name, entry in values.items() if "PerMetre" not in name}
    assert not METRIC.search(json.dumps(message, ensure_ascii=False).replace(PRODUCT, ""))


def test_predict_gives_back_the_tube_that_advise_was_asked_for(tmp_path):
    config, points, out = (tmp_path / name for name in ("line.yaml", "points.csv", "out.csv"))
    config.write_text(us_line())
    sizes = "--outer-diameter", 0.63, "--wall", 0.047
    advice = command("advise", config, *sizes, "--line-speed", 30)
    assert "Line speed 30.00 ft/min" in advice
    assert not METRIC.search(advice.replace(PRODUCT, ""))
    rpm = advice.partition("Screw speed ")[2].split()[0]
    with points.open("w", newline="") as file:
        header = "product", "screw_speed", "line_speed", "outer_diameter"
        csv.writer(file).writerows([header, (PRODUCT, rpm, 30, 0.63)])

    assert "line_speed to be in ft/min" in command("predict", config, points, "--out", out)
    (row,) = rows_of(out)
    assert (row["line_speed"], row["outer_diameter"]) == ("30", "0.63")
    assert float(row["tube.WallThickness"]) == pytest.approx(0.047, rel=0.005)
    assert f"{float(row['head']):,.0f}"[:3] in advice


INCHES = {"outer_diameter": [0.622, 0.638], "wall_thickness": [0.043, 0.051]}
MILLIMETRES = {"outer_diameter": [15.8, 16.2], "wall_thickness": [1.1, 1.3]}


def with_products(folder, units, *tolerances, port=4840):
    document = yaml.safe_load(tube_line()) | ({"units": units} if units else {})
    document["products"] = {
        f"p{n}": {"material": "PP", "tolerances": limits} for n, limits in enumerate(tolerances)
    }
    document["lines"]["tube"]["flow"]["product"] = "p0"
    document["lines"]["tube"]["plc"]["endpoint"] = f"opc.tcp://127.0.0.1:{port}"
    (folder / "line.yaml").write_text(yaml.safe_dump(document))
    return folder / "line.yaml"


@pytest.mark.parametrize(
    ("units", "tolerances", "chosen", "certain"),
    [
        (None, [MILLIMETRES], None, []),
        ("us", [INCHES, {"weight_per_100ft": [3.2, 3.7]}], None, []),
        (None, [INCHES], None, [True]),
        ("us", [MILLIMETRES], None, [True]),
        (None, [{"wall_thickness": [0.043, 0.051]}], None, [True]),
        ("us", [{"weight_per_metre": [3.2, 3.7]}], None, [True]),
        (None, [MILLIMETRES, INCHES], None, [False]),
        (None, [MILLIMETRES, INCHES], "p1", [True]),
        (None, [MILLIMETRES, {"outer_diameter": [3.9, 4.1]}], None, []),
        (None, [{}, {"outer_diameter": [3.9, 4.1]}], None, []),
    ],
)
def test_tolerances_are_compared_with_a_16_mm_tube(tmp_path, units, tolerances, chosen, certain):
    config = load_config(with_products(tmp_path, units, *tolerances))
    found = objections(bare_product_settings(config, "tube"), 16.0, chosen, config.plant_units)
    assert [objection.is_certain for objection in found] == certain


async def test_check_objects_to_inches_that_are_read_as_millimetres(
    tmp_path, free_port, monkeypatch
):
    monkeypatch.setattr("extruder_gateway.opcua.plc.failures.silence_logs", lambda: None)
    port, simulation = free_port(), Simulation(Scenario(seed=1, duration_s=10**4))
    async with (
        serve_line(simulation, port) as line,
        running(line.tags.follow(lambda s: line.values_at(200 + s), 1, 10**4)),
    ):
        path = with_products(tmp_path, None, INCHES, port=port)
        passed, said = await test_commissioning.command("check", path)
        assert not passed
        assert '"p0" has outer diameter 0.622 to 0.638 mm' in said
        passed, said = await test_commissioning.command(
            "check", with_products(tmp_path, "us", INCHES, port=port)
        )
        assert passed, said
        assert " psi (the tag holds " in said


def test_runs_typed_in_the_plants_units_train_the_model_that_the_simulators_own_do(tmp_path):
    document = yaml.safe_load(tube_line()) | {"units": "us"}
    (config := tmp_path / "line.yaml").write_text(yaml.safe_dump(document))
    command("simulate", "--steady-runs", "--out", metric := tmp_path / "metric.csv")
    with (typed := tmp_path / "typed.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["screw_speed", "melt_temperature", "head", "mass_flow"])
        for row in rows_of(metric):
            melt_f, head_psi = (
                float(row["melt_temperature"]) * 1.8 + 32,
                float(row["head"]) * PSI_PER_BAR,
            )
            writer.writerow(
                [row["screw_speed"], melt_f, head_psi, float(row["mass_flow"]) * 2.204623]
            )
    loaded = load_config(config)
    line, settings = loaded.lines["tube"], bare_product_settings(loaded, "tube")
    ours, theirs = (
        read_runs([path], line, settings, ReadOptions(), loaded.plant_units).runs
        for path in (metric, typed)
    )
    for name in ("pressure_bar", "temperature_c", "mass_flow_kg_h"):
        assert getattr(theirs, name) == pytest.approx(getattr(ours, name), rel=1e-6)

    document["lines"]["tube"]["flow"]["model"] = "flow.json"
    config.write_text(yaml.safe_dump(document))
    said = command("train", "flow", config, typed, "--quick")
    assert "head to be in psi, mass_flow to be in lb/h" in said
    (report,) = tmp_path.glob("*.html")
    words = (
        report.read_text().partition("</head>")[2].replace("\\u00b3", "³").replace("\\u002f", "/")
    )
    assert "RMSE in in³/min" in words
    # Plotly has a kind of plot by that name.
    assert not METRIC.search(said + words.replace('"bar"', ""))


def test_predict_takes_a_weight_that_fills_the_diameter_for_a_rod(tmp_path):
    config, points, out = (tmp_path / name for name in ("line.yaml", "points.csv", "out.csv"))
    config.write_text(us_line())
    # 3.4 lb/100 ft of this material is a rod of 0.333 in.
    points.write_text(
        "screw_speed,line_speed,head,outer_diameter\n80,31.5,2200,0.33\n80,31.5,2200,0.3"
    )
    command("predict", config, points, "--out", out)
    rod, impossible = rows_of(out)
    assert (rod["tube.InnerDiameter"], rod["tube.WallThickness"]) == ("0", "0.165")
    assert (impossible["tube.InnerDiameter"], impossible["Reason"][:10]) == ("", "impossible")
