import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from extruder_gateway.errors import UserError
from extruder_gateway.logs import grid, text_file
from extruder_gateway.logs.log import read_log
from extruder_gateway.logs.options import DecimalMark, ReadOptions

HEADER = "time,speed,Düse\n"
ROWS = "2026-03-14 06:00:00,80.5,1150.25\n2026-03-14 06:00:10,81,-3.5\n"
CLEAN = HEADER + ROWS
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
SAVED_AS = {
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "aligned with spaces": CLEAN.replace(" ", "T").replace(",", "   "),
    "decimal commas": GERMAN,
    "tabs and decimal commas": GERMAN.replace(";", "\t"),
    "quoted decimal commas": '"' + GERMAN.replace(";", '","').replace("\n", '"\n"')[:-1],
    "thousands points": GERMAN.replace("1150", "1.150"),
    "thousands spaces": GERMAN.replace("1150", "1\xa0150"),
    "thousands commas": CLEAN.replace("1150.25", '"1,150.25"'),
    "long minus": CLEAN.replace("-3.5", "−3.5"),
    "bracketed negative": CLEAN.replace("-3.5", "(3.5)"),
    "windows": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "title": "Line 4\n\n" + CLEAN,
    "export details": "Exported,2026-03-15\nRows,2\nBy,Line 4\n" + CLEAN,
    "separator line": "sep=;\n" + GERMAN,
    "units": HEADER + ",rpm,bar\n" + ROWS,
    "units in cells": CLEAN.replace("25\n", "25 bar\n").replace("3.5\n", "3.5 bar\n"),
    "descriptions": HEADER + "When,Main screw,Before the die\n" + ROWS,
    "groups": ",Drive,Melt\n" + CLEAN,
    "totals": CLEAN + "Total,161.5,1146.75\n",
    "footer": CLEAN + "2 rows\nExported 2026-03-15\n",
    "header again": CLEAN.replace("25\n", "25\n\n" + HEADER),
    "header last": ROWS + HEADER,
    "trailing separators": CLEAN.replace("\n", ",\n") + ",,,\n",
    "nul padding": CLEAN + "\0" * 100,
}


def assert_clean(log):
    assert log.iso(log.time_s) == ["2026-03-14T06:00:00", "2026-03-14T06:00:10"]
    assert {name: tag.values.tolist() for name, tag in log.tags.items()} == {
        "speed": [80.5, 81],
        "Düse": [1150.25, -3.5],
    }


@pytest.mark.parametrize("text", SAVED_AS.values(), ids=SAVED_AS)
def test_file_reads_the_same_however_it_was_saved(read, text):
    assert_clean(read(text))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_usual_encodings_need_no_option(save, encoding):
    assert_clean(read_log(save(CLEAN, encoding)))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_encoding_is_found_in_a_file_longer_than_the_sample(save, monkeypatch, encoding):
    monkeypatch.setattr(grid, "START_BYTES", 201)
    log = read_log(save(HEADER + ROWS * 20, encoding))
    assert len(log.tags["Düse"].values) == 40


def test_any_other_encoding_can_be_named(save):
    path = save(CLEAN.replace("Düse", "Давление"), "cp1251")
    assert "Давление" in read_log(path, ReadOptions(encoding="cp1251")).tags
    with pytest.raises(UserError, match="--encoding"):
        read_log(path, ReadOptions(encoding="klingon"))


@pytest.mark.parametrize(("separator", "cell"), [(";", "1.234"), ("\t", "1,234")])
def test_number_that_reads_two_ways_is_refused_until_told(read, separator, cell):
    text = f"time{separator}p\n06:00:00{separator}987\n06:00:01{separator}{cell}\n"
    with pytest.raises(UserError, match=r'log.csv:3: column "p".*--decimal'):
        read(text)
    readings = {read(text, decimal=mark).column("p")[1] for mark in DecimalMark}
    assert readings == {1.234, 1234}


def test_each_column_may_have_its_own_decimal_mark(read):
    log = read("time;a;b\n06:00:00;1,5;2.5\n06:00:01;1,250;2.250\n")
    assert (log.column("a").tolist(), log.column("b").tolist()) == ([1.5, 1.25], [2.5, 2.25])


@pytest.mark.parametrize("rows_before", [0, 1, 400])
def test_row_with_too_many_cells_is_refused(save, rows_before):
    text = "time,a,b\n" + "06:00:00,1,2\n" * rows_before + "06:00:01,80,5,150\n06:00:02,1,2\n"
    with pytest.raises(UserError, match=f"log.csv:{rows_before + 2}: this row has more cells"):
        read_log(save(text), wanted=["a"])


