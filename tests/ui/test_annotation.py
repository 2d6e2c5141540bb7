import json
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pages import chromium, served, visit
from playwright.sync_api import expect
from tiny import FIXTURES, read_jsonl, toy_rows, write_jsonl

from rast import Rewriter
from rast.data.corpora import Corpora
from rast.data.files import FileOptions
from rast.ui.annotation.draft import Draft
from rast.ui.annotation.sitting import Sitting
from rast.ui.annotation.store import Store

TURNS = ("The red kite, or XR-200/b", "Is it big?")
ROWS = [
    {"id": "007", "context": ["Show red kites <script>$x$"], "utterance": "Count them."},
    {"id": "008", "context": ["Show red kites <script>$x$", "Count them."], "utterance": "By age?"},
    {"id": "009", "context": ["西安天气"], "utterance": "明天呢"},
]


def exported(rast, path, *flags):
    return read_jsonl(rast("annotate", path, "--export", "-", *flags).out)


def test_clicks_build_a_rewrite():
    draft = Draft(TURNS).strike(1).add((0, 0)).add((0, 2), run=True)
    assert draft.text == "Is the red kite big?"
    assert draft.point(3).add("for").add((0, 5)).text == "Is the red kite big for XR-200/b?"
    assert draft.strike(2).text == "Is the red kite?"
    assert draft.strike(1).text == "Is it big?"
    assert Draft(TURNS).add("or").add((0, 1)).text == "Is it big or red?"
    assert Draft(("西安天气", "明天呢")).point(0).add((0, 0)).add((0, 1)).text == "西安明天呢"


@given(st.lists(st.tuples(st.sampled_from(["strike", "point", "add"]), st.integers(0, 4)), max_size=12))
def test_any_clicks_give_the_words_that_they_name(clicks):
    draft = Draft(("a b c d e", "v w x y z"))
    for name, index in clicks:
        draft = getattr(draft, name)((0, index) if name == "add" else index)
    words = draft.turns[-1].split()
    for first, stop, new in sorted(draft.actions, reverse=True):
        words[first:stop] = map(draft.word_text, new)
    assert draft.text.split() == words


def test_a_suggestion_becomes_a_draft_with_the_same_text(model_folder):
    dialogues = [(*row["context"], row["utterance"]) for row in toy_rows() + ROWS]
    for turns, result in zip(dialogues, Rewriter.from_pretrained(model_folder).rewrite_batch(dialogues), strict=True):
        assert Draft.from_edits(turns, result.edits).text == result.text


def test_the_least_certain_come_first_and_acceptance_is_recorded(rast, tmp_path, model_folder):
    path, rewriter = write_jsonl(tmp_path / "rows.jsonl", ROWS), Rewriter.from_pretrained(model_folder)
    sitting = Sitting(Store(path, FileOptions()), rewriter, uncertain_first=True)
    distances = [abs(rewriter.rewrite(ROWS[index]).score - 0.5) for index in sitting.order]
    assert distances == sorted(distances)
    sitting.save(sitting.save(sitting.open(0), "", None).undo(), "", None)
    answers = {row["id"]: row for row in exported(rast, path)}
    accepted, refused = (answers[ROWS[index]["id"]] for index in sitting.order[:2])
    assert (accepted["accepted"], accepted["rewrite"]) == (True, accepted["suggestion"])
    assert (refused["accepted"], refused["category"]) == (False, "Semantically Complete")


def test_answers_survive_a_torn_write_and_an_edited_file(rast, tmp_path):
    path = write_jsonl(tmp_path / "rows.jsonl", ROWS)
    store = Store(path, FileOptions())
    store.save(0, Draft(store.turns(0)), "=Count kites.", None, None)
    with store.path.open("ab") as file:
        file.write('{"key": "西'.encode()[:-1])
    store = Store(write_jsonl(path, ROWS[::-1]), FileOptions())
    assert [bool(store.answer(index)) for index in range(3)] == [False, False, True]
    store.save(0, Draft(store.turns(0)), "", None, None)
    write_jsonl(path, ROWS[1:])
    assert rast("annotate", path, "--export", tmp_path / "out.csv").status == 0
    assert [row["rewrite"] for row in Corpora().rows(str(tmp_path / "out.csv"), "train")] == ["明天呢", "=Count kites."]
    assert "export to another file" in rast("annotate", path, "--export", path).error
    assert "does not hold annotations" in rast("annotate", path, "--answers", path).error


