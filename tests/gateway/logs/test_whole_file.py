"""What a file says far below its first rows counts as much as what it says at the top."""

import numpy as np
import pandas as pd
import pytest

from extruder_gateway.errors import UserError
from extruder_gateway.logs.summary import summarise


def series(name, level, count, late_s=0.0, more=""):
    times = pd.date_range("2026-03-14 06:00", periods=count, freq="s")
    times += pd.Timedelta(seconds=late_s)
    return [f"{name},{time},{level + row % 3}{more}\n" for row, time in enumerate(times)]


def means(log):
    return {name: (found.samples, found.mean) for name, found in summarise(log).items()}


@pytest.mark.parametrize("header", ["Series,Time,Value", "Řada,Čas,Hodnota"])
@pytest.mark.parametrize("late_s", [0, 0.4])
@pytest.mark.parametrize("second_count", [12, 600])
@pytest.mark.parametrize("by_time", [False, True])
def test_series_as_rows_stay_apart(read, header, late_s, second_count, by_time):
    rows = series("speed", 80, 600) + series("head", 150, second_count, late_s)
    rows = sorted(rows, key=lambda row: row.split(",")[1]) if by_time else rows
    log = read(header + "\n" + "".join(rows))
    assert means(log) == {"speed": (600, 81), "head": (second_count, 151)}


@pytest.mark.parametrize(("header", "one", "other"), [("site", "A", "B"), ("Line no", 1, 2)])
@pytest.mark.parametrize("late_s", [0, 0.4])
def test_second_machine_below_the_first_is_refused(read, header, one, other, late_s):
    rows = series(one, 80, 600, more=",5") + series(other, 150, 600, late_s, ",5")
    with pytest.raises(UserError, match=f'"{header}" tells apart'):
        read(f"{header},time,p,n\n" + "".join(rows))


def test_label_before_a_column_named_value_names_series_that_follow_each_other(read):
    log = read("What,Time,Value\n" + "".join(series("a", 80, 600) + series("b", 150, 600, 600)))
    assert means(log) == {"a": (600, 81), "b": (600, 151)}


def test_products_that_follow_each_other_are_one_series(read):
    log = read("product,time,p\n" + "".join(series("A", 80, 600) + series("B", 150, 600, 600)))
    assert means(log) == {"p": (1200, 116)}


def test_status_column_is_a_flag_though_its_first_fault_comes_late(read):
    rows = (f"{t},{0 if t == 500 else 5},{'Bad' if t == 500 else 'OK'}\n" for t in range(600))
    log = read("time,p,p status\n" + "".join(rows))
    assert np.flatnonzero(np.isnan(log.column("p"))).tolist() == [500]


@pytest.mark.parametrize("before", ["100", "100 bar"])
def test_unit_that_changes_late_in_the_cells_is_refused(read, before):
    rows = (f"{t},{before if t < 500 else '1450 psi'}\n" for t in range(600))
    with pytest.raises(UserError, match='"psi"'):
        read("time,p\n" + "".join(rows))


def test_state_that_follows_each_spike_is_no_series(read):
    rows = (f"{t},{150 if t % 9 else 300},{'ok' if t % 9 else 'high'}\n" for t in range(600))
    assert read("time,p,state\n" + "".join(rows)).names == ["p", "state"]
