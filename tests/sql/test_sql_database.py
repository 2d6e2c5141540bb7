import sqlite3
from contextlib import closing
from pathlib import PurePosixPath, PureWindowsPath

import pytest
from zoo import TABLES

from rast.metrics.sql_metric.database import _read_only_uri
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


@pytest.fixture
def virtual(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "virtual.db")) as connection:
        connection.executescript("""
            CREATE VIRTUAL TABLE five USING fts5(body); INSERT INTO five VALUES ('an owl'), ('a yak');
            CREATE VIRTUAL TABLE four USING fts4(body); INSERT INTO four VALUES ('an owl');
            INSERT INTO four VALUES ('a');
            CREATE VIRTUAL TABLE box USING rtree(id, low, high); INSERT INTO box VALUES (1, 0, 1), (2, 5, 6);
            CREATE VIRTUAL TABLE words USING fts5vocab(five, row);
            CREATE TABLE five_notes (note);
            CREATE TABLE doc_content (body); CREATE VIRTUAL TABLE doc USING fts5(body, content=doc_content);
            CREATE VIEW tags AS SELECT value FROM json_each('[7]');
        """)
    return path


@pytest.mark.parametrize(
    ("sql", "value"),
    [
        ("SELECT highlight(five, 0, '[', ']') FROM five WHERE five MATCH 'owl' ORDER BY rank", "an [owl]"),
        ("SELECT snippet(four) FROM four WHERE body MATCH 'owl'", "an <b>owl</b>"),
        ("SELECT id FROM box WHERE low > 2", 2),
        ("SELECT count(*) FROM words", 4),
        ("SELECT * FROM tags", 7),
        ("SELECT sum(value) FROM json_each('[1, 2]')", 3),
        ("SELECT count(*) FROM json_tree('[1, [2]]')", 4),
    ],
)
def test_virtual_tables_are_read(virtual, sql, value):
    assert Database(virtual).run(sql).rows == [(value,)]


@pytest.mark.parametrize(
    "sql",
    [
        "INSERT INTO five(five) VALUES ('rebuild')",
        "DELETE FROM box",
        "DELETE FROM box_node",
        "SELECT optimize(four) FROM four",
        "SELECT * FROM pragma_table_info('box')",
        "PRAGMA main.data_version = 3",
    ],
)
def test_virtual_tables_are_only_read(virtual, tmp_path, sql):
    before = contents(tmp_path)
    with pytest.raises(QueryError):
        Database(virtual).run(sql)
    assert contents(tmp_path) == before


def test_the_schema_has_no_shadow_tables(virtual):
    names = [table.name for table in Schema.from_sqlite(virtual).tables]
    assert names == ["five", "four", "box", "words", "five_notes", "doc_content", "doc", "tags"]


def test_keywords_as_names_are_quoted(tmp_path):
    text = 'CREATE TABLE "order" ("group" TEXT REFERENCES "Table"("index"), "current_date", "null", name);'
    with closing(sqlite3.connect(path := tmp_path / "keywords.db")) as connection:
        connection.execute(text)
    assert str(Schema.from_sqlite(path)) == text


@pytest.mark.parametrize(
    ("path", "uri"),
    [
        (PureWindowsPath(r"\\server\share\a b.db"), "file:////server/share/a%20b.db?mode=ro"),
        (PureWindowsPath(r"C:\data\a.db"), "file:///C:/data/a.db?mode=ro"),
        (PurePosixPath("/data/a?.db"), "file:///data/a%3F.db?mode=ro"),
    ],
)
def test_a_uri_names_no_host(path, uri):
    assert _read_only_uri(path) == uri


def test_a_file_that_will_not_open_gives_one_line(rast, zoo, monkeypatch):
    def refuse(*_, **__):
        raise sqlite3.OperationalError("unable to open database file")

    monkeypatch.setattr(sqlite3, "connect", refuse)
    assert "unable to open database file" in rast("sql", "chat", zoo).error
