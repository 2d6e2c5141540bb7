import io
import json
import shutil
from types import SimpleNamespace

import pytest
from tiny import FIXTURES, read_jsonl, write_jsonl
from zoo import TABLES, zoo_rows

from rast.sql import Conversation, Schema

EVALUATE = ["sql", "evaluate", "--data-dir", ".", "--parser", "parser.py:parse"]
STAGES = ["--stage", "none", "--stage", "concat"]


class Substituting:
    """Puts the turn before in the place of `them`."""

    def rewrite(self, turns):
        return SimpleNamespace(text=turns[-1].replace("them", turns[-2]) if turns[1:] else turns[-1])


@pytest.mark.parametrize(
    ("stage", "last"),
    [("none", "count them"), ("concat", "owls them over 3 count them"), (Substituting(), "count owls over 3")],
)
def test_conditions_carry_over_three_turns(stage, last):
    conversation = Conversation(
        lambda question, schema: f"{schema.name}: {question}", Schema.from_spider(TABLES), stage
    )
    *_, turn = map(conversation.ask, ["owls", "them over 3", "count them"])
    assert turn == ("count them", last, f"zoo: {last}")


def test_chat_shows_the_rewrite_the_sql_and_the_rows(rast, zoo, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("List the owls\n\nCount them\n/new\nList the keepers\n/quit\nCount\n"))
    out = rast("sql", "chat", zoo, "--model", "concat", "--parser", "parser.py:parse").out
    _, counted, keepers = out.split("Rewrite: ")[1:]
    assert counted.startswith("List the owls Count them\nSQL: SELECT count(*) FROM animal WHERE kind = 'owl'\n")
    assert counted.split()[-3:] == ["2", "1", "row."]
    assert keepers.startswith("List the keepers\n")
    assert "[bold]Bo\\x1b[2J" in keepers


def test_chat_goes_on_after_a_refusal(rast, zoo, tmp_path, monkeypatch, model_folder):
    (tmp_path / "bad.py").write_text("parse = lambda question, schema: 'DROP TABLE animal'")
    monkeypatch.setattr("sys.stdin", io.StringIO("One\nTwo\n"))
    outcome = rast("sql", "chat", zoo, "--model", model_folder, "--parser", "bad.py:parse")
    assert (outcome.status, outcome.out.count("only a query that reads")) == (0, 2)


def test_stages_are_compared_overall_and_by_turn(rast, zoo, tmp_path):
    report = json.loads(rast(*EVALUATE, *STAGES, "--json", "--output", "rows.jsonl").out)
    none, concat = report["none"], report["concat"]
    assert none["exact_match"] == none["execution_match"] == pytest.approx(200 / 3)
    assert (none["interaction_exact_match"], concat["exact_match"]) == (50, 100)
    assert [part["exact_match"] for part in none["by_turn"].values()] == [100, 0]
    assert none["intervals"]["exact_match"] == [50, 100]
    assert concat["differences"]["exact_match"] == {"difference": pytest.approx(100 / 3), "interval": [0, 50]}
    assert read_jsonl((tmp_path / "rows.jsonl").read_text())[4]["question"] == "List the owls Count them"
    assert "66.7 [50.0, 100.0]" in rast(*EVALUATE, *STAGES).out


def test_a_run_resumes_and_asks_nothing_twice(rast, zoo, tmp_path):
    (tmp_path / "fail").touch()
    assert "the parser is down" in rast(*EVALUATE, *STAGES).error
    (tmp_path / "fail").unlink()
    assert rast(*EVALUATE, *STAGES).status == 0
    asked = (tmp_path / "asked.txt").read_text().splitlines()
    assert asked == ["Count them", "List the owls", "List the keepers", "List the keepers", "List the owls Count them"]


def test_the_oracle_needs_gold_rewrites(rast, zoo, tmp_path):
    assert "needs gold rewrites" in rast(*EVALUATE, "--stage", "oracle").error
    write_jsonl(tmp_path / "rows.jsonl", zoo_rows())
    report = json.loads(rast(*EVALUATE, "--data", "rows.jsonl", "--stage", "oracle", "--json").out)
    assert (report["oracle"]["interactions"], report["oracle"]["interaction_execution_match"]) == (2, 100)


def test_stored_answers_serve_without_the_parser(rast, zoo, tmp_path):
    shutil.copy(FIXTURES / "parser-answers-v1.jsonl", tmp_path / "cache.jsonl")
    flags = ["--data-dir", ".", "--parser", "absent_module:parse", "--cache", "cache.jsonl", "--stage", "concat"]
    assert json.loads(rast("sql", "evaluate", *flags, "--json").out)["concat"]["exact_match"] == 100


@pytest.mark.parametrize("indent", [None, 1])
def test_a_json_file_holds_our_rows_or_sparcs(rast, zoo, tmp_path, indent):
    (tmp_path / "rows.json").write_text(json.dumps([row | {"interaction": 1} for row in zoo_rows()], indent=indent))
    ours, sparcs = (rast(*EVALUATE, *STAGES, "--data", name, "--json") for name in ("rows.json", "sparc_dev.json"))
    assert json.loads(ours.out)["concat"]["exact_match"] == 100
    assert ours.out == sparcs.out
    assert "Spider's scorer" in ours.err
    (tmp_path / "rows.json").write_text('[{"interaction": []}]')
    assert "not in SParC's format" in rast(*EVALUATE, "--data", "rows.json").error
