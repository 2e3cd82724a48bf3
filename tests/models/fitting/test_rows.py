import numpy as np

from extruder_models.fitting.rows import MOST_ROWS, deal, production_rows
from extruder_models.fitting.runs import Run


def run_of(rows, names=("speed", "head")):
    signals = {name: np.ones(rows) for name in names}
    return Run("log", np.arange(rows, dtype=float), signals, np.ones(rows, bool))


def rows_from(runs):
    return production_rows(runs, deal(runs, ["speed", "head"]), ["speed", "head"])


def test_each_run_lies_in_one_fold():
    rows = rows_from([run_of(1000) for _ in range(7)])
    assert len(set(zip(rows.run, rows.fold, strict=True))) == 7
    assert set(rows.fold) == {0, 1, 2, 3}


def test_a_single_log_is_cut_into_long_blocks():
    stretches = deal([run_of(20_000)], ["speed"])
    assert [stretch.fold for stretch in stretches] == [0, 1, 2, 3] * 2
    assert min(stretch.rows.stop - stretch.rows.start for stretch in stretches) > 36 * 60


def test_the_only_run_with_a_signal_is_shared_among_the_folds():
    rows = rows_from([run_of(1000, ["speed"]), run_of(1000), run_of(1000, ["speed"])])
    assert set(rows.fold[rows.known(["head"])]) == {0, 1, 2, 3}


def test_long_logs_are_thinned_evenly():
    rows = rows_from([run_of(2 * MOST_ROWS), run_of(2 * MOST_ROWS)])
    assert np.bincount(rows.run).tolist() == [MOST_ROWS / 2] * 2
