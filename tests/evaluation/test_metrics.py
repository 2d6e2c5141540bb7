import json

import evaluate
import pytest
import sacrebleu
from tiny import read_jsonl, write_jsonl

import rast as package
from rast.metrics.rewrite_metric.scoring import score, tokenize

ROWS = [
    {"context": ["a b"], "utterance": "x y", "rewrite": "a b x y", "prediction": "A b x y", "kind": ["p", "q"]},
    {"context": ["a b"], "utterance": "x y", "rewrite": "a b x y", "prediction": "b x y", "kind": ["p"]},
    {"context": ["a"], "utterance": "x y", "rewrite": "c x y", "prediction": "x y", "kind": []},
    {"context": ["a"], "utterance": "x y", "rewrite": "x y", "prediction": "x y a", "kind": ["q"]},
]
PREDICTIONS, REFERENCES, SOURCES = ([row[key] for row in ROWS] for key in ("prediction", "rewrite", "utterance"))


def test_scoring_tokens():
    assert tokenize("iPhone15的 3.5é") == ["iphone15", "的", "3", ".", "5", "é"]


def test_scores_worked_out_by_hand():
    scores = score(PREDICTIONS, REFERENCES, SOURCES)
    expected = {
        "em": 25,
        "needless_edits": 100,
        "missed_edits": 100 / 3,
        "restoration_p1": 100,
        "restoration_r1": 60,
        "restoration_f1": 75,
        "restoration_r2": 60,
        "added_f1": 100 * 2 * 3 / (4 + 5),
        "rouge1": 100 * (1 + 6 / 7 + 4 / 5 + 4 / 5) / 4,
        "rouge2": 100 * (1 + 4 / 5 + 2 / 3 + 2 / 3) / 4,
        "r_bleu4": scores["bleu4"] / 100 * 13 / 4,
    }
    assert {name: scores[name] for name in expected} == pytest.approx(expected)
    reference = sacrebleu.corpus_bleu(PREDICTIONS, [REFERENCES], lowercase=True, tokenize="none", smooth_method="none")
    assert scores["bleu4"] == pytest.approx(reference.score)


def test_the_evaluate_module_gives_the_same():
    metric = evaluate.load(package.METRIC_PATH)
    computed = metric.compute(predictions=PREDICTIONS, references=REFERENCES, sources=SOURCES)
    assert computed == score(PREDICTIONS, REFERENCES, SOURCES)


def test_evaluate_reports_all_covered_copy_and_groups(rast, tmp_path):
    path, errors = write_jsonl(tmp_path / "rows.jsonl", ROWS), tmp_path / "errors.jsonl"
    arguments = ["evaluate", "--predictions", path, "--bootstrap", 50, "--by", "kind", "--by", "accumulation_rate"]
    report = json.loads(rast(*arguments, "--json", "--errors", errors).out)
    assert (report["em"], report["copy"]["em"], report["covered"]["rows"]) == (25, 25, 3)
    assert report["intervals"]["em"][0] <= 25 < report["intervals"]["em"][1]
    assert {value: part["em"] for value, part in report["by"]["kind"].items()} == {"none": 0, "p": 50, "q": 50}
    assert {value: part["rows"] for value, part in report["by"]["accumulation_rate"].items()} == {"0": 2, "1": 2}
    assert [row["error_kind"] for row in read_jsonl(errors.read_text())] == [
        "wrong edit",
        "missed edit",
        "needless edit",
    ]
    assert "Copy, all rows" in rast(*arguments).out
    assert "Choose from" in rast("evaluate", "--predictions", path, "--by", "knid").error


def test_evaluate_runs_a_model(rast, model_folder, toy_file):
    arguments = ["evaluate", "--model", model_folder, "--data", toy_file, "--json", "--bootstrap", 0]
    assert json.loads(rast(*arguments, "--threshold", 1).out)["em"] == 50
    assert json.loads(rast(*arguments, "--threshold", 0).out)["needless_edits"] == 100


def test_a_paired_bootstrap_sees_a_small_steady_gain(rast, tmp_path):
    def system(name, right):
        rows = [{**ROWS[0], "prediction": "a b x y" if number < right else "x y"} for number in range(100)]
        return write_jsonl(tmp_path / name, rows)

    arguments = ["evaluate", "--predictions", system("a.jsonl", 58), "--bootstrap", 200, "--compare"]
    report = json.loads(rast(*arguments, system("b.jsonl", 50), "--json").out)
    em = report["comparison"]["scores"]["em"]
    assert report["intervals"]["em"][0] < 50, "the intervals alone would not tell the two apart"
    assert (em["difference"], em["p"] < 0.05, em["interval"][0] > 0) == (8, True, True)
    assert json.loads(rast(*arguments, tmp_path / "a.jsonl", "--json").out)["comparison"]["scores"]["em"]["p"] == 1
    assert "Against copy" in rast(*arguments, "copy").out
    assert "same utterances" in rast(*arguments, write_jsonl(tmp_path / "c.jsonl", ROWS)).error


def test_semantic_roles_and_uncovered_rows(rast, tmp_path):
    (tmp_path / "srl.py").write_text("def label(text):\n    return [('x', 'A0', word) for word in text.split()[:-2]]\n")
    arguments = ["--predictions", write_jsonl(tmp_path / "rows.jsonl", ROWS), "--roles", f"{tmp_path / 'srl.py'}:label"]
    report = json.loads(rast("evaluate", *arguments, "--json", "--bootstrap", 0).out)
    assert report["roles"] == pytest.approx({"precision": 75, "recall": 60, "f": 200 / 3})
    assert (report["uncovered"]["rows"], report["uncovered"]["em"]) == (1, 0)
