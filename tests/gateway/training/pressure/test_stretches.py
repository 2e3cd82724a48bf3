from dataclasses import replace

import numpy as np

from extruder_gateway.training.pressure.recordings import DAY_S, Recording
from extruder_gateway.training.pressure.stretches import MOST_LEARNED_ROWS, STRETCH_ROWS, shortened
from tests.gateway.training.pressure.recorded import SETTINGS, healthy


def steady(days):
    levels = {"screw_speed": 80.0, "mandrel_turns": 4.25, "p3": 200.0, "p1": np.nan}
    signals = {name: np.full(days * DAY_S, level) for name, level in levels.items()}
    suspect = {"p3": np.zeros(days * DAY_S, bool)}
    return Recording("log", np.arange(days * DAY_S, dtype=float), signals, suspect)


def test_short_logs_are_kept_whole():
    log = healthy()
    assert shortened([log], SETTINGS)[0] is log


def test_every_day_and_every_rare_setting_gets_a_stretch():
    log = steady(15)
    log.signals["screw_speed"][100_000:100_900] = 150
    log.signals["mandrel_turns"][130_000:130_900] = 4.5
    log.signals["p1"][700_000:710_000] = 50
    log.signals["screw_speed"][3 * DAY_S : 5 * DAY_S] = 0
    log.suspect["p3"][10 * DAY_S : 11 * DAY_S] = True
    [kept] = shortened([log], SETTINGS)

    assert MOST_LEARNED_ROWS - STRETCH_ROWS < len(kept.time_s) <= MOST_LEARNED_ROWS
    assert (np.diff(kept.time_s) != 1).sum() < MOST_LEARNED_ROWS / STRETCH_ROWS
    days = np.bincount((kept.time_s // DAY_S).astype(int))
    assert np.flatnonzero(days < STRETCH_ROWS / 2).tolist() == [3, 4, 10]
    assert (kept.signals["screw_speed"] == 150).sum() == 900
    assert (kept.signals["mandrel_turns"] == 4.5).sum() == 900
    assert np.isfinite(kept.signals["p1"]).sum() >= STRETCH_ROWS


def test_a_log_that_adds_nothing_is_named():
    idle = replace(steady(1), name="idle.csv")
    idle.signals["screw_speed"][:] = 0
    [kept] = shortened([idle, steady(1)], SETTINGS)
    assert "Nothing was chosen from idle.csv." in kept.notes


def test_a_long_standstill_is_left_for_cleaning_to_explain():
    log = steady(2)
    log.signals["screw_speed"][:] = 0
    assert [len(kept.time_s) for kept in shortened([log], SETTINGS)] == [STRETCH_ROWS]
