import json

import evaluate
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tiny import read_jsonl, write_jsonl
from zoo import TABLES

from rast import SQL_METRIC_PATH
from rast.metrics.sql_metric.clauses import UnreadableError, clauses
from rast.metrics.sql_metric.matching import Matcher

JOIN = "FROM keeper AS a JOIN animal AS b ON a.id = b.keeper_id"


@pytest.fixture
def matcher(zoo):
    return Matcher("tables.json", "database")


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("SELECT kind, age FROM animal", "select T1.AGE, Kind from Animal as T1;", True),
        (
            "SELECT kind FROM animal WHERE age > 3 AND kind = 'x'",
            'SELECT kind FROM animal WHERE kind = "y" AND age > -1',
            True,
        ),
        ("SELECT DISTINCT count(DISTINCT kind) FROM animal", "SELECT count(kind) AS n FROM animal -- a note", True),
        (f"SELECT a.id {JOIN}", "SELECT keeper_id FROM animal JOIN keeper", True),
        (
            "SELECT age FROM animal WHERE age ! = 1 ORDER BY age LIMIT 1",
            "SELECT age FROM animal WHERE age <> 2 ORDER BY 1 ASC LIMIT 5",
            True,
        ),
        (
            "SELECT count(*) AS n FROM animal GROUP BY kind ORDER BY n",
            "SELECT count(*) FROM animal GROUP BY kind ORDER BY count(*)",
            True,
        ),
        ("SELECT kind FROM animal", "SELECT kind, kind FROM animal", False),
        ("SELECT kind FROM animal", f"SELECT kind {JOIN}", False),
        ("SELECT max(age) FROM animal", "SELECT min(age) FROM animal", False),
        ("SELECT kind FROM animal WHERE age > 1", "SELECT kind FROM animal WHERE age >= 1", False),
        ("SELECT 1 FROM animal WHERE age = 1 OR kind = 2", "SELECT 1 FROM animal WHERE age = 1 AND kind = 2", False),
        ("SELECT 1 FROM animal WHERE kind LIKE 'a'", "SELECT 1 FROM animal WHERE kind NOT LIKE 'a'", False),
        ("SELECT kind FROM animal ORDER BY age", "SELECT kind FROM animal ORDER BY age DESC", False),
        ("SELECT kind FROM animal ORDER BY age", "SELECT kind FROM animal ORDER BY age LIMIT 1", False),
        (
            "SELECT 1 FROM keeper WHERE id IN (SELECT age FROM animal)",
            "SELECT 1 FROM keeper WHERE id IN (SELECT kind FROM animal)",
            False,
        ),
        (
            "SELECT id FROM keeper UNION SELECT age FROM animal",
            "SELECT id FROM keeper EXCEPT SELECT age FROM animal",
            False,
        ),
        ("SELECT 1 FROM animal WHERE age = 1 GROUP BY kind", "SELECT 1 FROM animal GROUP BY kind WHERE age = 1", False),
    ],
)
def test_exact_set_match(matcher, first, second, same):
    assert matcher.exact(first, first, "zoo")
    assert matcher.exact(first, second, "zoo") == matcher.exact(second, first, "zoo") == same


@pytest.mark.parametrize(
    ("gold", "predicted"),
    [
        ("count(*)", "count(*) AS n"),
        ("keeper AS a", "keeper a"),
        ("JOIN", "INNER JOIN"),
        ("JOIN", "LEFT JOIN"),
        ("!=", "<>"),
        ("UNION", "UNION ALL"),
        ("min(age) != 1 AND max(age) > 2", "max(age) > 2 AND min(age) != 1"),
    ],
)
def test_forms_that_spiders_scorer_misses_are_hits(matcher, gold, predicted):
    sql = f"SELECT count(*) {JOIN} GROUP BY kind HAVING min(age) != 1 AND max(age) > 2 UNION SELECT id FROM keeper"
    assert gold in sql
    assert matcher.exact(sql.replace(gold, predicted), sql, "zoo")


@pytest.mark.parametrize(
    "sql",
    ["", "I cannot", "SELECT (", "SELECT 'x", "SELECT nope FROM animal", "SELECT 1; SELECT 1", f"SELECT {'(' * 3000}1"],
    ids=lambda sql: sql[:20],
)
def test_what_cannot_be_read_is_a_miss(matcher, sql):
    assert matcher.exact(sql, sql, "zoo") is False
    assert matcher.execution(sql, "SELECT 1", "zoo") is False


