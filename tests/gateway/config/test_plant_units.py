import ast
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import extruder_gateway.core
import extruder_models.flow
from extruder_gateway.config.gateway import load_config
from extruder_gateway.config.plant_units import QUANTITIES, Units, UnitsConfig
from extruder_gateway.config.published import Published
from extruder_gateway.config.settings import load_settings
from extruder_gateway.core.outputs import outputs_of
from extruder_gateway.core.values import Kind, Value
from extruder_gateway.errors import UserError

NAMES = ["6 mm tube", "16 mm", "20 mm", "PP 3 mm regrind", '1/2" x 2 mm']
US = Units(UnitsConfig(system="us"), NAMES, ["g rms", "bar"])
STANDARD = [next(iter(quantity.units)) for quantity, _ in QUANTITIES.values()]
CONFIG = """
materials: {PP: {density: {melt: 0.74, solid: 0.9}}}
products:
  6 mm tube:
    material: PP
    tolerances: {outer_diameter: [0.5, 0.625], weight_per_100ft: [3, 3.5]}
lines:
  tube:
    inputs: {screw_speed: {range: [0, 200]}, line_speed: {range: [0, 100], unit: ft/min}}
    pressures: {head: {range: [0, 10000], unit: psi, alarm_high: 3800}}
    flow: {model: none.json, pressure: head, product: 6 mm tube}
    tube: {die_to_laser_ft: 20}
"""


@pytest.fixture
def with_units(tmp_path):
    def load(units):
        (tmp_path / "line.yaml").write_text(f"units: {units}{CONFIG}", encoding="utf-8")
        return load_config(tmp_path / "line.yaml")

    return load


@pytest.mark.parametrize(
    ("held", "unit", "shown"),
    [
        ("bar", "psi", 1450.377),
        ("°C", "°F", 212),
        ("mm", "in", 3.937008),
        ("m", "ft", 328.084),
        ("m/min", "ft/min", 328.084),
        ("kg", "lb", 220.4623),
        ("g", "oz", 3.527396),
        ("kg/h", "lb/h", 220.4623),
        ("cm³/min", "in³/min", 6.102374),
        ("g/m", "lb/100 ft", 6.71969),
        ("kWh/kg", "kWh/lb", 45.35924),
        ("MPa", "psi", 14503.77),
        ("rpm", "rpm", 100),
    ],
)
def test_a_hundred_of_each_unit_in_a_us_plant(held, unit, shown):
    to = US.of(held)
    assert (to.unit, to.shown(100.0)) == (unit, pytest.approx(shown))
    assert to.typed(shown) == pytest.approx(100)
    assert to.shown(np.array([100.0])) == pytest.approx([shown])


def test_an_interval_of_temperature_has_no_offset():
    assert US.of("°C").amount(200, 0, plus_minus=5) == "392 ± 9 °F"


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("head read over its limit of 262.001 bar.", "head read over its limit of 3,800 psi."),
        ("over its limit of 260 bar, going by p3", "over its limit of 3,771 psi, going by p3"),
        ("Reads 3 bar where about 150 is usual.", "Reads 44 psi where about 2,180 psi is usual."),
        ("Reads -175 bar, below its range", "Reads -2,538 psi, below its range"),
        ("Reads 1e+06 bar", "Reads 14,503,774 psi"),
        ("Jumped from 213 to 20 °C, faster", "Jumped from 415 to 68 °F, faster"),
        ("Rose by 10 °C to 200 ± 5 °C", "Rose by 18 °F to 392 ± 9 °F"),
        ("the product's limit of 26.9875 mm.", "the product's limit of 1.0625 in."),
        ("the product's limit of 16 mm.", "the product's limit of 0.63 in."),
        ("Frozen at 20 mm. Check", "Frozen at 0.787 in. Check"),
        ("99.2233 g for 3.048 m is +2.0% from", "3.5 oz for 10 ft is +2.0% from"),
        ("500 g in 60 s", "17.6 oz in 60 s"),
        ("51.6 ± 3.0 g/m at 9.5 m/min", "3.47 ± 0.202 lb/100 ft at 31.2 ft/min"),
        ("the flow of PP 3 mm regrind is 30 kg/h", "the flow of PP 3 mm regrind is 66.1 lb/h"),
        ('1/2" x 2 mm is at 10 bar, says "me"', '1/2" x 2 mm is at 145 psi, says "me"'),
    ],
)
def test_amounts_in_sentences_are_written_as_a_person_would(ours, theirs):
    assert US.text(ours) == theirs
    assert US.text(theirs) == theirs


@pytest.mark.parametrize(
    ("stored", "shown"),
    [("262.001", "262"), ("62.0528", "62.05"), ("-17.7778", "-17.78"), ("1.0625", "1.0625")],
)
def test_a_metric_plant_sees_a_converted_limit_rounded(stored, shown):
    text = "Reads 300.125 bar, over its limit of {} bar."
    assert Units().text(text.format(stored)) == text.format(shown)


