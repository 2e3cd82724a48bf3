"""One SQLite file: opened in WAL mode, migrated, and rebuilt when it is damaged."""

import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from extruder_gateway.errors import UserError
from extruder_gateway.store.entries import StorageError
from extruder_gateway.store.folder import hand_over
from extruder_gateway.store.salvage import copy_table, is_damage

BUSY_TIMEOUT_S = 2.0
# What a burst left in the write-ahead log is given back above this size.
# A writer appends, and seldom comes back to a page. The default is four times this.
WRITE_CACHE_KIB = 512
WAL_LIMIT_BYTES = 8_000_000
# Long enough for every HMI to show that a database was rebuilt.
REBUILT_NOTICE_S = 10.0
# Leaves the writer free for the cycles and actions that arrive meanwhile.
SALVAGE_SLICE_S = 0.3
# The default limit on a statement's parameters is 32,766.
ROWS_PER_STATEMENT = 1000

SqlRow = Sequence[object]


class DamagedError(StorageError):
    """A reader met a damaged part of the file."""

    def __init__(self, path: Path) -> None:
        super().__init__(f"{path} is damaged. The running service rebuilds it from what is left.")
        self.path = path


@dataclass(frozen=True, slots=True)
class Schema:
    file_name: str
    migrations: tuple[str, ...]
    """Script n takes version n to n + 1. A released one is never edited."""
    small_tables: tuple[str, ...]
    """Salvaged before anything new is written."""
    large_tables: tuple[str, ...] = ()
    """Salvaged bit by bit while writing goes on."""

    def version_of(self, connection: sqlite3.Connection, path: Path) -> int:
        version: int = connection.execute("PRAGMA user_version").fetchone()[0]
        if version > len(self.migrations):
            raise UserError(
                f"{path}: written by a newer release (version {version}; this one knows "
                f"{len(self.migrations)}). Upgrade extruder-gateway, or restore a backup."
            )
        return version

    @contextmanager
    def reading(self, folder: Path, *, current: bool = True) -> Iterator[sqlite3.Connection]:
        """`current` refuses a file that the service has yet to migrate."""
        path = folder / self.file_name
        try:
            with closing(_read_only(path)) as connection:
                if current and self.version_of(connection, path) < len(self.migrations):
                    raise StorageError(f"{path} is of an older version. Run the service once.")
                yield connection
        except sqlite3.Error as error:
            if is_damage(error):
                raise DamagedError(path) from error
            raise StorageError(f"{path} cannot be read: {error}.") from error


