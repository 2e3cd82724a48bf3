"""Arguments that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

ConfigPath = Annotated[Path, typer.Argument(metavar="CONFIG", help="The YAML config.")]
LineName = Annotated[
    str | None, typer.Option("--line", help="The line, where the config has several.")
]
OutPath = Annotated[Path, typer.Option("--out", help="The CSV file to write.")]
