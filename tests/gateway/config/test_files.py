from pathlib import Path

import pytest

from extruder_gateway.config.files import replacing, spreadsheet_safe
from extruder_gateway.errors import UserError


def test_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "out.csv"
    path.write_text("old")

    def write():
        with replacing(path) as file:
            file.write("new")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write()
    assert [(found, found.read_text()) for found in tmp_path.iterdir()] == [(path, "old")]


def test_path_that_cannot_be_written_is_a_users_error(tmp_path):
    with pytest.raises(UserError, match="cannot be written"), replacing(tmp_path):
        pass


def test_formula_becomes_text():
    assert [spreadsheet_safe(text) for text in ("=1+1", "@x", "PP")] == ["'=1+1", "'@x", "PP"]


def test_file_behind_a_redirected_stream_is_added_to_and_not_replaced(tmp_path):
    path = tmp_path / "collected.csv"
    path.write_text("kept\n")
    with path.open("a") as stream, replacing(Path(f"/dev/fd/{stream.fileno()}")) as file:
        file.write("new\n")
    assert path.read_text() == "kept\nnew\n"
