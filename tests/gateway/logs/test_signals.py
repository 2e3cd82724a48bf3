import pytest

from extruder_gateway.config.line import LineConfig
from extruder_gateway.errors import UserError
from extruder_gateway.logs.signals import read_signals, table_signal
from extruder_gateway.logs.table import read_table

LINE = LineConfig.model_validate(
    {
        "inputs": {"screw_speed": {"range": [0, 200]}, "mandrel_turns": {"range": [0, 10]}},
        "pressures": {
            "head": {"range": [0, 70], "unit": "MPa", "column": "Head Pressure"},
            "p1": {"range": [0, 700]},
        },
    }
)


def test_columns_match_whatever_their_spelling_and_convert_to_standard_units(save):
    found = read_signals(save("time,SCREW SPEED,head_pressure,other\n0,80,15,1\n"), LINE)
    assert {name: x[:].tolist() for name, x in found.signals.items()} == {
        "screw_speed": [80],
        "head": [150],
    }
    assert "other" not in found.log.tags


@pytest.mark.parametrize(
    "text",
    [
        "time,screw_speed,Head Pressure [psi]\n0,80,1000\n",
        "time,screw_speed,Head Pressure\ns,rpm,PSI\n0,80,1000\n",
        "time,screw_speed,Head Pressure\n0,80,1000 psi\n",
        "time,tag,value,unit\n0,screw_speed,80,1/min\n0,Head Pressure,1000,psi\n",
    ],
)
def test_unit_that_the_log_states_outranks_the_configs(save, text):
    assert read_signals(save(text), LINE).signals["head"][:] == pytest.approx([68.9476])


def test_missing_column_gets_the_nearest_names(save):
    path = save("time,screw_speed,zone 1,Head Press\n0,80,1,15\n")
    with pytest.raises(UserError, match=r'"Head Pressure"\. The nearest names are "Head Press"'):
        read_signals(path, LINE)
    assert list(read_signals(path, LINE, required=["screw_speed"]).signals) == ["screw_speed"]


def test_signal_with_no_node_and_an_empty_column_is_not_wired(save):
    found = read_signals(save("time,screw_speed,Head Pressure,p1\n0,80,,\n"), LINE)
    assert list(found.signals) == ["screw_speed", "head"]


def test_signal_is_found_by_its_own_name_where_its_column_is_absent(save):
    found = read_signals(save("time,screw_speed,head [bar]\n0,80,150\n"), LINE)
    assert found.signals["head"][:].tolist() == [150]


def test_of_the_signals_with_a_node_only_the_pressures_must_be_logged(save):
    wired = {"range": [0, 200], "node": "i=1"}
    inputs = {"screw_speed": wired, "motor_current": wired}
    line = LineConfig.model_validate({"inputs": inputs, "pressures": {"p1": wired}})
    assert "motor_current" not in read_signals(save("time,screw_speed,p1\n0,80,1\n"), line).signals
    with pytest.raises(UserError, match="remove its `node` to have it estimated"):
        read_signals(save("time,screw_speed\n0,80\n"), line)


def test_two_columns_of_the_wanted_name_are_refused(save):
    with pytest.raises(UserError, match='2 columns match "Head Pressure"'):
        read_signals(save("time,screw_speed,head pressure,HEAD PRESSURE\n0,80,1,2\n"), LINE)


def test_our_own_history_is_in_standard_units_and_marks_suspect_rows(save):
    text = "time,screw_speed,head.Measured,head.Health\n0,80,150,Normal\n1,80,90,OffSpec\n"
    found = read_signals(save(text), LINE)
    assert found.signals["head"][:].tolist() == [150, 90]
    assert found.suspect["head"][:].tolist() == [False, True]


def test_table_gives_a_signal_by_its_name_or_its_column(save):
    for name in ("head", "head pressure"):
        table = read_table(save(f"screw_speed,{name}\n80,15\n"))
        assert table_signal(table, LINE.tags["head"]).tolist() == [150]


PLAIN = LineConfig.model_validate(
    {
        "inputs": {"screw_speed": {"range": [0, 200]}},
        "pressures": {"head": {"range": [0, 700], "alarm_high": 260}},
    }
)
STATING = [
    "time,screw_speed,head [{unit}]\n0,80,{value}\n1,80,{value}\n",
    "time,screw_speed,Head ({unit})\n0,80,{value}\n1,80,{value}\n",
    "time,screw_speed,head\n,rpm,{unit}\n0,80,{value}\n1,80,{value}\n",
    "time,screw_speed,head\nUnit,-,{unit}\n0,80,{value}\n1,80,{value}\n",
    "s,rpm,{unit}\ntime,screw_speed,head\n0,80,{value}\n1,80,{value}\n",
    "time,screw_speed,head\n0,80,{value} {unit}\n1,80,{value} {unit}\n",
    "time,screw_speed,head,head_unit\n0,80,{value},{unit}\n1,80,{value},{unit}\n",
    "time,tag,value,unit\n0,screw_speed,80,\n0,head,{value},{unit}\n1,head,{value},\n",
    "time,tag,value\n0,screw_speed,80 rpm\n0,head,{value} {unit}\n1,head,{value} {unit}\n",
    "time,screw_speed,head.Measured [{unit}]\n0,80,{value}\n1,80,{value}\n",
]


