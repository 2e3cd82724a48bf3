from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from extruder_gateway.config.settings import bare_settings, load_settings
from extruder_gateway.errors import UserError
from extruder_gateway.store.history_scan import HistoryScan
from extruder_gateway.store.wiring import wiring_of
from extruder_gateway.training.pressure import own_history, stretches
from extruder_gateway.training.pressure.cleaning import clean
from extruder_gateway.training.pressure.own_history import read_history
from testbed.commands import command
from testbed.rig import CONFIG


@pytest.fixture
async def rig(make_rig):
    rig = await make_rig(CONFIG + "    pressure_model: pressure.json\n")
    rig.time = datetime(2024, 5, 4, 23, 55, tzinfo=UTC)
    return rig


async def produce(rig, seconds, rpm):
    level = (rpm / 60) ** 0.4
    for noise in np.random.default_rng(seconds).normal(1, 0.003, (seconds, 3)):
        current, p3, head = (level * noise * [30, 200, 150]).tolist()
        rig.readings |= {"screw_speed": rpm, "motor_current": current, "p3": p3, "head": head}
        await rig.line_runner.step(rig.clock_s, rig.time)
        rig.clock_s, rig.time = rig.clock_s + 1, rig.time + timedelta(seconds=1)
    await rig.store.flush()


def recordings(rig):
    scan = HistoryScan(rig.config.state_dir, "tube", wiring_of(rig.config.lines))
    return read_history(scan, bare_settings(rig.config, "tube"))


async def test_the_command_learns_from_a_running_gateway_under_todays_names(rig):
    await produce(rig, 1000, 60.0)
    rig.time += timedelta(days=1)
    await produce(rig, 1000, 90.0)
    await rig.reload(rig.path.read_text().replace("tube:", "pipe:").replace("head:", "melt:"))

    said = command("train", "pressure", rig.path, "--quick")
    model = load_settings(rig.config, "pipe").pressure_model
    assert [source.file for source in model.provenance.sources] == [
        "history.db 2024-05-04T23:55Z",
        "history.db 2024-05-06T00:11Z",
    ]
    assert (model.ranges["screw_speed"].low, model.ranges["screw_speed"].high) == (60, 90)
    assert model.ranges["melt"].low == pytest.approx(150, rel=0.02)
    assert "Simulated" not in said

    said = command("train", "pressure", rig.path, "--quick", "--from", "2024-05-05T12:00Z")
    assert "one screw speed, about 90 rpm" in said
    assert "which flatters it" in said
    with pytest.raises(UserError, match="no history of pipe"):
        command("train", "pressure", rig.path, "--from", "2031-01-01")


async def test_what_the_service_did_not_believe_is_never_learned(rig):
    await produce(rig, 200, 60.0)
    await rig.action_runner.perform("anna", "tube", "TakeOutOfService", {"pressure": "head"})
    await produce(rig, 20, 60.0)
    await rig.step(10, motor_current=5000.0)
    await produce(rig, 5, 60.0)
    [log] = clean(recordings(rig), bare_settings(rig.config, "tube"))
    known = {name: np.isfinite(values) for name, values in log.run.signals.items()}
    assert known["head"].tolist() == [True] * 200 + [False] * 35
    assert known["p3"][:220].all()
    assert not known["motor_current"][-5:].any()


async def test_a_trial_with_the_simulator_is_left_out_once_the_line_is_real(rig):
    rig.is_simulated = True
    await produce(rig, 30, 100.0)
    assert [one.simulated for one in recordings(rig)] == [True]
    rig.is_simulated = False
    await produce(rig, 20, 60.0)
    [real] = recordings(rig)
    assert (real.simulated, real.signals["screw_speed"].tolist()) == (False, [60] * 20)


async def test_of_a_long_history_whole_stretches_are_read(rig, monkeypatch):
    for module in (stretches, own_history):
        for name, rows in {"MOST_LEARNED_ROWS": 400, "STRETCH_ROWS": 100, "SURVEY_ROWS": 5}.items():
            monkeypatch.setattr(module, name, rows)
    for seconds, rpm in ((900, 60.0), (100, 120.0), (500, 0.0), (500, 60.0)):
        await produce(rig, seconds, rpm)
    [day] = recordings(rig)
    assert 300 <= len(day.time_s) <= 420
    assert (np.diff(day.time_s) != 1).sum() <= 4
    assert (day.signals["screw_speed"] == 120).sum() >= 50


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "nothing is stored here yet.*name a log"),
        (["a.csv", "--from", "2024-01-01"], "pick from the history"),
        (["--hold"], "need a log"),
    ],
)
def test_mistakes_are_explained(tmp_path, arguments, message):
    (tmp_path / "line.yaml").write_text(CONFIG)
    (tmp_path / "state").mkdir()
    (tmp_path / "state/records.db").touch()
    with pytest.raises(UserError, match=message):
        command("train", "pressure", tmp_path / "line.yaml", *arguments)
