"""Read conversations with gold SQL: SParC, CoSQL, DIR, or a user's rows."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from ..data.corpora import Corpora, is_corpus
from ..data.files import read_rows

_FILES = {
    "sparc": ("sparc_dev.json", "sparc/dev.json", "dev.json"),
    "cosql": ("cosql_dev.json", "sql_state_tracking/cosql_dev.json", "cosql_dataset/sql_state_tracking/cosql_dev.json"),
}


class Question(NamedTuple):
    utterance: str
    gold_sql: str
    rewrite: str | None = None


class Interaction(NamedTuple):
    db_id: str
    questions: list[Question]


def find_file(data_dir: Path | None, *names: str) -> Path | None:
    """Look in the folder itself, and in its `sql` folder."""
    paths = (data_dir / folder / name for name in names for folder in ("", "sql") if data_dir)
    return next(filter(Path.exists, paths), None)


def read_interactions(name: str, corpora: Corpora) -> list[Interaction]:
    if name in _FILES:
        if not (path := find_file(corpora.data_dir, *_FILES[name])):
            raise FileNotFoundError(
                f"Name the folder that holds {_FILES[name][0]} or {_FILES[name][1]} with --data-dir."
            )
        return _official(path)
    if name.lower().endswith(".json") and _is_official(Path(name)):
        return _official(Path(name))
    if is_corpus(name):
        return _from_rows(corpora.rows(name, "validation"), name)
    optional = ["rewrite"] * corpora.is_labelled(name)
    return _from_rows(list(read_rows(name, corpora.files, required=("db_id", "query", *optional))), name)


def _is_official(path: Path) -> bool:
    try:
        return any(isinstance(item.get("interaction"), list) for item in json.loads(path.read_bytes()))
    except (ValueError, TypeError, AttributeError, RecursionError):  # the reader of rows says what is wrong
        return False


def _official(path: Path) -> list[Interaction]:
    try:
        return [
            Interaction(
                item["database_id"], [Question(t["utterance"].strip(), t["query"]) for t in item["interaction"]]
            )
            for item in json.loads(path.read_bytes())
        ]
    except (ValueError, KeyError, TypeError, AttributeError):
        raise ValueError(f"{path} is not in SParC's format: a list with 'database_id' and 'interaction'.") from None


def _from_rows(rows: list[dict[str, Any]], name: str) -> list[Interaction]:
    """A row without context opens an interaction; any other follows the row that its context ends with."""
    interactions: list[Interaction] = []
    by_turns: dict[tuple[str, ...], Interaction] = {}
    for row in rows:
        if "query" not in row:
            raise ValueError(f"{name} has no gold SQL.")
        turns = (row["db_id"], *filter(None, row["context"]))
        if len(turns) == 1:
            interactions.append(interaction := Interaction(row["db_id"], []))
        else:
            # The context may end with an answer.
            known = next((key for key in (turns, turns[:-1]) if key in by_turns), None)
            if known is None:
                raise ValueError(f"{name}: the turn before '{row['utterance']}' has no row. Give every turn, in order.")
            interaction = by_turns[known]
        interaction.questions.append(Question(row["utterance"], row["query"], row.get("rewrite")))
        by_turns[(*turns, row["utterance"])] = interaction
    return interactions