@pytest.mark.parametrize("text", STATING)
@pytest.mark.parametrize(
    ("value", "unit"),
    [(15.2, "MPa(g)"), (15.2, "MPag"), (2219.27, "psia"), (153.01, "bar abs"), (15200, "kPa g")],
)
def test_gauge_and_absolute_units_convert_wherever_they_are_stated(save, text, value, unit):
    found = read_signals(save(text.format(value=value, unit=unit)), PLAIN)
    assert found.signals["head"][:] == pytest.approx([152, 152], abs=0.01)


@pytest.mark.parametrize("text", STATING)
@pytest.mark.parametrize("unit", ["pièze", "mA", "°C"])
def test_stated_unit_that_is_not_a_pressures_is_refused_by_name(save, text, unit):
    with pytest.raises(UserError, match=f'is in "{unit}"'):
        read_signals(save(text.format(value=15.2, unit=unit)), PLAIN)


@pytest.mark.parametrize("header", ["head_MPa", "Head / MPa", "head in MPa", "head MPa(g)"])
def test_unit_may_end_a_name_without_brackets(save, header):
    found = read_signals(save(f"time,screw_speed,{header}\n0,80,15\n"), PLAIN)
    assert found.signals["head"][:].tolist() == [150]


def test_row_in_which_no_unit_is_known_is_refused_and_a_description_is_not(save):
    text = "time,screw_speed,head\n{}\n06:00:00,80,15\n"
    with pytest.raises(UserError, match='is in "omw/mn"'):
        read_signals(save(text.format(",omw/mn,pz")), PLAIN)
    assert "head" in read_signals(save(text.format("N/A,I/O,Melt/die side")), PLAIN).signals


@pytest.mark.parametrize(
    ("header", "unit"),
    [("head [bar]\n,rpm,psi", "both bar and psi"), ("head\nwhen,rpm,pz", "pz")],
)
def test_row_of_units_that_is_partly_unknown_or_contradicts_a_name_is_refused(save, header, unit):
    with pytest.raises(UserError, match=f'is in "{unit}"'):
        read_signals(save(f"time,screw_speed,{header}\n06:00:00,80,15\n"), PLAIN)


def test_brackets_that_the_config_spells_out_are_part_of_the_name(save):
    head = {"range": [0, 700], "column": "Pressure (head)"}
    line = LineConfig.model_validate({"inputs": PLAIN.inputs, "pressures": {"head": head}})
    found = read_signals(save("time,screw_speed,Pressure (die),Pressure (head)\n0,80,1,2\n"), line)
    assert found.signals["head"][:].tolist() == [2]


@pytest.mark.parametrize(
    ("good", "cells", "reading"),
    [
        ("Good", "400,Uncertain", 400),
        ("Good", "400,UncertainSensorNotAccurate", 400),
        ("Good", "700,Over range", 700),
        ("192", "400,84", 400),
        ("0x0", "400,0x40940000", 400),
        ("Good", ">700,Good", 700),
        ("Good", "> 350 bar,Good", 350),
        ("Good", "Over Range,Good", 700),
        ("Good", "+OVER,Bad", 700),
        ("Good", "400?,Good", 400),
        ("Good", "404 error,Good", None),
        ("Good", "200,Uncertain", None),
        ("Good", "400,Bad", None),
        ("Good", "400,UncertainLastUsableValue", None),
        ("192", "400,68", None),
        ("0x0", "400,0x40910000", None),
        ("Good", "<0,Good", None),
    ],
)
@pytest.mark.parametrize("is_long", [False, True])
def test_doubted_pressure_counts_only_where_it_may_be_an_overpressure(
    save, is_long, good, cells, reading
):
    rows = list(enumerate([f"150,{good}", cells, f"151,{good}"]))
    if is_long:
        text = f"time,tag,value,quality\n0,screw_speed,80,{good}\n"
        text += "".join(f"{time},head [bar],{row}\n" for time, row in rows)
    else:
        text = "time,screw_speed,head [bar],head quality\n"
        text += "".join(f"{time},80,{row}\n" for time, row in rows)
    found = read_signals(save(text), PLAIN).signals["head"][:]
    assert [None if value != value else value for value in found] == [150, reading, 151]
