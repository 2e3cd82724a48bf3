import numpy as np
import pytest

from extruder_gateway.errors import UserError
from extruder_gateway.logs.options import DateOrder


def log_at(*times, header="time"):
    return f"{header};p\n" + "".join(f"{time};{row}\n" for row, time in enumerate(times))


def times_of(log):
    return log.iso(log.time_s)


@pytest.mark.parametrize(
    "text",
    [
        "2026-03-14T18:00:00.000",
        "2026/03/14 18:00",
        "14.03.2026 18:00:00,000",
        "14.03.26 18:00:00:000",
        "14/03/2026 18:00:00",
        "3/14/26 6:00:00 PM",
        "14-Mar-26 18:00:00",
        "14MAR2026:18:00:00",
        "Mar 14, 2026 6:00 pm",
        "Samstag, 14. März 2026 18:00:00",
        "20260314 180000",
        "20260314180000",
        "2026-03-14_18-00-00",
        "DT#2026-03-14-18:00:00",
        "14.3.2026 18.00.00",
        "46095.75",
        "46095,75",
    ],
)
def test_local_time_in_any_spelling(read, text):
    assert times_of(read(log_at(text))) == ["2026-03-14T18:00:00"]


@pytest.mark.parametrize(
    "text",
    [
        "2026-03-14T18:00:00Z",
        "2026-03-14 19:00:00+01:00",
        "3/14/2026 13:00:00 -0500",
        "2026-03-14 19:00:00 CET",
        "1773511200",
        "1773511200000",
        "1773511200000000000",
        "134179848000000000",
    ],
)
def test_time_with_a_zone_is_utc(read, text):
    assert times_of(read(log_at(text))) == ["2026-03-14T18:00:00+00:00"]


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("Date;Time", "14.03.2026;18:00:00"),
        ("Uhrzeit;Datum", "18:00:00;14.03.2026"),
        ("Date;Time", "20260314;18:00:00"),
        ("Date;Time", "46095;0.75"),
        ("Date;Time", "46095;18:00:00"),
        ("Date;Time", "2026-03-14 00:00:00;18:00:00"),
    ],
)
def test_date_and_time_in_two_columns(read, header, cells):
    log = read(log_at(cells, header=header))
    assert (times_of(log), log.names) == (["2026-03-14T18:00:00"], ["p"])


@pytest.mark.parametrize(("header", "step_s"), [("time", 2), ("t [ms]", 0.002), ("time_min", 120)])
def test_elapsed_time_takes_its_unit_from_the_header(read, header, step_s):
    assert np.diff(read(log_at(0, 2, 4, header=header)).time_s).tolist() == [step_s] * 2


def test_day_and_month_are_never_guessed(read):
    text = log_at("04/03/2026 06:00:00", "04/03/2026 06:00:01")
    with pytest.raises(UserError, match=r"log.csv:2: .*--date-order dmy or --date-order mdy"):
        read(text)
    assert times_of(read(text, date_order=DateOrder.DMY))[0] == "2026-03-04T06:00:00"
    assert times_of(read(text, date_order=DateOrder.MDY))[0] == "2026-04-03T06:00:00"


@pytest.mark.parametrize(
    ("later", "month"),
    [("13/03/2026 08:00:00", "03"), ("05/03/2026 00:00:00", "03"), ("04/04/2026 00:00:00", "04")],
)
def test_later_row_settles_day_and_month(read, later, month):
    assert times_of(read(log_at("04/03/2026 23:59:59", later)))[0][5:7] == month


def test_two_separate_days_do_not_settle_day_and_month(read):
    with pytest.raises(UserError, match="--date-order"):
        read(log_at("04/03/2026 08:00:00", "05/03/2026 08:00:00"))


@pytest.mark.parametrize(
    "bad", ["2026-02-30 06:00:01", "2026-03-14 25:00:00", "06:00:01", "5 past"]
)
def test_bad_time_among_the_data_is_refused_with_its_line(read, bad):
    with pytest.raises(UserError, match=r"log\.csv:3: "):
        read(log_at("2026-03-14 06:00:00", bad, "2026-03-14 06:00:02"))


@pytest.mark.parametrize("text", ["14/03 06:00:00", "Mar 14 06:00:00"])
def test_hour_is_not_taken_for_a_missing_year(read, text):
    with pytest.raises(UserError, match="Write times like"):
        read(log_at(text))


def test_times_without_dates_run_through_midnight(read):
    assert np.diff(read(log_at("23:59:58", "23:59:59", "00:00:00")).time_s).tolist() == [1, 1]


def test_rows_out_of_order_are_sorted_and_repeats_kept(read):
    log = read(log_at("06:00:01", "06:00:03", "06:00:03", "06:00:02", "06:00:04"))
    assert log.column("p").tolist() == [0, 3, 1, 2, 4]


AUTUMN = [f"2026-10-25T{t}:00" for t in ("01:40", "02:00", "02:20", "02:40", "02:00", "02:20")]
AUTUMN += ["2026-10-25T02:40:00", "2026-10-25T03:00:00"]


@pytest.mark.parametrize("timezone", [None, "Europe/Berlin"])
@pytest.mark.parametrize("direction", [1, -1])
def test_hour_that_repeats_in_autumn_stays_in_order(read, timezone, direction):
    log = read(log_at(*AUTUMN[::direction]), timezone=timezone)
    assert set(np.diff(log.time_s)) == {1200}
    assert log.column("p").tolist() == list(range(8))[::direction]
    assert [time[:19] for time in times_of(log)] == AUTUMN


def test_slow_tag_follows_the_clock_change_that_a_fast_one_shows(read):
    rows = [f"fast,{time},1" for time in AUTUMN] + [f"slow,{AUTUMN[i]},1" for i in (0, -1)]
    tags = read("tag,time,value\n" + "\n".join(rows)).tags
    assert tags["slow"].time_s[-1] == tags["fast"].time_s[-1]


def test_spring_change_leaves_no_gap_given_offsets_or_a_zone(read):
    offsets = log_at("2026-03-29T01:59:59+01:00", "2026-03-29T03:00:00+02:00")
    local = log_at("2026-03-29T01:59:59", "2026-03-29T03:00:00")
    assert np.diff(read(offsets).time_s).tolist() == [1]
    assert read(local, timezone="Europe/Berlin").time_s.tolist() == read(offsets).time_s.tolist()


@pytest.mark.parametrize(("zone", "cause"), [("Europe/Berlin", "skipped"), ("Mars", "not a time")])
def test_zone_that_cannot_be_right_is_refused(read, zone, cause):
    with pytest.raises(UserError, match=cause):
        read(log_at("2026-03-29 02:30:00"), timezone=zone)


def test_rows_whose_seconds_a_spreadsheet_dropped_are_spread_over_the_minute(read):
    minutes = ["06:00"] * 2 + ["06:01"] * 4 + ["06:02"] * 4 + ["06:03"] * 4
    assert set(np.diff(read(log_at(*minutes)).time_s)) == {15}


def test_start_time_is_found_with_or_without_its_date(read):
    log = read(log_at("2026-03-14 06:00:00", "2026-03-14 07:00:00"))
    assert log.parse_time("07:00") == log.parse_time("2026-03-14T07:00") == log.time_s[1]
    with pytest.raises(UserError, match="not a time"):
        log.parse_time("noon")