class Database:
    """The writing side, for one thread. After any failure it opens the file afresh."""

    def __init__(self, folder: Path, schema: Schema) -> None:
        self.path = folder / schema.file_name
        self.suspect = False
        """Set from any thread when a reader met damage."""
        self._schema = schema
        self._wreck = self.path.with_suffix(".salvaging")
        self._connection: sqlite3.Connection | None = None
        self._inode = 0
        self._failure: str | None = None
        self._salvage: Iterator[None] | None = None
        self._notice_until_s = 0.0

    @property
    def problem(self) -> str | None:
        if self._failure is None and (self.salvaging or time.monotonic() < self._notice_until_s):
            return f"{self.path} was damaged, and is rebuilt from what can be read. Check the disk."
        return self._failure

    @property
    def salvaging(self) -> bool:
        return self._salvage is not None

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """On disk when it ends. Raises `StorageError`."""
        with self._guarded():
            connection = self._connect()
            connection.execute("BEGIN IMMEDIATE")
            with connection:
                yield connection
            self._failure = None

    def fetch(self, query: str) -> list[Any]:
        """For start-up, when the disk may be too full for the usual way of opening."""
        # An attempt that meets damage has the next one set the file aside and salvage it.
        for _ in range(2):
            with suppress(StorageError), self.transaction() as connection:
                return connection.execute(query).fetchall()
        with (
            self._guarded(),
            closing(sqlite3.connect(self.path, timeout=BUSY_TIMEOUT_S)) as connection,
        ):
            # Keeps the log's index in memory instead of in a new file.
            connection.execute("PRAGMA locking_mode = EXCLUSIVE")
            self._schema.version_of(connection, self.path)
            return connection.execute(query).fetchall()

    def continue_salvage(self) -> None:
        if self._salvage is not None:
            with self._guarded():
                deadline_s = time.monotonic() + SALVAGE_SLICE_S
                if all(time.monotonic() < deadline_s for _ in self._salvage):
                    self.end_salvage()

    def end_salvage(self) -> None:
        """Keeps the damaged file, in place of any earlier one."""
        with self._guarded():
            self._salvage = None
            _move(self._wreck, self.path.with_suffix(".damaged"))
            self._notice_until_s = time.monotonic() + REBUILT_NOTICE_S

    def close(self) -> None:
        connection, self._connection, self._salvage = self._connection, None, None
        if connection is not None:
            with suppress(sqlite3.Error):
                connection.close()

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            self.suspect = self.suspect or is_damage(error)
            self.close()
            cause = error.strerror if isinstance(error, OSError) else error
            self._failure = f"{self.path} cannot be written: {cause}. Check the disk."
            raise StorageError(self._failure) from error

    def _connect(self) -> sqlite3.Connection:
        if self.suspect:
            self._set_aside()
        # Writes to a file that someone deleted would succeed, and be lost.
        if not self.path.exists() or self.path.stat().st_ino != self._inode:
            self.close()
        if self._connection is None:
            self._connection = connection = sqlite3.connect(
                self.path, timeout=BUSY_TIMEOUT_S, isolation_level=None
            )
            if self.path.stat().st_size == 0:
                hand_over(self.path, self.path.parent)
            self._inode = self.path.stat().st_ino
            self._prepare(connection)
            if self._wreck.exists():
                self._salvage = self._salvage_into(connection)
                next(self._salvage)
        return self._connection

    def _prepare(self, connection: sqlite3.Connection) -> None:
        version = self._schema.version_of(connection, self.path)
        if version == 0:
            connection.execute("PRAGMA auto_vacuum = INCREMENTAL")
        connection.execute("PRAGMA journal_mode = WAL")
        connection.execute("PRAGMA synchronous = FULL")
        connection.execute(f"PRAGMA cache_size = -{WRITE_CACHE_KIB}")
        connection.execute("PRAGMA secure_delete = OFF")
        connection.execute(f"PRAGMA journal_size_limit = {WAL_LIMIT_BYTES}")
        for number, script in enumerate(self._schema.migrations[version:], version + 1):
            connection.executescript(f"BEGIN; {script}; PRAGMA user_version = {number}; COMMIT")

    def _set_aside(self) -> None:
        self.close()
        # Of two wrecks, the first holds the older rows.
        _move(self.path, self.path.with_suffix(".damaged") if self._wreck.exists() else self._wreck)
        self.suspect = False

    def _salvage_into(self, connection: sqlite3.Connection) -> Iterator[None]:
        """Pauses first when the small tables are done. After a restart it begins again."""
        with closing(_read_only(self._wreck)) as wreck:
            with suppress(sqlite3.DatabaseError):
                # Lets SQLite read a file that is shorter than its header says.
                wreck.execute("PRAGMA writable_schema = ON")
            for table in self._schema.small_tables:
                for rows in copy_table(wreck, table):
                    insert(connection, "INSERT OR IGNORE", table, rows)
            yield
            for table in self._schema.large_tables:
                for rows in copy_table(wreck, table):
                    insert(connection, "INSERT OR IGNORE", table, rows)
                    yield


def insert(connection: sqlite3.Connection, verb: str, table: str, rows: Sequence[SqlRow]) -> None:
    """Many rows to a statement: `executemany` would queue for the GIL again after each row."""
    for start in range(0, len(rows), ROWS_PER_STATEMENT):
        part = rows[start : start + ROWS_PER_STATEMENT]
        places = ",".join([f"({','.join('?' * len(part[0]))})"] * len(part))
        connection.execute(f"{verb} INTO {table} VALUES {places}", [c for row in part for c in row])


def _read_only(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", timeout=BUSY_TIMEOUT_S, uri=True)


def _move(source: Path, target: Path) -> None:
    for ending in ("-shm", "-wal", ""):
        Path(f"{target}{ending}").unlink(missing_ok=True)
        with suppress(FileNotFoundError):
            Path(f"{source}{ending}").rename(f"{target}{ending}")
