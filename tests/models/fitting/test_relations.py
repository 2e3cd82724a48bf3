import numpy as np
import pytest

from extruder_models.fitting.relations import fit_relations
from extruder_models.fitting.runs import Run

NAMES = ["barrel", "head", "die"]


def power_law_run(seed, lacking=()):
    """Pressures of 60, 150 and 100 bar at 80 rpm, which share one slow swing."""
    random, time_s = np.random.default_rng(seed), np.arange(7200.0)
    rpm = np.repeat([40.0, 120.0, 80.0, 60.0], 1800)
    swing = 1 + 0.03 * np.sin(time_s / 170 + seed)
    signals = {"screw_speed": rpm}
    for name, bar in zip(NAMES, (60, 150, 100), strict=True):
        if name not in lacking:
            signals[name] = bar * (rpm / 80) ** 0.4 * swing + random.normal(0, 0.5, len(rpm))
    return Run(f"run {seed}", time_s, signals, np.ones(len(rpm), bool))


@pytest.fixture(scope="module")
def relations():
    return fit_relations([power_law_run(1), power_law_run(2)], NAMES)


@pytest.mark.parametrize(("rpm", "within"), [(100, 0.01), (160, 0.03), (25, 0.04)])
def test_baselines_follow_a_power_law_between_and_beyond_the_trained_speeds(relations, rpm, within):
    expected = [bar * (rpm / 80) ** 0.4 for bar in (60, 150, 100)]
    assert relations.baselines(rpm, None) == pytest.approx(expected, rel=within)


def test_runs_that_each_lack_a_transducer_still_give_a_model():
    runs = [power_law_run(seed, lacking=[name]) for seed, name in enumerate(NAMES)]
    change = np.array(fit_relations(runs, NAMES).change)
    assert change[1, 2] / np.sqrt(change[1, 1] * change[2, 2]) > 0.9
