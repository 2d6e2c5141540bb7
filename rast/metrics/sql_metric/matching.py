"""Exact set match and execution match, for questions and for whole interactions."""

import json
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from pathlib import Path
from typing import Any

from .clauses import Tables, UnreadableError, clauses, mend, parse
from .database import Database, QueryError

_SECONDS, _ROWS = 10, 1_000_000
_TABLE_KEYS = ("db_id", "table_names_original", "column_names_original", "foreign_keys")

Column = tuple[Any, ...]


class Matcher:
    """`tables` is Spider's tables.json. `databases` holds `<db_id>/<db_id>.sqlite` or `<db_id>.sqlite`."""

    def __init__(self, tables: str | Path, databases: str | Path | None = None) -> None:
        if databases is not None and not Path(databases).is_dir():
            raise FileNotFoundError(f"No folder of databases at {databases}.")
        self._path, self._databases = tables, databases
        try:
            entries = json.loads(Path(tables).read_bytes())
            self._tables = {entry["db_id"]: entry for entry in entries if [entry[key] for key in _TABLE_KEYS]}
        except (ValueError, KeyError, TypeError):
            raise ValueError(f"{tables} is not Spider's tables.json: a list with {', '.join(_TABLE_KEYS)}.") from None

    def tables(self, db_id: str) -> Tables:
        if db_id not in self._tables:
            raise ValueError(f"{self._path} has no database '{db_id}'.")
        return self._tables[db_id]

    def exact(self, predicted: str, gold: str, db_id: str) -> bool:
        tables = self.tables(db_id)
        try:
            return clauses(predicted, tables) == clauses(gold, tables)
        except UnreadableError:
            return False

    def execution(self, predicted: str, gold: str, db_id: str) -> bool | None:
        """None if there is no database, or the gold query does not run on it."""
        places = [Path(self._databases, folder, f"{db_id}.sqlite") for folder in (db_id, "") if self._databases]
        if not (path := next(filter(Path.is_file, places), None)):
            return None
        database = Database(path, _SECONDS, _ROWS)
        try:
            wanted, ordered = database.run(mend(gold)), bool(parse(gold).args.get("order"))
        except (QueryError, UnreadableError):
            return None
        if wanted.truncated:
            return None
        try:
            found = Database(path, _SECONDS, len(wanted.rows)).run(mend(predicted))
        except QueryError:
            return False
        if found.truncated or (len(found.rows), len(found.columns)) != (len(wanted.rows), len(wanted.columns)):
            return False
        return _same_rows(list(zip(*wanted.rows, strict=True)), [], list(zip(*found.rows, strict=True)), ordered)


def summarise(
    exact: Sequence[bool], execution: Sequence[bool | None], interactions: Sequence[Hashable] | None = None
) -> dict[str, float | None]:
    """From 0 to 100. An interaction matches if all its questions do."""
    scores = {"exact_match": _share(exact), "execution_match": _share(execution)}
    if interactions is not None:
        for name, verdicts in (("exact_match", exact), ("execution_match", execution)):
            groups: dict[Hashable, list[bool | None]] = {}
            for interaction, verdict in zip(interactions, verdicts, strict=True):
                groups.setdefault(interaction, []).append(verdict)
            scores[f"interaction_{name}"] = _share(None if None in group else all(group) for group in groups.values())
    return scores


def _share(verdicts: Iterable[bool | None]) -> float | None:
    known = [verdict for verdict in verdicts if verdict is not None]
    return 100 * sum(known) / len(known) if known else None


def _same_rows(wanted: list[Column], placed: list[Column], left: list[Column], ordered: bool) -> bool:
    """Whether some order of the columns that are `left`, after those `placed`, gives the wanted rows."""
    gather = list if ordered else Counter
    if gather(zip(*placed, strict=True)) != gather(zip(*wanted[: len(placed)], strict=True)):
        return False
    tried = {column: index for index, column in enumerate(left)}
    return not left or any(
        _same_rows(wanted, [*placed, column], left[:index] + left[index + 1 :], ordered)
        for column, index in tried.items()
    )
