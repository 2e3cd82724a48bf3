"""Arguments that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from extruder_gateway.errors import UserError

_WORKBOOKS = (".xlsx", ".xls")


def _not_a_table(path: Path) -> Path:
    if path.suffix.lower() in (".csv", *_WORKBOOKS):
        raise UserError(f"{path}: this is not a config. Name the YAML file first, then the data.")
    return path


def csv_file(path: Path | None) -> Path | None:
    if path == Path("-"):
        raise UserError("--out: name a file. To write into a pipe, use /dev/stdout.")
    if path and path.suffix.lower() in _WORKBOOKS:
        raise UserError(f"{path}: --out writes CSV. Name it {path.with_suffix('.csv')}.")
    return path


ConfigPath = Annotated[
    Path, typer.Argument(metavar="CONFIG", help="The YAML config.", callback=_not_a_table)
]
LineName = Annotated[
    str | None, typer.Option("--line", help="The line, where the config has several.")
]
LogPath = Annotated[Path, typer.Argument(metavar="LOG", help="A CSV or xlsx file.")]
OutPath = Annotated[Path, typer.Option("--out", help="The CSV file to write.", callback=csv_file)]
