import re
from pathlib import Path

import pytest
import yaml
from asyncua import ua
from hypothesis import given, settings
from hypothesis import strategies as st

from extruder_gateway.config.gateway import GatewayConfig
from extruder_gateway.config.source import SourceConfig
from extruder_gateway.opcua.plc.discovery.browsing import Found
from extruder_gateway.opcua.plc.discovery.draft import UNSURE, Draft
from extruder_gateway.opcua.plc.discovery.leftovers import likeliest
from extruder_gateway.opcua.plc.discovery.matching import find_matches, find_suggestions
from extruder_gateway.opcua.plc.nodes import resolve
from extruder_gateway.opcua.units import engineering_units

NAMESPACES = ["http://opcfoundation.org/UA/", "urn:plc"]


def tag(path, unit=None, value=5.0, identifier=None):
    units = unit and engineering_units(unit)
    return Found(ua.NodeId(identifier or path, 1), tuple(path.split("/")), units=units, value=value)


def drafted(*tags, namespaces=NAMESPACES):
    variables = sorted((tag(t) if isinstance(t, str) else t for t in tags), key=lambda t: t.path)
    source = SourceConfig(endpoint="opc.tcp://127.0.0.1:1")
    matches = find_matches(variables)
    leftovers = likeliest(variables, matches)
    draft = Draft(source, Path("state"), namespaces, find_suggestions(variables), leftovers)
    text = draft.text(matches)
    return text, GatewayConfig.model_validate(yaml.safe_load(text)).lines


def nodes(signals):
    return {name: (signal.node or "").partition(";s=")[2] for name, signal in signals.items()}


@pytest.mark.parametrize(
    ("feeder", "wall", "decoys"),
    [
        (
            "Feeder/Throughput",
            "Gauge/WallAvg",
            "Feeder/Throughput_SP Extruder/Throughput Feeder/TotalThroughput WallMin Firewall",
        ),
        ("Dosierung_Massenstrom", "Wanddicke", "Wasserdurchsatz Durchsatz_Soll Wanddicke_Max"),
        ("débit_doseur", "épaisseur_paroi", "débit_eau consigne_épaisseur"),
    ],
)
def test_a_feeder_and_a_wall_gauge_are_found(feeder, wall, decoys):
    text, lines = drafted("ScrewSpeed", feeder, wall, *decoys.split())
    [line] = lines.values()
    found = {"screw_speed": "ScrewSpeed", "feeder_throughput": feeder, "wall_thickness": wall}
    assert nodes(line.inputs) == found
    assert "Less likely" not in text


ROLES = ["screw_speed", "motor_current", "melt_temperature", "outer_diameter", "line_speed"]


@pytest.mark.parametrize(
    ("inputs", "pressures", "decoys"),
    [
        (
            "DB1/ScrewRPM DB1/MainMotorAmps DB1/MeltTemp DB1/Laser_OD DB1/HaulOff/Speed",
            "DB1/HeadPressure DB1/Barrel_Press_2",
            "DB1/ScrewRPM_SP DB1/Zone1Temp DB1/AirPressure DB1/HeadPressureMax DB1/FeederSpeed "
            "DB1/CurrentRecipe DB1/Compressor DB1/HeaterCurrent DB1/CurrentTime",
        ),
        (
            "rSchneckendrehzahl_Ist Motorstrom Massetemperatur Außendurchmesser "
            "Abzugsgeschwindigkeit",
            "Massedruck_1 Düsendruck",
            "rSchneckendrehzahl_Soll Öldruck Wasserdruck Zylindertemperatur Innendurchmesser "
            "Heizstrom Massedruck_Grenzwert Drucker Druckluft",
        ),
        (
            "mesure_vitesse_vis mesure_intensité_moteur température_matière diamètre_extérieur "
            "vitesse_tirage",
            "mesure_pression_1 pression_filière",
            "consigne_vitesse_vis pression_huile température_zone_01 etat_alarme_pression "
            "vitesse_doseur",
        ),
        (
            "DB5/n_Schnecke_Ist DB5/I_Motor DB5/T_Masse DB5/D_Rohr DB5/v_Abzug",
            "DB5/p_Zyl3 DB5/p_Kopf",
            "DB5/n_Schnecke_Soll DB5/nCount DB5/iStep DB5/T_Zyl3 DB5/p_Oel DB5/pNext DB5/tDelay "
            "DB5/CPU_Auslastung DB5/n_Abzug",
        ),
    ],
    ids=["English", "German", "French", "symbols"],
)
def test_signals_are_found_by_name_among_lookalikes(inputs, pressures, decoys):
    _, lines = drafted(*f"{inputs} {pressures} {decoys}".split())
    [line] = lines.values()
    assert nodes(line.inputs) == dict(zip(ROLES, inputs.split(), strict=True))
    assert set(nodes(line.pressures).values()) == set(pressures.split())


def test_the_real_lines_tags_are_found_among_its_hundred(shared):
    with (shared / "recyplast" / "recyplast_2024-07-16.csv").open() as file:
        [line] = drafted(*file.readline().strip().split(","))[1].values()
    assert nodes(line.inputs) == {
        "screw_speed": "mesure_vitesse_moteur",
        "motor_current": "mesure_courant_moteur",
        "melt_temperature": "mesure_temperature_matiere",
    }
    assert list(line.pressures) == ["p1", "p2", "p3", "p4", "matiere"]


