import numpy as np

from extruder_gateway.training.pressure.workers import JoblibWorkers
from extruder_models.fitting.rows import deal, production_rows
from extruder_models.fitting.runs import Run
from extruder_models.fitting.search import Search

NAMES = ["speed", "day", "load", "head"]


def run_on(day):
    """`day` names the run and so its lot, which only a leaking split can learn from it."""
    random = np.random.default_rng(day)
    speed, load = np.repeat([40.0, 100, 160], 60), random.uniform(0, 1, 180)
    head = 10 * np.sqrt(speed) + 30 * load + 12 * (-1) ** day + random.normal(0, 1, 180)
    signals = dict(zip(NAMES, [speed, np.full(180, float(day)), load, head], strict=True))
    return Run(str(day), np.arange(180) * 10.0, signals, np.ones(180, bool))


def search(input_sets, *, quick, parallel=False):
    runs = [run_on(day) for day in range(4)]
    rows = production_rows(runs, deal(runs, NAMES), NAMES)
    return Search(rows, input_sets, ["head"], JoblibWorkers(parallel), 0, quick).run()


def test_an_input_that_only_names_the_run_wins_a_random_split_and_loses_the_search():
    (honest, leaking), _ = search([("speed", "day"), ("speed", "load")], quick=True)
    assert honest.trial.inputs == ("speed", "load")
    assert leaking.random_split["head"].rmse < honest.random_split["head"].rmse
    assert leaking.trial.held_out["head"].rmse > 2 * leaking.random_split["head"].rmse


def test_parallel_and_serial_searches_give_the_same_networks():
    serial, tried = search([("speed", "load")], quick=False)
    parallel, _ = search([("speed", "load")], quick=False, parallel=True)
    assert len({trial.recipe.hidden for trial in tried}) == 4
    assert serial[0].network == parallel[0].network
