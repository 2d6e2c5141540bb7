import json
import shutil

import pytest
from tiny import FIXTURES, read_jsonl, write_jsonl

from rast import Rewriter
from rast.data.files import FileOptions
from rast.data.output import write_rows
from rast.ui.grading.grades import Grades

OURS, THEIRS = SYSTEMS = ("column:ours", "copy")


def birds(count, equal=0):
    """In the first `equal` rows, the two systems agree."""
    rows = [{"id": f"b{n}", "context": [f"Show kites {n}"], "utterance": "Count them."} for n in range(count)]
    return [row | {"ours": "Count them. " if n < equal else f"Count kites {n}."} for n, row in enumerate(rows)]


def drawn(path, systems=SYSTEMS, **options):
    grades = Grades(path, FileOptions(), systems)
    columns = {OURS: "ours", THEIRS: "utterance"}
    grades.draw(lambda system, indices: [grades.rows[index][columns[system]] for index in indices], **options)
    return grades


def report(rast, path, *flags, systems=SYSTEMS):
    return rast("grade", path, "--model", systems[0], "--compare", systems[1], *flags or ["--json"])


def shares(part):
    return [part[name] for name in ("rows", "win", "tie", "loss")]


def test_order_and_sides_depend_on_the_seed_alone(tmp_path):
    def shown(rows, **options):
        grades = drawn(write_jsonl(tmp_path / "rows.jsonl", rows), **options)
        return [(grades.ids[index], *pair) for index, pair in grades.pairs.items()]

    first = shown(rows := birds(200))
    assert first == shown(rows[::-1], systems=SYSTEMS[::-1]) != shown(rows, seed=1)
    assert shown(rows, limit=20) == first[:20]
    assert [own for own, *_ in first] != [row["id"] for row in rows]
    assert 80 < sum(side == OURS for _, side, _ in first) < 120


def test_the_report_counts_equal_rewrites_in_step_with_the_grading(rast, tmp_path):
    grades = drawn(path := write_jsonl(tmp_path / "rows.jsonl", birds(40, equal=20)))
    assert "no grades" in report(rast, path).error
    for index, better in zip(grades.differing, [[OURS]] * 8 + [SYSTEMS, [THEIRS]], strict=False):
        grades.save(index, better)
    found = json.loads(report(rast, path).out)
    assert (found["rows"], found["equal"], found["left"]) == (40, 20, 10)
    assert (shares(found["graded"]), shares(found["all"])) == ([10, 80, 10, 10], [20, 40, 55, 5])
    assert found["graded"]["intervals"]["win"] == pytest.approx([49.0, 94.3], abs=0.05)
    assert found["p"] == pytest.approx(20 / 512)
    assert shares(json.loads(report(rast, path, systems=SYSTEMS[::-1]).out)["graded"]) == [10, 10, 10, 80]
    assert "80.0 [49.0, 94.3]" in report(rast, path, "--report").out


def test_systems_that_always_agree_tie(rast, tmp_path):
    path = write_jsonl(tmp_path / "rows.jsonl", birds(3, equal=3))
    assert "100.0 [43.9, 100.0]" in report(rast, path, "--report").out
    assert "nothing to grade" in report(rast, path, "--seed", 1).error


def test_stored_grades_count_until_their_texts_change(rast, tmp_path):
    path = write_jsonl(tmp_path / "rows.jsonl", (rows := birds(5))[::-1])
    shutil.copy(FIXTURES / "grades-v1.jsonl", tmp_path / "rows.jsonl.grades.jsonl")
    assert shares(json.loads(report(rast, path).out)["graded"]) == [4, 50, 25, 25]
    write_jsonl(path, [rows[0] | {"ours": "Count."}, rows[1] | {"context": ["Show kytes 1"]}, *rows[2:]])
    outcome = report(rast, path)
    assert "outside the sample: 2." in outcome.err
    assert shares(json.loads(outcome.out)["graded"]) == [2, 0, 50, 50]


def test_a_model_and_a_guarded_column_are_systems(rast, tmp_path, model_folder):
    row = birds(1)[0]
    write_rows([row | {"ours": "=kites"}], path := tmp_path / "rows.csv")
    grades = Grades(path, FileOptions(), systems := (str(model_folder), OURS))
    texts = {systems[0]: Rewriter.from_pretrained(model_folder).rewrite(row).text, OURS: "=kites"}
    grades.draw(lambda system, _: [texts[system]])
    grades.save(0, [OURS])
    assert json.loads(report(rast, path, systems=systems).out)["graded"]["loss"] == 100
    assert read_jsonl(grades.path.read_text(encoding="utf-8"))[0] == {"kind": "grades", "format_version": 1}


def test_mistakes_are_refused_at_the_start(rast, tmp_path):
    path = write_jsonl(tmp_path / "rows.jsonl", birds(5))
    assert "name two systems" in report(rast, path, systems=("copy", "copy")).error
    assert "no column 'theirs'" in report(rast, path, systems=("missing", "column:theirs")).error
    assert "Cannot keep answers" in report(rast, path, "--answers", path / "grades.jsonl").error
    assert "does not hold grades" in report(rast, path, "--answers", FIXTURES / "annotations-v1.jsonl").error
    other = report(rast, path, "--json", "--answers", FIXTURES / "grades-v1.jsonl", systems=("concat", "copy"))
    assert "holds grades of column:ours and copy" in other.error
