"""A long log is read in blocks and spooled. Here the blocks are a few rows long."""

import tempfile
import tracemalloc

import numpy as np
import pytest

from extruder_gateway.errors import UserError
from extruder_gateway.logs import spool, text_file
from extruder_gateway.logs.log import read_log


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(text_file, "BLOCK_CELLS", 20)
    monkeypatch.setattr(spool, "BLOCK_ROWS", 7)
    monkeypatch.setattr(spool, "IN_MEMORY_BYTES", 100)


@pytest.mark.parametrize("rows", [slice(None), slice(5, 23), slice(7, 14), slice(28, 99)])
def test_spooled_array_gives_any_rows(rows):
    array = np.arange(30.0)
    assert spool.SpooledArray(spool.Spool(), array)[rows].tolist() == array[rows].tolist()


def test_last_row_settles_day_and_month_for_the_first(read):
    rows = [f"04/03/2026 06:00:{second:02},1" for second in range(40)]
    log = read("\n".join(["time,p", *rows, "04/13/2026 06:00:00,1\n"]))
    assert log.iso(log.time_s[:1]) == ["2026-04-03T06:00:00"]


def test_last_row_settles_the_decimal_mark_for_the_first(read):
    rows = [f"{second}\t0.5\t1,250" for second in range(400)]
    assert read("\n".join(["time\tq1\tp", *rows, "400\t0.5\t1,5\n"])).column("p")[0] == 1.25


def test_date_holds_for_the_rows_of_later_blocks(read):
    rows = [f",06:00:{second:02},1" for second in range(1, 40)]
    log = read("\n".join(["date,time,p", "2026-03-04,06:00:00,1", *rows, ""]))
    assert log.iso(log.time_s[-1:]) == ["2026-03-04T06:00:39"]


def test_time_without_a_zone_in_a_later_block_is_refused_by_its_line(read):
    rows = [f"2026-03-04T06:00:{second:02}{'Z' * (second < 32)},1" for second in range(40)]
    with pytest.raises(UserError, match=r"log.csv:34: .* has no time zone"):
        read("\n".join(["time,p", *rows, ""]))


def test_folder_without_room_for_the_spool_is_explained(read, monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    with pytest.raises(UserError, match="Set TMPDIR"):
        read("time,p\n0,1\n1,2\n")


def test_memory_never_holds_all_the_columns(save, monkeypatch):
    rows, tags = 40_000, 60
    monkeypatch.setattr(text_file, "BLOCK_CELLS", 2**18)
    monkeypatch.setattr(spool, "BLOCK_ROWS", 2**13)
    header = ",".join(["time", *(f"p{n}" for n in range(tags))])
    path = save(header + "\n" + "".join(f"{row}{',1.5' * tags}\n" for row in range(rows)))
    tracemalloc.start()
    try:
        log = read_log(path)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert log.column("p59").sum() == 1.5 * rows
    assert peak < 8 * rows * tags
