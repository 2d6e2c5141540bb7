"""A small database, its tables.json, and conversations about it."""

import json
import sqlite3
from contextlib import closing

TABLES = {
    "db_id": "zoo",
    "table_names_original": ["keeper", "animal"],
    "column_names_original": [[-1, "*"], [0, "id"], [0, "name"], [1, "kind"], [1, "age"], [1, "keeper_id"]],
    "column_types": ["text", "number", "text", "text", "number", "number"],
    "foreign_keys": [[5, 1]],
}
_CONTENT = """
CREATE TABLE keeper (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT);
CREATE TABLE animal (kind TEXT, age INTEGER, keeper_id INTEGER REFERENCES keeper(id));
INSERT INTO keeper VALUES (1, 'Ann'), (2, '[bold]Bo' || char(27) || '[2J');
INSERT INTO animal VALUES ('owl', 3, 1), ('owl', 9, 2), ('yak', 7, 1);
"""
# Each turn is the utterance, its rewrite and its SQL.
CONVERSATIONS = [
    [
        ("List the owls", "List the owls", "SELECT * FROM animal WHERE kind = 'owl'"),
        ("Count them", "Count the owls", "SELECT count(*) FROM animal WHERE kind = 'owl'"),
    ],
    [("List the keepers", "List the keepers", "SELECT * FROM keeper")],
]
PARSER = """
import pathlib

def parse(question, schema):
    with open("asked.txt", "a") as log:
        log.write(question + "\\n")
    if pathlib.Path("fail").exists() and "keepers" in question:
        raise OSError("the parser is down")
    table = "keeper" if "keepers" in question else "animal"
    where = " WHERE kind = 'owl'" * ("owls" in question)
    return f"SELECT {'count(*)' if 'Count' in question else '*'} FROM {table}{where}"
"""


def make_zoo(folder):
    """Lay `folder` out like SParC's, and return the database."""
    path = folder / "database" / "zoo" / "zoo.sqlite"
    path.parent.mkdir(parents=True)
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(_CONTENT)
    official = [
        {"database_id": "zoo", "interaction": [{"utterance": said, "query": sql} for said, _, sql in turns]}
        for turns in CONVERSATIONS
    ]
    (folder / "tables.json").write_text(json.dumps([TABLES]))
    (folder / "sparc_dev.json").write_text(json.dumps(official))
    (folder / "parser.py").write_text(PARSER)
    return path


def zoo_rows():
    return [
        {
            "context": [turn[0] for turn in turns[:index]],
            "utterance": said,
            "rewrite": meant,
            "db_id": "zoo",
            "query": sql,
        }
        for turns in CONVERSATIONS
        for index, (said, meant, sql) in enumerate(turns)
    ]