_WORDS = "SELECT FROM WHERE animal kind a.* * ( ) , 1 'x' AS a IN NOT UNION ORDER BY GROUP WITH JOIN count VALUES ."


@given(st.lists(st.sampled_from(_WORDS.split()), max_size=9))
def test_scrambled_sql_is_read_or_refused(words):
    for sql in (" ".join(["SELECT", *words]), " ".join(["SELECT kind FROM animal", *words])):
        try:
            assert clauses(sql, TABLES) == clauses(sql.lower(), TABLES)
        except UnreadableError as error:
            assert str(error)


@pytest.mark.parametrize(
    ("predicted", "gold", "verdict"),
    [
        ("SELECT age, kind FROM animal ORDER BY age", "SELECT kind, age FROM animal", True),
        ("SELECT age FROM animal", "SELECT age FROM animal ORDER BY age", False),
        ("SELECT DISTINCT kind FROM animal", "SELECT kind FROM animal", False),
        ("SELECT kind FROM animal", "SELECT DISTINCT kind FROM animal", False),
        ("VALUES (1, 1), (2, 2)", "SELECT 1, 2 UNION SELECT 2, 1", False),
        ("SELECT 3.0", "SELECT count(*) FROM animal WHERE age > = 3", True),
        ("SELECT 1", "SELECT nope FROM animal", None),
    ],
)
def test_execution_match(matcher, predicted, gold, verdict):
    assert matcher.execution(predicted, gold, "zoo") is verdict


def test_the_metric_loads_through_evaluate(zoo):
    gold = ["SELECT count(*) FROM animal", "SELECT age FROM animal", "SELECT name FROM keeper", "SELECT id FROM keeper"]
    scores = evaluate.load(SQL_METRIC_PATH).compute(
        predictions=["SELECT count(age) FROM animal", gold[1], "no idea", gold[3]],
        references=gold,
        db_ids=["zoo"] * 4,
        interactions=[1, 1, 2, 2],
        tables="tables.json",
        databases="database",
    )
    assert scores == {
        "exact_match": 50,
        "execution_match": 75,
        "interaction_exact_match": 0,
        "interaction_execution_match": 50,
    }


def test_score_writes_each_row_back(rast, zoo, tmp_path):
    row = {"db_id": "zoo", "gold": "SELECT age FROM animal", "exact_match": "stale", "note": "007"}
    rows = [row | {"predicted": "select AGE from animal"}, row | {"predicted": None}]
    outcome = rast("sql", "score", write_jsonl(tmp_path / "rows.jsonl", rows), "--tables", "tables.json")
    assert read_jsonl(outcome.out) == [rows[0] | {"exact_match": True}, rows[1] | {"exact_match": False}]
    assert "Exact match: 50.0" in outcome.err

    (tmp_path / "rows.csv").write_text("DB_ID;Gold;guess\nzoo;SELECT 3;SELECT count(*) FROM animal\n")
    flags = ["--tables", "tables.json", "--databases", "database", "--column", "predicted=guess"]
    scored = json.loads(rast("sql", "score", "rows.csv", *flags).out)
    assert (scored["exact_match"], scored["execution_match"]) == (False, True)


def test_score_names_a_bad_row(rast, zoo, tmp_path):
    write_jsonl(tmp_path / "rows.jsonl", [{"db_id": "farm", "gold": "SELECT 1", "predicted": "SELECT 1"}])
    assert (
        "line 1: tables.json has no database 'farm'"
        in rast("sql", "score", "rows.jsonl", "--tables", "tables.json").error
    )
    assert "not Spider's tables.json" in rast("sql", "score", "rows.jsonl", "--tables", "sparc_dev.json").error


def test_the_exported_metric_runs_as_it_stands(rast, zoo, tmp_path):
    assert rast("export", "--sql-metric", tmp_path / "my-sql").status == 0
    rows = {"predictions": ["select AGE from animal"], "references": ["SELECT age FROM animal"], "db_ids": ["zoo"]}
    assert evaluate.load(str(tmp_path / "my-sql")).compute(**rows, tables="tables.json")["exact_match"] == 100
