import pytest
import yaml

from extruder_gateway.config.gateway import load_config
from extruder_gateway.config.settings import load_settings
from extruder_gateway.core.outputs import source_of
from extruder_gateway.core.values import Source, Status
from extruder_gateway.errors import UserError
from testbed.commands import command, export, rows_of
from testbed.rig import CONFIG, Rig
from tests.gateway.core.lines import BAD, OFFLINE, WAITING, Line, pressure_settings

ZONE = {"node": "ns=2;s=Z1", "unit": "degC", "range": [0, 400], "alarm_low": 170, "alarm_high": 230}


def config_with(**watched):
    document = yaml.safe_load(CONFIG)
    document["lines"]["tube"]["watched"] = watched
    return yaml.safe_dump(document, sort_keys=False)


def watched_of(tmp_path, **watched):
    (tmp_path / "line.yaml").write_text(config_with(**watched))
    return load_settings(load_config(tmp_path / "line.yaml"), "tube").watched


@pytest.fixture
def line(tmp_path):
    return Line(pressure_settings(watched=watched_of(tmp_path, zone=ZONE, meter={"unit": "kWh"})))


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (201.5, (201.5, Status.Good)),
        (3276.7, (None, Status.BadSensorFailure)),
        (BAD, (None, Status.BadSensorFailure)),
        (OFFLINE, (None, Status.BadNoCommunication)),
        (WAITING, (None, Status.BadWaitingForInitialData)),
    ],
)
def test_only_a_present_and_possible_reading_is_published(line, given, expected):
    assert line.run(zone=200.0).run(zone=given).output("zone.Measured") == expected


def test_a_tag_needs_no_range_and_counts_as_measured(line):
    value = line.run(meter=123456789.25).output("meter.Measured")
    assert value == (123456789.25, Status.Good)
    assert source_of("meter.Measured", {"meter.Measured": value}) is Source.Measured
    assert line.run(10, meter=BAD).alarms == set()


def test_a_limit_ignores_a_spike_and_is_not_cleared_by_losing_the_reading(line):
    assert line.run(3, zone=250.0).run(10, zone=200.0).alarms == set()
    assert line.run(6, zone=250.0).message("OutOfLimits:zone").endswith("its limit of 230 °C.")
    assert line.run(60, zone=BAD).alarms == {"OutOfLimits:zone", "InputFailed:zone"}
    assert "OutOfLimits:zone" in line.restart().run(60, zone=WAITING).alarms
    assert line.run(32, zone=200.0).alarms == set()


def test_a_cold_zone_raises_nothing_on_a_stopped_line(line):
    assert line.run(6, zone=20.0).alarms == {"OutOfLimits:zone"}
    assert "OutOfLimits:zone" not in line.set(screw_speed=0).run(90, zone=20.0).alarms


def test_no_other_output_depends_on_a_watched_tag(line):
    plain = Line()
    for given in (200.0, BAD, 1e9, OFFLINE, 399.0):
        line.run(20, zone=given, p3=BAD)
        plain.run(20, p3=BAD)
        names = [output.name for output in plain.cycle.outputs if output.name != "Alarms"]
        assert list(map(line.output, names)) == list(map(plain.output, names))


@pytest.mark.parametrize(
    ("watched", "problem"),
    [
        ({"Head": {}}, "watched.Head: another signal"),
        ({"z": {"raw": [0, 27648]}}, "watched.z.raw: needs `range`"),
        ({"z": {"alarm_low": 5, "alarm_high": 0}}, "watched.z.alarm_low: 5 leaves no room"),
        ({"z": ZONE | {"alarm_high": 500}}, "watched.z.alarm_high: 500 is outside"),
        ({"z": {"source": "oven"}}, "watched.z.source"),
        ({"z": {"column": "head"}}, "watched.z.column: head already reads"),
    ],
)
def test_a_mistake_is_named(tmp_path, watched, problem):
    with pytest.raises(UserError, match=problem):
        watched_of(tmp_path, **watched)


async def test_history_export_and_replay_keep_it_in_its_own_unit_across_a_rename(tmp_path):
    zone = ZONE | {"unit": "°F"}
    rig = await Rig(tmp_path, config_with(zone=zone, power={"unit": "kW"})).open()
    await rig.step(2, zone=212.0, feed=213.0, power=-3.5)
    await rig.reload(config_with(feed=zone, power={"unit": "kW"}))
    assert await rig.stored("feed.Measured") == [212, 212, 213]
    await rig.close()
    assert [row["feed.Measured"] for row in export(rig)] == ["212.00", "212.00", "213.00"]
    command("replay", rig.path, tmp_path / "out.csv", "--out", tmp_path / "again.csv")
    last = rows_of(tmp_path / "again.csv")[-1]
    assert (last["feed.Measured"], last["power.Measured"]) == ("213.00", "-3.50")
