import pytest

from rast.sql import Database
from rast.sql.prompt import extract_sql

DRAFT = "SELECT count(*) FROM animal"
FINAL = f"{DRAFT} WHERE age < 5"


@pytest.mark.parametrize(
    ("reply", "sql"),
    [
        (" SELECT 1\nFROM t ", "SELECT 1\nFROM t"),
        ("Here:\n```sql\r\nSELECT 1;\r\n```\nIt selects.", "SELECT 1;"),
        ("```text\nnote\n```\n```SQLite\nSELECT 1\n```", "SELECT 1"),
        ("```\nSELECT 1", "SELECT 1"),
        ("```SELECT\n1```", "SELECT\n1"),
        ("```sql SELECT 1```", "SELECT 1"),
        ("<think>SELECT 2?</think>To select it, run `SELECT 1`.", "SELECT 1"),
        ("SQL: SELECT ';\n\n';\nThat is all.", "SELECT ';\n\n';"),
        ("With pleasure.\nWITH a AS (\nSELECT 1) SELECT * FROM a\n\nDone.", "WITH a AS (\nSELECT 1) SELECT * FROM a"),
        ("DELETE FROM t WHERE a IN (SELECT 1)", "DELETE FROM t WHERE a IN (SELECT 1)"),
        ("```sql\n```", ""),
    ],
)
def test_sql_is_found_in_a_reply(reply, sql):
    assert extract_sql(reply) == sql


@pytest.mark.parametrize(
    "remark", ["", "\n\nThat's it.", "\nThis counts them.", "\n\nThanks", "\n\nWhere age is in years."]
)
@pytest.mark.parametrize(
    "sql",
    [
        f"{DRAFT}\n\nWHERE age < 5",
        f"{DRAFT}\r\n\r\nwhere age < 5;",
        f"{DRAFT}\n\n-- it's the young;\nWHERE age < 5",
        f"{DRAFT}\n\nAS a\n\nWHERE a.age < 9\n\nAND kind = 'owl'",
        f"{DRAFT} WHERE age < 9\n\n- 4",
        "Select count(*)\n\nFrom animal\n\nWhere age < 5",
        "SELECT 3\n\nINTERSECT\n\nSELECT 1\n\nUNION\n\nSELECT 1 FROM animal",
        "WITH\nyoung AS (\nSELECT * FROM animal WHERE age < 5\n)\n\nSELECT count(*) FROM young",
        "with recursive\n\nn(i)\nas\n(select 1)\nselect i from n",
        'SELECT count(*) AS "a;\n\nb" FROM `animal` WHERE age < 5',
    ],
)
def test_a_query_is_taken_whole(zoo, sql, remark):
    assert extract_sql(f"Select the young ones.\n{sql}{remark}") == sql
    assert Database(zoo).run(sql).rows == [(1,)]


@pytest.mark.parametrize(
    "sql",
    [
        f"{DRAFT}\n\nWHERE age <",
        f"{DRAFT}\n-- young\nwhere age in (1,",
        f"{DRAFT}\nWHER age < 5",
        f"SELECT ) UNION\n\n{DRAFT}",
        f"INSERT INTO keeper\n{DRAFT}",
        f"{DRAFT}; DELETE FROM animal",
    ],
)
def test_what_must_fail_is_not_cut_to_a_query_that_runs(sql):
    assert extract_sql(sql) == sql


@pytest.mark.parametrize(
    "reply",
    [
        "```sql\n{draft}\n```</think>{final}",
        "<thinking>```sql\n{draft}\n```</thinking>{final}",
        "[THINK]{draft}[/THINK]{final}",
        "{final}\n<reasoning>\n{draft}\n</reasoning>",
        "First:\n```sql\n{draft}\n```\nNo, it needs the age.\n```sql\n{final}\n```",
        "```sql\n{draft}\n```\nThat is wrong.\n\n{final}",
        "```sql\n{draft}\n```\nSo the final query is `{final}`.",
        "```sql\n{draft}\n```\nWrong, if you think about it:\n```sql\n{final}\n```",
        "{final}\n\n这是查询。",
        "```sql\n{final}\n```\nIt opens with:\n```sql\nSELECT count(*)\n```",
        "I could use `{draft}`, but no.\n{final}",
        "{draft}\n\nWait, the age.\n\n{final}",
        "Maybe {draft}. No. **Answer:** {final}",
        "I need a SELECT with a filter\n{final}",
        "{final}\n\n`{draft}` counts them, and the SELECT has a filter.",
        "{final}\n\nSELECT picks the count, and WHERE filters.",
        "```sql\n{final}\n```\nIf you want all of them:\n```sql\n{draft}\n```",
        "```sql\n{final}\n```\nIt gives:\n```\n1\n```\nTo be fast:\n```sql\nCREATE INDEX i ON animal(age)\n```",
        "```sql\n{final}\n\nQuestion: And all?\n{draft}",
    ],
)
def test_the_final_query_beats_drafts_and_asides(reply):
    assert extract_sql(reply.format(draft=DRAFT, final=FINAL)) == FINAL


def test_a_quoted_subquery_is_not_the_answer():
    sql = f"SELECT name FROM keeper WHERE id < ({DRAFT})"
    assert extract_sql(f"```sql\n{sql}\n```\nThe inner part:\n```sql\n{DRAFT}\n```") == sql
