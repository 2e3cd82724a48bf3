import json
from pathlib import Path

import pytest

from extruder_gateway.config.activation import activate
from extruder_gateway.config.model_files import report_of, save_model
from extruder_gateway.config.settings import load_settings
from extruder_gateway.errors import UserError

ROOT = Path(__file__).parents[3]
MODEL = (ROOT / "models/demo/pressure.json").read_text(encoding="utf-8")
FLOW_MODEL = (ROOT / "models/demo/flow.json").read_text(encoding="utf-8")
CONFIG = """\
materials: {PP: {density: {melt: 0.742, solid: 0.906}}}
lines:
  tube: &tube
    inputs:
      screw_speed: {range: [0, 200]}
      motor_current: {range: [0, 80]}
      mandrel_turns: {range: [0, 10]}
      melt_temperature: {range: [0, 400]}
    pressures:
      p1: {range: [0, 1400]}
      p2: {range: [0, 1400]}
      p3: {range: [0, 1400]}
      head: {range: [0, 700]}
      p4: {range: [0, 500]}
      spare: {range: [0, 50], unit: MPa, alarm_high: 30}
    pressure_model: pressure.json
    flow: {model: flow.json, pressure: head, material: PP}
  twin: *tube
"""


def changed(**keys):
    return json.dumps(json.loads(MODEL) | keys, indent=1)


@pytest.fixture
def model_path(tmp_path):
    (tmp_path / "pressure.json").write_text(MODEL, encoding="utf-8")
    return tmp_path / "pressure.json"


def test_line_without_models_still_has_settings_in_standard_units(load):
    settings = load_settings(load(CONFIG), "tube")
    assert (settings.pressure_model, settings.product.model) == (None, None)
    assert (settings.pressures["spare"].high, settings.pressures["spare"].alarm_high) == (500, 300)


def test_lines_share_one_reading_of_a_model_until_the_file_changes(load, model_path):
    config = load(CONFIG)
    first = load_settings(config, "tube").pressure_model
    assert load_settings(config, "twin").pressure_model is first
    model_path.write_text(changed(set_aside={"spare": "dead"}))
    assert load_settings(config, "tube").pressure_model.set_aside == {"spare": "dead"}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("p3:", "p5:", r'ranges\.p3: the model was trained with "p3", which line tube lacks'),
        ("motor_current", "line_speed", '"motor_current", which line tube lacks'),
        ("[0, 80]", '[0, 80], unit: "%"', r"in A, but lines\.tube\.inputs\.motor_current is in %"),
        ("[0, 700]", "[0, 700], unit: psi", r"lines\.tube\.pressures\.head reads 0 to 48\.26 bar"),
    ],
)
def test_model_for_other_signals_or_units_is_refused(load, model_path, old, new, message):
    with pytest.raises(UserError, match=rf"pressure\.json:\d\d+: .*{message}.*train pressure"):
        load_settings(load(CONFIG.replace(old, new)), "tube")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (MODEL[:900], "cut short"),
        ("", "cut short"),
        ("[" * 100_000, "damaged"),
        ("[]", "not an extruder-gateway pressure model"),
        (FLOW_MODEL, 'but "extruder-gateway flow model"'),
        (changed(version=2, novelty=1), ":3: version: version 2 is newer"),
        (changed(networks=[]), r":\d\d+: networks: has too few entries. Restore"),
        (changed(blind_rmse_bar={"p1": float("nan")}), r"blind_rmse_bar\.p1: .*not a number"),
        (MODEL.replace("{", '{"version": 1,', 1), "version: given twice"),
    ],
    ids=range(9),
)
def test_file_that_is_no_usable_model_is_refused(load, model_path, text, message):
    model_path.write_text(text, encoding="utf-8")
    with pytest.raises(UserError, match=message):
        load_settings(load(CONFIG), "tube")


def test_new_model_waits_as_a_candidate_until_activated_and_can_go_back(load, model_path):
    config = load(CONFIG)

    def active():
        return load_settings(config, "tube").pressure_model

    old = active()
    new = old.model_copy(update={"set_aside": {"spare": "dead"}})
    candidate = save_model(model_path, new)
    assert (candidate.name, active()) == ("pressure.candidate.json", old)
    report_of(model_path).write_text("old")
    report_of(candidate).write_text("new")
    assert activate(config, "tube", None, back=False) == [model_path]
    assert (candidate.exists(), active()) == (False, new)
    for expected in ((old, "old"), (new, "new")):
        activate(config, "tube", None, back=True)
        assert (active(), report_of(model_path).read_text()) == expected
    with pytest.raises(UserError, match="Nothing to activate"):
        activate(config, "tube", None, back=False)


def test_candidate_that_does_not_fit_changes_nothing(load, model_path, tmp_path):
    config = load(CONFIG)
    (tmp_path / "pressure.candidate.json").write_text(changed(set_aside={"spare": "dead"}))
    (tmp_path / "flow.candidate.json").write_text(MODEL, encoding="utf-8")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(UserError, match=r"flow\.candidate\.json"):
        activate(config, "tube", None, back=False)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
    assert activate(config, "tube", "pressure", back=False) == [model_path]


def test_candidate_must_fit_every_line_that_shares_the_file(load, model_path, tmp_path):
    other = "{inputs: {screw_speed: {range: [0, 200]}}, pressure_model: pressure.json}"
    config = load(CONFIG.replace("*tube", other))
    (tmp_path / "pressure.candidate.json").write_text(MODEL, encoding="utf-8")
    with pytest.raises(UserError, match="line twin lacks"):
        activate(config, "tube", None, back=False)
