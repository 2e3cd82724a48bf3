import pytest
from hypothesis import given
from hypothesis import strategies as st

from extruder_gateway.config.gateway import load_config
from extruder_gateway.errors import UserError

CONFIG = """\
materials:
  PP:
    density: {melt: 0.742, solid: 0.906}
lines:
  tube:
    inputs:
      screw_speed: {range: [0, 200]}
      melt_temperature: {range: [0, 400], unit: °C}
    pressures:
      head:
        range: [0, 700]
        alarm_high: 260
      p4: {range: [0, 500], after_screen: true}
    flow: {model: flow.json, pressure: head, material: PP}
"""
HEAD = "lines.tube.pressures.head"
LIMIT = "alarm_high: 260"


@pytest.mark.parametrize("name", ["examples/tube-line.yaml", "recyplast/line.yaml"])
def test_reference_configs_load_unchanged(shared, name):
    config = load_config(shared / name)
    assert config.lines[config.pick_line(None)].pressure_model.parent == (shared / name).parent


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_config_saved_on_windows_or_pasted_from_the_web_is_the_same(load, encoding, line_end):
    saved = CONFIG.replace("\n", line_end).replace(": ", ":\xa0").replace("  ", "\xa0 ")
    assert load(saved, encoding) == load(CONFIG)


@pytest.mark.parametrize("word", ["no", "on", "1e3", "010", "12:30", "2026-03-04", "1.50"])
def test_text_stays_as_it_was_typed(load, word):
    line = load(CONFIG.replace(LIMIT, f"column: {word}")).lines["tube"]
    assert line.tags["head"].column == word


@pytest.mark.parametrize(("typed", "limit"), [("010", 10), ("1e2", 100), ('"260"', 260)])
def test_numbers_are_decimal(load, typed, limit):
    assert load(CONFIG.replace("260", typed)).lines["tube"].pressures["head"].alarm_high == limit


def test_names_may_be_numbers(load):
    config = load(CONFIG.replace("tube", "04").replace("PP", "4711"))
    assert config.lines["04"].flow.material == "4711"


def test_lines_can_share_settings_through_anchors(load):
    text = CONFIG.replace("tube:", "tube: &first") + "  other: {<<: *first, pressure_model: p.json}"
    config = load(text)
    assert config.lines["other"].pressures == config.lines["tube"].pressures
    with pytest.raises(UserError, match="--line: tube, other"):
        config.pick_line(None)


@pytest.mark.parametrize(
    ("unit", "standard"), [("degC", 100), ("C", 100), ("deg F", 37.78), ("℃", 100), ("K", -173.15)]
)
def test_units_have_their_ordinary_spellings(load, unit, standard):
    tag = load(CONFIG.replace("°C", unit)).lines["tube"].tags["melt_temperature"]
    assert tag.from_log.to_standard(100) == pytest.approx(standard, abs=0.01)


