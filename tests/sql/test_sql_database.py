import sqlite3
from contextlib import closing

import pytest
from zoo import TABLES

from rast.sql import Database, QueryError, Schema

ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT {} FROM n"


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "sql",
    [
        "INSERT INTO keeper VALUES (3, 'Cy')",
        "UPDATE animal SET age = 0",
        "WITH old AS (SELECT 1) DELETE FROM animal RETURNING *",
        "DROP TABLE animal",
        "ALTER TABLE animal ADD note",
        "CREATE TEMP TABLE copy AS SELECT * FROM animal",
        "ATTACH 'other.sqlite' AS other",
        "VACUUM INTO 'copy.sqlite'",
        "VACUUM",
        "ANALYZE",
        "BEGIN EXCLUSIVE",
        "PRAGMA user_version = 7",
        "PRAGMA table_info(animal)",
        "SELECT * FROM pragma_database_list",
        "SELECT load_extension('other')",
        "SELECT 1; DELETE FROM animal",
        "SELECT 1; SELECT 2",
        "SELECT zeroblob(1e9)",
        "SELECT 1\0",
        "-- nothing",
    ],
)
def test_an_attempt_is_refused_and_changes_no_file(zoo, tmp_path, sql):
    before = contents(tmp_path)
    with pytest.raises(QueryError):
        Database(zoo).run(sql)
    assert contents(tmp_path) == before


def test_rows_and_time_are_limited(zoo):
    assert Database(zoo, max_rows=2).run(ENDLESS.format("i")) == (("i",), [(1,), (2,)], True)
    assert not Database(zoo, max_rows=3).run("SELECT ';' FROM animal;").truncated
    with pytest.raises(QueryError, match=r"stopped after 0\.05 seconds"):
        Database(zoo, seconds=0.05).run(ENDLESS.format("count(*)"))


def test_the_schema_is_the_same_from_the_file_and_from_tables_json(zoo):
    text = (
        "CREATE TABLE keeper (id INTEGER, name TEXT);\n"
        "CREATE TABLE animal (kind TEXT, age INTEGER, keeper_id INTEGER REFERENCES keeper(id));"
    )
    assert str(Schema.from_sqlite(zoo)) == text
    assert str(Schema.from_spider(TABLES)) == text.replace("INTEGER", "number").replace("TEXT", "text")


def test_odd_names_and_a_broken_view(tmp_path):
    path = tmp_path / "50% #1?mode=rw.db"
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript('CREATE TABLE "a ""b" ("2nd"); CREATE VIEW v AS SELECT * FROM gone')
    assert str(Schema.from_sqlite(path)) == 'CREATE TABLE "a ""b" ("2nd");'


def test_a_wrong_path_is_named_and_not_created(rast, zoo, tmp_path):
    assert "No SQLite file at typo.db" in rast("sql", "chat", "typo.db").error
    assert "as a SQLite database" in rast("sql", "chat", "tables.json").error
    assert not (tmp_path / "typo.db").exists()
