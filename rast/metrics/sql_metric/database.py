"""Run SQL that nobody has checked on a SQLite file, without any way to change it."""

import re
import sqlite3
import threading
from concurrent.futures import Future
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Any, NamedTuple

_READING = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_RECURSIVE, sqlite3.SQLITE_FUNCTION)
_UNSAFE_FUNCTIONS = ("load_extension", "fts3_tokenizer")
_TABLE_FUNCTIONS = ("json_each", "json_tree", "jsonb_each", "jsonb_tree")
_CELL_BYTES, _RESULT_BYTES, _COLUMNS = 5_000_000, 100_000_000, 500


class QueryError(ValueError):
    """A query was refused, was wrong, or ran out of time."""


class Rows(NamedTuple):
    columns: tuple[str, ...]
    rows: list[tuple[Any, ...]]
    truncated: bool


@dataclass(frozen=True)
class Database:
    """Each query gets a read-only connection of its own, `seconds` of time, and gives at most `max_rows` rows."""

    path: str | Path
    seconds: float = 5.0
    max_rows: int = 100

    def connect(self) -> sqlite3.Connection:
        if not Path(self.path).is_file():
            raise FileNotFoundError(f"No SQLite file at {self.path}.")
        connection = None
        try:
            connection = sqlite3.connect(_read_only_uri(Path(self.path).resolve()), uri=True, check_same_thread=False)
            connection.text_factory = lambda data: data.decode(errors="replace")
            connection.execute("SELECT count(*) FROM sqlite_master")
        except sqlite3.Error as error:
            if connection:
                connection.close()
            raise OSError(f"Cannot read {self.path} as a SQLite database: {error}.") from None
        return connection

    def run(self, sql: str) -> Rows:
        connection, outcome = self.connect(), Future[Rows]()

        def work() -> None:
            with closing(connection):
                try:
                    outcome.set_result(self._fetch(connection, sql))
                except Exception as error:
                    outcome.set_exception(error)

        # In a thread, because SQLite does not look at the clock while one call of a function runs.
        threading.Thread(target=work, daemon=True).start()
        try:
            return outcome.result(self.seconds)
        except TimeoutError:
            raise QueryError(f"The query was stopped after {self.seconds:g} seconds.") from None
        except (sqlite3.Error, UnicodeError, MemoryError) as error:
            if "not authorized" in str(error) or "authorization denied" in str(error):
                raise QueryError("Refused: only a query that reads is allowed.") from None
            raise QueryError(f"SQLite says: {error}") from None
        finally:
            with suppress(sqlite3.ProgrammingError):  # closed already
                connection.interrupt()

    def _fetch(self, connection: sqlite3.Connection, sql: str) -> Rows:
        _open_virtual_tables(connection)
        connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _CELL_BYTES)
        connection.setlimit(sqlite3.SQLITE_LIMIT_COLUMN, _COLUMNS)
        connection.set_authorizer(_authorize)
        cursor = connection.execute(sql)  # refuses a second statement before it runs the first
        if cursor.description is None:
            raise QueryError("There is no query to run.")
        columns, rows, size = tuple(column[0] for column in cursor.description), list[tuple[Any, ...]](), 0
        for row in cursor:
            size += sum(len(cell) for cell in row if isinstance(cell, str | bytes))
            if len(rows) == self.max_rows or size > _RESULT_BYTES:
                return Rows(columns, rows, truncated=True)
            rows.append(row)
        return Rows(columns, rows, truncated=False)


def _read_only_uri(path: PurePath) -> str:
    """SQLite refuses a host in a URI, so a network path's server goes into the path."""
    return re.sub(r"^file://(?!/)", "file:////", path.as_uri()) + "?mode=ro"


def _open_virtual_tables(connection: sqlite3.Connection) -> None:
    """On first use, a virtual table prepares writes that it does not run, and the authorizer would refuse those."""
    stored = connection.execute("SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage = 0").fetchall()
    for name in (*_TABLE_FUNCTIONS, *(name for (name,) in stored)):
        with suppress(sqlite3.Error):  # its module is absent
            connection.execute("SELECT count(*) FROM pragma_table_info(?)", [name]).fetchall()


def _authorize(action: int, first: str | None, second: str | None, database: str | None, *_: str | None) -> int:
    # FTS5 reads this counter in each query.
    if (action, first, second, database) == (sqlite3.SQLITE_PRAGMA, "data_version", None, "main"):
        return sqlite3.SQLITE_OK
    unsafe = action == sqlite3.SQLITE_FUNCTION and second in _UNSAFE_FUNCTIONS
    return sqlite3.SQLITE_OK if action in _READING and not unsafe else sqlite3.SQLITE_DENY