@pytest.mark.parametrize(
    "text",
    [
        "The product is now 6 mm tube.",
        "The product is now 16 mm.",
        'There is no product "8 mm hose". The config has: 16 mm, 6 mm tube, 20 mm.',
        "At this rate p3 reaches its limit in about 20 min.",
        "gearbox is above its limit of 2 g rms.",
        "zone-1 may be 5 minutes late, at 0.9 g/cm³ and 60 rpm.",
    ],
)
def test_the_plants_own_words_and_other_units_stay(text):
    assert US.text(text) == text


@given(st.sampled_from(STANDARD), st.integers(100, 99999), st.integers(0, 3))
def test_a_limit_comes_back_as_it_was_typed(unit, digits, decimals):
    to = US.of(unit)
    typed = digits / 10 ** (0 if to.unit in ("psi", "°F") else decimals)
    assert US.text(f"limit of {to.typed(typed):g} {unit}") == f"limit of {typed:,g} {to.unit}"
    assert to.limit(to.typed(typed)) == typed


@pytest.mark.parametrize(
    ("name", "unit", "renamed"),
    [
        ("length_m", "m", "length_ft"),
        ("grams", "g", "ounces"),
        ("weight_g_m", "g/m", "weight_lb_100ft"),
        ("line_speed_m_min", "m/min", "line_speed_ft_min"),
        ("wall_mm", "mm", "wall_in"),
        ("product.WeightPerMetreLow", "g/m", "product.WeightPer100FtLow"),
    ],
)
def test_a_name_that_states_a_unit_has_another_for_the_plants(name, unit, renamed):
    assert (US.name(name, unit), US.stated_in(name)) == (renamed, unit)


def test_tolerances_are_typed_in_the_plants_units_or_those_that_their_key_states(with_units):
    product = load_settings(with_units("us"), "tube").product
    tolerances = product.products["6 mm tube"].tolerances
    assert tolerances["OuterDiameter"] == pytest.approx((12.7, 15.875))
    assert tolerances["WeightPerMetre"] == pytest.approx((44.645, 52.086), abs=1e-3)
    assert product.die_to_laser_m == pytest.approx(6.096)


def test_each_quantity_may_have_its_own_unit(with_units):
    mixed = with_units("{system: us, pressure: mpa, sample_mass: g}").plant_units
    assert [mixed.of(unit).unit for unit in ("bar", "g", "mm")] == ["MPa", "g", "in"]
    assert with_units("{temperature: degF}").plant_units.of("bar").unit == "bar"
    assert with_units("metric").plant_units.are_standard


@pytest.mark.parametrize(
    ("units", "problem"),
    [
        ("imperial", 'line.yaml:1: units: "imperial" is not known here. Use us, metric'),
        ("{pressure: psia}", 'units.pressure: "psia" is not a pressure unit. Use bar, psi'),
        ("{presure: psi}", "units.presure: is not a known key. Did you mean"),
    ],
)
def test_a_wrong_unit_is_explained(with_units, units, problem):
    with pytest.raises(UserError, match=re.escape(problem)):
        with_units(units)


def test_published_outputs_are_metric_only_under_a_name_that_says_so(with_units):
    config = with_units("us")
    held = outputs_of(load_settings(config, "tube"))
    published = Published(held, config.plant_units)
    outputs = {output.name: output for output in published.outputs}
    given = [Value("over 10 bar" if o.kind is Kind.TEXT else 100.0) for o in held]
    values = {name: v.value for name, v in zip(outputs, published.values(given), strict=True)}

    assert all("PerMetre" in name for name, o in outputs.items() if o.unit in STANDARD)
    best = outputs["head.Best"]
    assert (best.unit, best.range, best.decimals) == ("psi", (0, 10000), 1)
    assert outputs["tube.WallThickness"].decimals == 4
    assert values["tube.WeightPerMetre"] == 100
    assert values["tube.WeightPer100Ft"] == pytest.approx(6.71969)
    assert (values["head.Reason"], values["product.Name"]) == ("over 145 psi", "over 10 bar")


def sentences():
    """Each f-string of the cycle, with a placeholder for each value in it."""
    for package in (extruder_gateway.core, extruder_models.flow):
        for path in Path(package.__file__).parent.rglob("*.py"):
            for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
                if isinstance(node, ast.JoinedStr):
                    yield f"{path.name}:{node.lineno}", "".join(map(placeholder, node.values))


def placeholder(part):
    if isinstance(part, ast.Constant):
        return part.value
    if re.search(r"unit\b|UNITS\[", ast.unparse(part.value)):
        return "bar"
    return "7777" if part.format_spec and "%" not in ast.unparse(part.format_spec) else "x"


def test_no_sentence_of_the_cycle_keeps_a_metric_amount():
    unit = re.compile(rf"(?<=[\dx] )({'|'.join(map(re.escape, STANDARD))})(?![\w/])")
    bare_number = re.compile(r"7777(?! ?(%|s|min|minutes|h|hours|turns|rpm|times|A)(?!\w))")
    with_amounts = [(place, US.text(text)) for place, text in sentences() if unit.search(text)]
    assert len(with_amounts) > 15
    left = [(p, text) for p, text in with_amounts if unit.search(text) or bare_number.search(text)]
    assert left == [], "See the rules in config/unit_texts.py."
