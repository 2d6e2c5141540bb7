"""The tables of a database, as a parser sees them."""

import re
import sqlite3
from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from ..metrics.sql_metric.database import Database


class Column(NamedTuple):
    name: str
    type: str = ""
    references: tuple[str, str] | None = None  # a table and its column


class Table(NamedTuple):
    name: str
    columns: tuple[Column, ...]


@dataclass(frozen=True)
class Schema:
    """`str(schema)` is its CREATE TABLE statements. It holds no rows."""

    name: str
    tables: tuple[Table, ...]

    @classmethod
    def from_sqlite(cls, path: str | Path) -> "Schema":
        listing = (
            r"SELECT name FROM sqlite_master WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite\_%' ESCAPE '\'"
        )
        with closing(Database(path).connect()) as connection:
            names, hidden = connection.execute(listing).fetchall(), _shadow_tables(connection)
            tables = [_read_table(connection, name) for (name,) in names if name not in hidden]
        if not any(table.columns for table in tables):
            raise ValueError(f"{path} has no tables.")
        return cls(Path(path).stem, tuple(table for table in tables if table.columns))

    @classmethod
    def from_spider(cls, entry: Mapping[str, Any]) -> "Schema":
        """From one entry of Spider's tables.json."""
        names, columns = entry["table_names_original"], entry["column_names_original"]
        types = dict(enumerate(entry.get("column_types", ())))
        targets = {source: (names[columns[to][0]], columns[to][1]) for source, to in entry["foreign_keys"]}
        listed = [(table, Column(name, types.get(i, ""), targets.get(i))) for i, (table, name) in enumerate(columns)]
        tables = (Table(name, tuple(c for table, c in listed if table == i)) for i, name in enumerate(names))
        return cls(entry["db_id"], tuple(tables))

    def __str__(self) -> str:
        return "\n".join(
            f"CREATE TABLE {_quoted(table.name)} ({', '.join(map(_definition, table.columns))});"
            for table in self.tables
        )


def _shadow_tables(connection: sqlite3.Connection) -> set[str]:
    """Where virtual tables keep their data. SQLite also counts a user's table that one names, as in `content=`."""
    virtual = str(connection.execute("SELECT sql FROM sqlite_master WHERE type = 'table' AND rootpage = 0").fetchall())
    listed = connection.execute("PRAGMA table_list")
    return {name for _, name, kind, *_ in listed if kind == "shadow" and name not in virtual}


def _read_table(connection: sqlite3.Connection, name: str) -> Table:
    try:
        columns = connection.execute(
            "SELECT name, type FROM pragma_table_xinfo(?) WHERE hidden != 1", [name]
        ).fetchall()
    except sqlite3.Error:  # a broken view, or a virtual table whose module is absent: no query can use it
        return Table(name, ())
    keys = connection.execute('SELECT "from", "table", "to" FROM pragma_foreign_key_list(?)', [name])
    targets = {source: (table, column or "") for source, table, column in keys}
    return Table(name, tuple(Column(column, kind, targets.get(column)) for column, kind in columns))


def _definition(column: Column) -> str:
    text = f"{_quoted(column.name)} {column.type}".rstrip()
    if column.references:
        table, target = column.references
        text += f" REFERENCES {_quoted(table)}" + (target and f"({_quoted(target)})")
    return text


@cache
def _quoted(name: str) -> str:
    """A name stays bare if SQLite reads it so, as a table and as a column."""
    if re.fullmatch(r"(?!\d)\w+", name):
        with closing(sqlite3.connect(":memory:")) as probe, suppress(sqlite3.Error):
            if probe.execute(f"WITH {name}({name}) AS (SELECT 'it') SELECT {name} FROM {name}").fetchone() == ("it",):
                return name
    return '"' + name.replace('"', '""') + '"'
