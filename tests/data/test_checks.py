import json

from tiny import write_jsonl
from zoo import zoo_rows


def row(*turns, rewrite=None, **more):
    return {"context": list(turns[:-1]), "utterance": turns[-1], "rewrite": rewrite or turns[-1], **more}


def found(report, check):
    return [(item["place"].rpartition("/")[2], item["detail"].split("/")[-1]) for item in report[check]]


def test_the_sample_is_seeded(rast, toy_file):
    first, again, other = (json.loads(rast("data", "check", toy_file, "--json", "--seed", n).out) for n in (1, 1, 2))
    assert first["sample"] == again["sample"] != other["sample"]
    assert (first["rows"], len(first["sample"])) == (64, 5)


def test_pronouns_and_duplicates(rast, tmp_path):
    rows = [
        row("Ann", "Is she in?", rewrite="Is Ann in Their office?"),
        row("ann", "Is  she in ?", rewrite="Is Ann in?"),
        row("IT", "Is this one open?", rewrite="Is IT open, with other items?"),
        row("IT", "Is this one open?", rewrite="Is IT open, with other items?"),
        row("吉他", "其他吉他呢"),
        row("周杰伦", "他多大"),
    ]
    path = write_jsonl(tmp_path / "a.jsonl", rows)
    report = json.loads(rast("data", "check", path, "--json").out)
    assert found(report, "pronoun") == [("a.jsonl, line 1", "their"), ("a.jsonl, line 6", "他")]
    assert found(report, "conflict") == [("a.jsonl, line 2", "a.jsonl, line 1")]
    assert found(report, "duplicate") == [("a.jsonl, line 4", "a.jsonl, line 3")]
    assert "Is Ann in Their office? [their]" in rast("data", "check", path).out
    assert "is being checked" in rast("data", "check", path, "--output", path).error


def test_dialogues_that_splits_share(rast, tmp_path):
    train, test = [row("a", "b"), row("hi", "c")], [row("a", "b", "x", "y", "z"), row("hi", "d")]
    paths = [write_jsonl(tmp_path / f"{name}.jsonl", rows) for name, rows in (("train", train), ("test", test))]
    report = json.loads(rast("data", "check", *paths, "--json").out)
    assert found(report, "shared") == [("train.jsonl, line 1", "test.jsonl, line 1")]
    both = write_jsonl(tmp_path / "all.jsonl", [r | {"Split": "a"} for r in train] + [r | {"Split": "b"} for r in test])
    report = json.loads(rast("data", "check", both, "--json").out)
    assert found(report, "shared") == [("all.jsonl, line 1", "all.jsonl, line 3")]


def test_a_parser_finds_a_rewrite_that_lost_a_condition(rast, zoo, tmp_path):
    rows = zoo_rows()
    rows[1]["rewrite"] = "Count the animals"
    write_jsonl(tmp_path / "a.jsonl", rows)
    flags = ["--parser", "parser.py:parse", "--tables", "tables.json", "--json"]
    report = json.loads(rast("data", "check", "a.jsonl", *flags).out)
    assert found(report, "sql") == [("a.jsonl, line 2", "WHERE, kind missing from: SELECT count(*) FROM animal")]