def test_stored_answers_export_in_both_formats(rast, tmp_path, recipe):
    path = write_jsonl(tmp_path / "rows.jsonl", ROWS)
    shutil.copy(FIXTURES / "annotations-v1.jsonl", tmp_path / "rows.jsonl.answers.jsonl")
    rewrites = ["Count the red kites.", "Count red kites by age.", "西安明天呢"]
    assert [row["rewrite"] for row in exported(rast, path)] == rewrites

    assert rast("annotate", path, "--export", tmp_path / "sparc_train.json", "--format", "dir").status == 0
    assert len(json.loads((tmp_path / "sparc_train.json").read_bytes())) == 2
    for folder in (tmp_path, FIXTURES / "dir-export-v1"):
        rows = Corpora(folder).rows("dir:sparc", "train")
        assert [row["rewrite"] for row in rows] == rewrites
        assert [(row["categories"], row["trace_matches"]) for row in rows] == [
            (["4"], True),
            (["6"], False),
            ([], True),
        ]

    rast("annotate", path, "--export", labelled := tmp_path / "labelled.jsonl")
    assert rast("train", recipe(max_steps=1), "--data", labelled, "--dev-data", labelled).status == 0


def test_a_bad_answer_is_refused(tmp_path):
    store = Store(write_jsonl(tmp_path / "rows.jsonl", ROWS), FileOptions())
    draft = Draft(store.turns(0)).strike(0)
    with pytest.raises(ValueError, match="pick another category"):
        store.save(0, draft, "", "Semantically Complete", None)
    with pytest.raises(ValueError, match="empty"):
        store.save(0, draft.strike(1).strike(2), "", None, None)
    assert store.done == 0


def test_labelling_in_a_browser_resumes_after_a_kill(rast, tmp_path):
    command = ["-m", "rast", "annotate", write_jsonl(tmp_path / "rows.jsonl", ROWS), "--model", "none"]

    def click(page, *names, **options):
        for name in names:
            page.get_by_role("button", name=name, exact=True).first.click(**options)

    with chromium() as browser:
        with served(*command, cwd=tmp_path) as url:
            page = visit(browser, url)
            expect(page.locator("#board .context")).to_have_text("Showredkites<script>$x$")
            click(page, "them", "the", "red", "Show", "Undo")
            click(page, "kites", modifiers=["Shift"])
            expect(page.locator("#board .utterance")).to_have_text("Count the red kites.")
            page.get_by_label("Demonstrative Pronoun").check()
            click(page, "Save")
            expect(page.locator("#status")).to_contain_text("Row 2 of 3 · 1 saved")
        with served(*command, cwd=tmp_path) as url:
            page = visit(browser, url)
            expect(page.locator("#status")).to_contain_text("Row 2 of 3 · 1 saved")
            page.locator("#typed textarea, #typed input").fill("Count red kites by age.")
            page.get_by_label("Continuation").check()
            click(page, "Save")
            expect(page.locator("#status")).to_contain_text("Row 3 of 3")
            click(page, "Insert here", "西", "安", "Save")
            expect(page.locator("#status")).to_contain_text("all are done")
    assert [(r["id"], r["rewrite"], r["category"], r["hand_input"]) for r in exported(rast, command[3])] == [
        ("007", "Count the red kites.", "Demonstrative Pronoun", False),
        ("008", "Count red kites by age.", "Continuation", True),
        ("009", "西安明天呢", None, False),
    ]
