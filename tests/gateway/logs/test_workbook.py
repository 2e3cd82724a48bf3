import datetime as dt
import zipfile

import openpyxl
import pytest

from extruder_gateway.errors import UserError
from extruder_gateway.logs import workbook
from extruder_gateway.logs.log import read_log
from extruder_gateway.logs.options import ReadOptions
from extruder_gateway.logs.table import read_table

DAY = dt.date(2026, 3, 4)
TIMES = [dt.time(0, 0, 0), dt.time(0, 0, 1, 500_000)]
ROWS = [["time", "p"], *([dt.datetime.combine(DAY, time), 1.234] for time in TIMES)]


@pytest.fixture
def book(tmp_path):
    def write(**sheets):
        document = openpyxl.Workbook()
        for name, rows in sheets.items():
            sheet = document.create_sheet(name)
            for row in rows:
                sheet.append(row)
        document.save(tmp_path / "log.xlsx")
        return tmp_path / "log.xlsx"

    return write


@pytest.mark.parametrize(
    "rows",
    [
        ROWS,
        [[], [None, "Line 4"], *([None, *row] for row in ROWS)],
        [["Date", "Time", "p"], *([DAY, time, 1.234] for time in TIMES)],
        [["time", "p", "q"], *([*row, "2,5"] for row in ROWS[1:])],
    ],
)
def test_sheet_with_real_dates_and_numbers(book, rows):
    log = read_log(book(Notes=[["Exported by the night shift"]], Data=rows))
    assert log.iso(log.time_s) == ["2026-03-04T00:00:00", "2026-03-04T00:00:01.500"]
    assert log.column("p").tolist() == [1.234, 1.234]


def test_workbook_with_several_tables_needs_a_sheet(book):
    path = book(Monday=ROWS, Tuesday=ROWS[:2])
    with pytest.raises(UserError, match=r'--sheet: .*"Monday", "Tuesday"'):
        read_log(path)
    assert len(read_log(path, ReadOptions(sheet="tuesday")).time_s) == 1


def test_error_cell_in_a_table_is_named_by_its_row(book):
    table = read_table(book(Runs=[["material", "flow"], [4711, 1.5], [4711, "#DIV/0!"]]))
    assert table.texts("material") == ["4711", "4711"]
    with pytest.raises(UserError, match=r'log\.xlsx:3: column "flow"'):
        table.numbers("flow")


def test_workbook_that_unpacks_past_the_limit_is_refused(book, monkeypatch):
    monkeypatch.setattr(workbook, "UNPACKED_LIMIT", 1_000_000)
    path = book(Data=ROWS)
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", " " * 1_000_000)
    with pytest.raises(UserError, match="unpacks to more than the limit of 1 MB"):
        read_log(path)


def test_stray_cell_in_the_far_corner_is_refused_before_it_takes_all_memory(tmp_path):
    document = openpyxl.Workbook()
    document.active["A1"], document.active["XFD1048576"] = "time", 1
    document.save(tmp_path / "log.xlsx")
    with pytest.raises(UserError, match="cells"):
        read_log(tmp_path / "log.xlsx")


def test_workbook_cut_short_is_refused(book):
    path = book(Data=ROWS)
    path.write_bytes(path.read_bytes()[:1500])
    with pytest.raises(UserError, match="not a workbook that can be read"):
        read_log(path)


def share_a_text(path, text):
    """Makes every cell of 7 show the text, stored once as Excel stores it."""
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members["xl/sharedStrings.xml"] = f"<sst><si/><si><t>{text}</t></si></sst>".encode()
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content.replace(b't="n"><v>7<', b't="s"><v>1<'))
    return path


def test_text_counts_towards_the_limit_in_every_cell_that_shares_it(book, monkeypatch):
    monkeypatch.setattr(workbook, "UNPACKED_LIMIT", 1_000_000)
    note = "x" * 30_000
    table = read_table(share_a_text(book(Runs=[["flow", "note"], *[[1.5, 7]] * 30]), note))
    assert table.texts("note") == [note] * 30
    with pytest.raises(UserError, match="unpacks to more than the limit of 1 MB"):
        read_table(share_a_text(book(Runs=[["flow", "note"], *[[1.5, 7]] * 40]), note))
