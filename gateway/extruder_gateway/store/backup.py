"""A consistent copy of the state folder, taken while the service runs."""

import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from extruder_gateway.errors import UserError
from extruder_gateway.store.history_schema import HISTORY
from extruder_gateway.store.production.schema import PRODUCTION
from extruder_gateway.store.records import RECORDS

_LEFT_OUT = shutil.ignore_patterns(
    "*.db", "*.db-*", "*.damaged*", "*.salvaging*", "*.lock", "*.partial"
)


def back_up(folder: Path, out: Path, *, with_history: bool) -> None:
    """`out` appears whole or not at all, and only its maker may enter it: it holds our key."""
    if out.exists():
        raise UserError(f"{out}: exists already. Give --out the name of a new folder.")
    if out.resolve().is_relative_to(folder.resolve()):
        raise UserError(f"{out}: is inside the state folder. Put the backup somewhere else.")
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(".partial", f".{out.name}.", out.parent) as scratch:
            copy = Path(shutil.copytree(folder, Path(scratch, "copy"), True, _LEFT_OUT))
            copy.chmod(0o700)
            for schema in (RECORDS, PRODUCTION, *[HISTORY] * with_history):
                if (folder / schema.file_name).exists():
                    with (
                        schema.reading(folder, current=False) as source,
                        closing(sqlite3.connect(copy / schema.file_name)) as target,
                    ):
                        _copy_database(source, target, out)
            os.sync()
            copy.rename(out)
    except OSError as error:
        raise UserError(
            f"{out}: the backup failed: {error.strerror or error}. Check the permissions and the "
            f"free space, and run as root or as the owner of {folder}."
        ) from error


def _copy_database(source: sqlite3.Connection, target: sqlite3.Connection, out: Path) -> None:
    try:
        # In one step, which is one snapshot. In several, each new cycle would start it again.
        source.backup(target)
    except sqlite3.OperationalError as error:
        raise UserError(f"{out}: the backup failed: {error}. Check the disks.") from error