def test_a_match_by_unit_alone_is_marked_and_keeps_the_unit():
    text, lines = drafted(tag("AI_1", "rpm"), tag("AI_2", "psi", 3000.0), tag("AI_3", "°C"))
    [line] = lines.values()
    [pressure] = line.pressures.values()
    assert nodes(line.inputs) == {"screw_speed": "AI_1"}
    assert (pressure.unit, pressure.range) == ("psi", (0, 15000))
    rows = re.findall(r"^ +(?:node|range):.*", text, re.MULTILINE)
    assert [UNSURE in row for row in rows] == [True] * 4


def test_a_tag_with_no_value_is_mentioned_but_not_used():
    text, lines = drafted("ScrewSpeed", tag("MeltPressure", value=None))
    assert lines["extruder"].pressures == {}
    assert "MeltPressure, now no value" in text


def test_each_extruder_becomes_a_line():
    paths = [f"Hall/Line {n}/{name}" for n in (1, 2) for name in ("ScrewSpeed", "DiePressure")]
    _, lines = drafted(*paths)
    assert {name: nodes(line.pressures) for name, line in lines.items()} == {
        "line1": {"die": "Hall/Line 1/DiePressure"},
        "line2": {"die": "Hall/Line 2/DiePressure"},
    }
    assert len({line.pressure_model for line in lines.values()} - {None}) == 2


def test_an_empty_plc_gives_a_valid_draft_that_says_so():
    assert "no screw speed was found" in drafted()[0]


@pytest.mark.parametrize("name", ["No", "State", "Screw Speed", "Flow", "1e3", "x" * 300, "Δ"])
def test_any_name_becomes_a_valid_one(name):
    [line] = drafted(tag(f"{name}/Value", "bar"), tag(f"{name}/PV", "bar"))[1].values()
    assert len(line.pressures) == (0 if name == "State" else 2)


@settings(max_examples=50)
@given(st.text(st.sampled_from("a\"'\\\n\r\t#:{}&*!%;= \x1b\x85\u2028\ufeffé\udcfc"), min_size=1))
def test_what_the_plc_says_stays_text(said):
    namespaces = ["", f"urn:{said}"]
    speed = tag(f"{said}/ScrewSpeed {said}", identifier=said)
    others = [tag(f"{said}/{name} {said}") for name in ("MeltPressure", "Heartbeat", "Recipe", "X")]
    text, lines = drafted(speed, *others, namespaces=namespaces)
    [line] = lines.values()
    assert resolve(line.inputs["screw_speed"].node, namespaces) == speed.node
    assert all(row.isprintable() for row in text.split("\n"))


@pytest.mark.parametrize(
    ("name", "unit"),
    [
        ("MeltTemp_degF", "°F"),
        ("PT102_HeadPress_PSI", "psi"),
        ("HeadPressure_MPa", "MPa"),
        ("Laser_OD_in", "in"),
        ("Puller_FPM", "ft/min"),
        ("LineSpeed_ft_min", "ft/min"),
        ("HeadPressure", "bar"),
    ],
)
def test_a_unit_in_the_name_is_proposed_where_the_plc_states_none(name, unit):
    text, lines = drafted(tag("ScrewSpeed", "rpm"), name)
    [line] = lines.values()
    assert [t.unit for t in line.tags.values() if t.config.node.endswith(name)] == [unit]
    assert f'unit: "{unit}"  {UNSURE}' in text


def test_a_stated_unit_outranks_the_name():
    [line] = drafted(tag("HeadPressure_psi", "bar"))[1].values()
    assert [pressure.unit for pressure in line.pressures.values()] == ["bar"]


def test_a_siemens_address_needs_no_escapes():
    assert """;s="DB10"."Speed"'""" in drafted(tag("ScrewSpeed", identifier='"DB10"."Speed"'))[0]


def test_a_siemens_programmers_abbreviations_are_understood():
    names = "n_Schnecke_Ist Auslastung_Proz T_Masse_F DM_X DM_Y p_Zyl3"
    [line] = drafted(*names.split(), tag("MD1_Roh", value=13824))[1].values()
    assert [*nodes(line.inputs).values(), *nodes(line.pressures).values()] == [
        *names.split()[:-1],
        "MD1_Roh",
        "p_Zyl3",
    ]
    units = [line.tags[name].unit for name in ("motor_current", "melt_temperature")]
    assert units == ["%", "°F"]
    assert line.pressures["md1"].raw == (0, 27648)


@pytest.mark.parametrize("found", [[], ["HeadPressure"]])
def test_unmatched_tags_are_listed_likeliest_first_and_ready_to_uncomment(found):
    moving = tag("Z/K7", value=143.2)
    moving.moves = True
    idle = [tag(f"Spare/W{number}", value=0) for number in range(40)]
    others = tag("Z/Soll9"), tag("Z/Name", value="x"), tag("Z/Huge", value=1e300), tag("Z/K8")
    text, _ = drafted("ScrewSpeed", *found, moving, *idle, *others)
    listed = re.findall(r"# (\w+): \{node", text)
    assert (listed[:3], len(listed)) == (["k7", "huge", "k8"], 25)
    assert "Z/K7, now 143.2, changing" in text
    assert "19 more hold numbers" in text
    uncommented = re.sub(r"# (?=\w+: \{node|pressures:)", "", text)
    [line] = GatewayConfig.model_validate(yaml.safe_load(uncommented)).lines.values()
    assert nodes(line.pressures)["k7"] == "Z/K7"
