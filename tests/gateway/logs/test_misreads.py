"""Files that would give plausible but wrong numbers if they were taken at face value."""

import numpy as np
import pandas as pd
import pytest

from extruder_gateway.errors import UserError

TIMES = [f"2026-03-14T06:00:{second:02}" for second in range(12)]


def lines(header, *cells):
    return header + "\n" + "".join(f"{time},{row}\n" for time in TIMES for row in cells)


def with_sixth_row(cells):
    return lines("time,a,b,c", "80,150,30").replace(":05,80,150,30", f":05,{cells}")


@pytest.mark.parametrize("separator", [",", "   "])
def test_row_that_lost_a_cell_in_the_middle_is_refused(read, separator):
    with pytest.raises(UserError, match=r"log\.csv:7: this row has fewer cells"):
        read(with_sixth_row("150,31").replace(",", separator))


def test_short_empty_row_has_not_shifted(read):
    log = read(with_sixth_row("").replace(":05,\n", ":05\n").replace("\n", ",\n"))
    assert np.isnan(log.column("a")).sum() == 1


def test_row_may_leave_out_its_empty_last_cell(read):
    log = read(with_sixth_row("80,151"))
    np.testing.assert_array_equal([log.column(name)[5] for name in "abc"], [80, 151, np.nan])


@pytest.mark.parametrize("timezone", [None, "Europe/Berlin"])
def test_two_passes_of_an_autumn_hour_that_were_sorted_together_are_left_out(read, timezone):
    times = pd.date_range("2026-10-25 01:00", periods=18, freq="10min")
    rows = [f"{time},{p}" for time in times for p in ((1, 2) if time.hour == 2 else (1,))]
    log = read("\n".join(["time,p", *rows]), timezone=timezone)
    assert log.column("p").tolist() == [1] * 12
    assert any("2026-10-25 02:00" in note for note in log.notes)


@pytest.mark.parametrize(
    "times",
    [
        ["03.14.2026 23:59:59"],
        ["26.03.14 23:59:59", "26.03.15 00:00:00"],
        ["26/03/14 23:59:59", "26/03/15 00:00:00"],
    ],
)
def test_file_can_prove_an_unusual_order_of_dates(read, times):
    log = read("time,p\n" + "".join(f"{time},1\n" for time in times))
    assert log.iso(log.time_s)[0] == "2026-03-14T23:59:59"


def test_points_do_not_settle_the_order_beside_an_american_clock(read):
    with pytest.raises(UserError, match="--date-order"):
        read("time,p\n03.04.2026 06:00:00 PM,1\n")


def test_time_of_an_event_does_not_date_the_columns_after_it(read):
    rows = [f"{time},1,{time.replace('T06', 'T01')},5" for time in TIMES]
    log = read("\n".join(["Timestamp,a,Last alarm,b", *rows]))
    assert log.iso(log.tags["b"].time_s) == TIMES


def test_tags_may_be_numbered_in_long_form(read):
    tags = read(lines("time,id,value", "1,80", "2,150")).tags
    assert {name: set(tag.values) for name, tag in tags.items()} == {"1": {80}, "2": {150}}


def test_mean_is_the_value_of_an_aggregated_long_form(read):
    tags = read(lines("time,tag,min,max,avg", "a,1,3,2", "b,4,6,5")).tags
    assert {name: set(tag.values) for name, tag in tags.items()} == {"a": {2}, "b": {5}}


REFUSED = {
    'column "line" tells apart': lines("time,line,p,n", "L1,100,5", "L2,200,6"),
    'column "plant" tells apart': lines("time,plant,tag,value", "A,p,100", "B,p,200"),
    '"p" is in "bar" and in "psi"': lines("time,tag,value,unit", "p,100,bar", "p,1450,psi"),
    'second header has "psi"': lines("time,p\n,bar", "100") + lines("time,p\n,psi", "1450"),
    "rounded": "time,p\n1.77347E+12,1\n1.77347E+12,2\n",
    "AM and PM": "time,p\n" + "".join(f"2026-03-14 {t},1\n" for t in ("12:58", "12:59", "01:00")),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_log_that_mixes_or_has_lost_its_meaning_is_refused(read, cause):
    with pytest.raises(UserError, match=cause):
        read(REFUSED[cause])