MISTAKES = [
    (LIMIT, "unit: barr", f'12: {HEAD}.unit: "barr" is not a pressure unit. Use bar, psi'),
    (LIMIT, "alarm_hihg: 260", f'12: {HEAD}.alarm_hihg: is not a known key. Did you mean "alarm_h'),
    (LIMIT, "alarm_high:", f"12: {HEAD}.alarm_high: has no value"),
    (LIMIT, "alarm_high: 2600", f"12: {HEAD}.alarm_high: 2600 is outside the range"),
    (LIMIT, "alarm_low: 800", f"12: {HEAD}.alarm_low: 800 is outside the range"),
    (LIMIT, f"{LIMIT}\n        alarm_low: 260", f"13: {HEAD}.alarm_low: 260 leaves no room"),
    (LIMIT, "alarm_high: 260,5", f'12: {HEAD}.alarm_high: "260,5" has a comma'),
    (LIMIT, "alarm_high: 260 bar", f'12: {HEAD}.alarm_high: "260 bar" is not a number'),
    (LIMIT, "alarm_high: nan", f'12: {HEAD}.alarm_high: "nan" is not a number'),
    (LIMIT, "alarm_high:260", "12: this is not `key: value`"),
    (LIMIT, "range: [0, 1]", f"12: {HEAD}.range: given twice, first on line 11"),
    (LIMIT, "source: laser", f'12: {HEAD}.source: "laser" is not in `sources`'),
    (LIMIT, "column: P4", "13: lines.tube.pressures.p4.column: head already reads"),
    (LIMIT, "column: “Head”", f"12: {HEAD}.column: has typographic quotes"),
    (LIMIT, 'column: "C:\\Users"', "12: a backslash"),
    (LIMIT, 'column: "Head', "12: a quotation mark is never closed"),
    (LIMIT, "unit: %", "12: a value that starts with a symbol"),
    (LIMIT, "column: !secret x", f"12: {HEAD}.column: tags"),
    (LIMIT, "column: \x07", "12: a control character"),
    ("        alarm", "\talarm", "12: this line is indented with a tab"),
    ("range: [0, 700]", "rnge: [0, 700]", f"11: {HEAD}.rnge: is not a known key. Did you mean"),
    ("range: [0, 700]", "unit: bar", f"10: {HEAD}.range: is missing"),
    ("[0, 700]", "[0, 1,5]", f"11: {HEAD}.range: has 3 entries and takes 2. A comma separates"),
    ("[0, 700]", "[700]", f"11: {HEAD}.range: has too few entries"),
    ("[0, 700]", "0-700", f'11: {HEAD}.range: "0-700" is not a list'),
    ("[0, 700]", "[700, 0]", f"11: {HEAD}.range: the low end must come first"),
    ("[0, 700]", "[0, 700", "11: a bracket is not closed"),
    ("0.742", "0,742", '3: materials.PP.density.melt: "0,742" has a comma'),
    ("screw_speed", "screwspeed", "7: lines.tube.inputs.screwspeed: is not a known input. Did y"),
    ("screw_speed", "line_speed", "6: lines.tube.inputs: screw_speed is missing"),
    ("p4:", "die 1:", '13: lines.tube.pressures.die 1: "die 1" cannot be part of a node id'),
    ("p4:", "flow:", "13: lines.tube.pressures.flow: another signal or output has this name"),
    ("p4:", "Head:", "13: lines.tube.pressures.Head: another signal"),
    ("tube:", "a/b:", '5: lines.a/b: "a/b" cannot be part'),
    ("pressure: head", "pressure: haed", '14: lines.tube.flow.pressure: "haed" is not in'),
    ("pressure: head", "pressure: p4", "14: lines.tube.flow.pressure: p4 is after the screen"),
    ("material: PP", "material: PE", '14: lines.tube.flow.material: "PE" is not in `materials`'),
    (", material: PP", "", "14: lines.tube.flow: needs a material"),
    ("PP}\n", "PP}\n    tube: {die_to_laser_m: 6}", "15: lines.tube.tube: needs line_speed"),
    ("PP}\n", "PP}\nproducts: {a: {material: X}}", '15: products.a.material: "X" is not in'),
    ("PP}\n", "PP}\n---\nlines: {}", "16: a second document"),
]


@pytest.mark.parametrize(("old", "new", "message"), MISTAKES, ids=[m[2] for m in MISTAKES])
def test_mistake_gets_one_message_with_its_line_and_key(load, old, new, message):
    with pytest.raises(UserError) as refused:
        load(CONFIG.replace(old, new))
    assert f"line.yaml:{message}" in str(refused.value)
    assert "\n" not in str(refused.value)


LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("# nothing\n", "is empty"),
        ("[" * 100_000, "nested deeper"),
        (LAUGHS, "with its aliases"),
        ("a: &a [*a]", "define &a above"),
        ("#" * 4_000_001, "limit of 4 MB"),
    ],
    ids=range(5),
)
def test_document_past_a_limit_is_refused(load, text, message):
    with pytest.raises(UserError, match=message):
        load(text)


@given(
    st.integers(0, len(CONFIG)), st.integers(0, 12), st.text(" \t\n:,-[]{}#&*!?|'\"0a", max_size=3)
)
def test_any_slip_of_the_keyboard_loads_or_names_a_line(tmp_path_factory, at, deleted, typed):
    path = tmp_path_factory.getbasetemp() / "slip.yaml"
    path.write_text(CONFIG[:at] + typed + CONFIG[at + deleted :], encoding="utf-8")
    try:
        outcome = "slip.yaml:0" if load_config(path).lines else ""
    except UserError as error:
        outcome = str(error)
    assert outcome.partition("slip.yaml:")[2][:1].isdigit()
