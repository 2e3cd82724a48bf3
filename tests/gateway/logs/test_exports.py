import pytest

from extruder_gateway.logs.log import read_log
from extruder_gateway.logs.summary import summarise


def tags_of(shared, name):
    return summarise(read_log(shared / "exports" / name))


def test_wincc_long_form_settles_its_dates_and_drops_invalid_samples(shared):
    tags = tags_of(shared, "long-form.csv")
    assert list(tags) == ["Drehzahl", "Massedruck, Düse"]
    pressure = tags["Massedruck, Düse"]
    assert (pressure.samples, pressure.mean, pressure.period_s) == (5, 153.0, 10)
    assert pressure.first == "2026-03-04T06:00:00"


def test_tags_with_their_own_times_are_not_paired_by_row(shared):
    tags = tags_of(shared, "time-per-tag.csv")
    assert (tags["Screw speed"].samples, tags["Screw speed"].mean) == (6, 81.25)
    head = tags["Head pressure"]
    assert (head.samples, head.first[11:], head.last[11:]) == (2, "06:00:00", "06:00:45")


def test_log_sorted_newest_first_with_its_header_last(shared):
    tags = tags_of(shared, "schmitz-foam-running.csv")
    current = tags["Actual extruder current"]
    assert (current.samples, current.period_s) == (850, 5)
    assert current.mean == pytest.approx(90.542, abs=5e-4)
    assert tags["Material ammount 1"].max == 34.5


def test_twincat_scope_export(shared):
    real = tags_of(shared, "twincat-semicolon-pairs.csv")["var_REAL64"]
    assert (real.samples, real.mean, real.period_s) == (1000, 499.5, 0.001)