def test_error_texts_are_missing_even_in_the_first_row(read):
    log = read("time,a,b\n06:00:00,Bad Input,#N/A\n06:00:01,1,inf\n06:00:02,2,3\n")
    np.testing.assert_array_equal(log.column("a"), [np.nan, 1, 2])
    np.testing.assert_array_equal(log.column("b"), [np.nan, np.nan, 3])
    assert any('"Bad Input" on line 2' in note for note in log.notes)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        (HEADER, "no rows of numbers"),
        (ROWS, "no header row"),
        ("a,b\n1,2\n", "no column holds dates or times"),
        (CLEAN + "time,Düse,speed\n" + ROWS, "log.csv:4: a second header"),
        (CLEAN * 200 + '2026-03-14 06:00:20,"1,2\n', "quotation mark"),
        ("," * 6000 + "\n" + "1," * 6000, "limit of 5000"),
    ],
    ids=range(7),
)
def test_unusable_file_is_refused_with_its_cause(read, text, message):
    with pytest.raises(UserError, match=message):
        read(text)


def test_missing_file_folder_and_oversized_file_are_refused(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(grid.SIZE_LIMIT + 1)
    for name, message in [("none.csv", "No such file"), ("", "folder"), ("huge.csv", "1000 MB")]:
        with pytest.raises(UserError, match=message):
            read_log(tmp_path / name)


PIECES = st.sampled_from(
    [
        *("time", "Date", "tag", "value", "quality", "a", "", "", "1", "0", "2,5", "1.234", '"'),
        *("06:00:00", "2026-03-14", "04/03/26 06:00", "2026-03-14T06:00:00Z", "1e400", "bar"),
        *("46085.25", "Good", "99:99", "31.02.2026", "Total", "True"),
    ]
)


@given(st.lists(st.lists(PIECES, max_size=4), max_size=6), st.sampled_from(",;\t"))
def test_any_text_is_read_in_order_or_refused(tmp_path_factory, rows, separator):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_text("\n".join(separator.join(row) for row in [["time", "a", "value"], *rows]))
    try:
        log = read_log(path)
    except UserError as error:
        assert "any.csv" in str(error)  # noqa: PT017
    else:
        assert (np.diff(log.time_s) >= 0).all()
        assert all(len(log.column(name)) == len(log.time_s) for name in log.names)


def test_value_in_a_last_line_that_was_cut_short_is_not_believed(read):
    log = read(CLEAN + "2026-03-14 06:00:20,8")
    np.testing.assert_array_equal(log.column("speed"), [80.5, 81, np.nan])
    assert_clean(read(CLEAN + "2026-03-1"))
    assert_clean(read(CLEAN.strip()))


def test_log_past_the_row_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(text_file, "ROW_LIMIT", 2)
    assert_clean(read(CLEAN))
    with pytest.raises(UserError, match="limit of 2 rows"):
        read(CLEAN + ROWS)


@pytest.mark.parametrize("columns", [5001, 400_000])
def test_very_wide_file_is_refused_as_too_wide(read, columns):
    header = ",".join(f"tag{index}" for index in range(columns))
    with pytest.raises(UserError, match="wider than the limit of 5000 columns"):
        read(f"time,{header}\n06:00:00{',1' * columns}\n")


def test_cells_may_carry_a_unit_that_no_signal_has(read):
    log = read("time,a,b,c\n0,40.5 %RH,3 lux,5\n1,41 %RH,4 lux,404 error\n")
    assert [(tag.unit, tag.values[0]) for tag in log.tags.values()] == [
        ("%RH", 40.5),
        ("lux", 3),
        (None, 5),
    ]
    assert np.isnan(log.column("c")[1])


def test_labview_measurement_file_has_elapsed_seconds_and_its_units_above_the_names(read):
    top = "LabVIEW Measurement,\nDate,2026/05/02\nTime,07:10:00\n***End_of_Header***,\n,\n"
    top += "Samples,3,3,\nDate,2026/05/02,2026/05/02,\nY_Unit_Label,rpm,psi,\nX0,0.0E+0,0.0E+0,\n"
    top += "***End_of_Header***,,,\nX_Value,n,p,Comment\n"
    log = read((top + "0.00,80,2000\n0.25,81,2100\n0.50,82,2200\n").replace(",", "\t"))
    assert log.time_s.tolist() == [0, 0.25, 0.5]
    assert (log.tags["p"].unit, log.column("p").tolist()) == ("psi", [2000, 2100, 2200])


def test_elapsed_time_is_in_its_stated_unit_or_refused(read):
    assert read("Rel. time [min],p\n0,1\n2,1\n").time_s.tolist() == [0, 120]
    with pytest.raises(UserError, match='"d" is not a unit of time'):
        read("time [d],p\n0,1\n2,1\n")
