import json
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tiny import FIXTURES, read_jsonl, toy_rows, write_jsonl

from rast import Rewriter
from rast.data.corpora import Corpora
from rast.data.files import FileOptions
from rast.ui.annotation import claims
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


def label(path, *rewrites):
    """None leaves a row without an answer."""
    store = Store(path, FileOptions())
    for index, rewrite in enumerate(rewrites):
        if isinstance(rewrite, str):
            store.save(index, Draft(store.turns(index)), rewrite, None, None)
        elif rewrite:
            store.save(index, rewrite(Draft(store.turns(index))), "", None, None)


def by_id(rast, path):
    return {row.get("id"): row["rewrite"] for row in exported(rast, path)}


TWINS = [ROWS[0] | {"id": "a"}, ROWS[0] | {"id": "b"}]


def test_equal_rows_keep_their_own_answers(rast, tmp_path):
    label(path := write_jsonl(tmp_path / "rows.jsonl", TWINS), "First.")
    write_jsonl(path, TWINS[1:])
    assert Store(path, FileOptions()).done == 0
    assert by_id(rast, path) == {"a": "First."}
    assert "no longer in" in rast("annotate", path, "--export", "-").err
    label(write_jsonl(path, TWINS[::-1]), "Second.")
    assert by_id(rast, write_jsonl(path, TWINS)) == {"a": "First.", "b": "Second."}
    stored = tmp_path / "stored.jsonl"
    shutil.copy(FIXTURES / "annotations-v1-ids.jsonl", stored)
    assert [row["rewrite"] for row in exported(rast, path, "--answers", stored)] == ["First.", "Second."]


def test_stored_answers_without_ids_are_tied_to_their_rows(rast, tmp_path):
    path = write_jsonl(tmp_path / "rows.jsonl", TWINS + ROWS[1:])
    shutil.copy(FIXTURES / "annotations-v1.jsonl", tmp_path / "rows.jsonl.answers.jsonl")
    before = by_id(rast, path)
    assert list(before) == ["a", "008", "009"]
    assert "go by the file's order: row 1 (id a)" in rast("annotate", path, "--export", "-").err
    Store(path, FileOptions()).prepare()
    assert by_id(rast, write_jsonl(path, TWINS[::-1] + ROWS[1:])) == before


def test_an_answer_stays_when_a_skipped_turn_is_read_after_all(rast, tmp_path):
    said = [("user", "Show kites"), ("support", "Here."), ("user", "Count them.")]
    path = write_jsonl(tmp_path / "rows.jsonl", [{"messages": [{"role": r, "content": text} for r, text in said]}])
    label(path, lambda draft: draft.strike(1).add((0, 1)))
    store = Store(path, FileOptions(roles={"support": "assistant"}))
    draft = Sitting(store, None).open(0).drafts[-1]
    assert (store.done, draft.turns[1], draft.text) == (1, "Here.", "Count kites.")


def test_rows_that_are_numbered_anew_keep_their_answers(rast, tmp_path):
    label(path := write_jsonl(tmp_path / "rows.jsonl", ROWS), "First.", "Second.")
    write_jsonl(path, [row | {"id": number} for number, row in zip(("008", "009", "007"), ROWS, strict=True)])
    assert by_id(rast, path) == {"008": "First.", "009": "Second."}


@pytest.mark.parametrize(
    ("has_id", "answer", "fixed", "carried"),
    [
        (True, lambda draft: draft.strike(1).add((0, 1)), ("Show kites", "Cuont them."), "Cuont kites."),
        (True, lambda draft: draft, ("Show ktes", "Count them."), "Count them."),
        (True, "Count birds.", ("Show kites", "Cuont them."), "Count birds."),
        (True, "Count ktes.", ("Show kites", "Cuont them."), None),
        (True, lambda draft: draft, ("Show ktes", "Cuont the owls."), None),
        (False, "Count birds.", ("Show kites", "Cuont them."), None),
    ],
)
def test_a_corrected_row_is_never_exported_with_its_old_text(rast, tmp_path, has_id, answer, fixed, carried):
    def rows(context, utterance):
        return [({"id": "a"} if has_id else {}) | {"context": [context], "utterance": utterance}, ROWS[2]]

    label(path := write_jsonl(tmp_path / "rows.jsonl", rows("Show ktes", "Cuont them.")), answer, "西安呢")
    outcome = rast("annotate", write_jsonl(path, rows(*fixed)), "--export", "-")
    assert f"{'check them on the page' if carried else 'until they are saved again'}: row 1" in outcome.err
    found = [(*row["context"], row["utterance"], row["rewrite"]) for row in read_jsonl(outcome.out)]
    assert found[:-1] == [(*fixed, carried)] * bool(carried)
    label(path, "Again.")
    assert [row["rewrite"] for row in exported(rast, path)] == ["Again.", "西安呢"]


@pytest.mark.parametrize("answers", ["rows.jsonl/answers.jsonl", "."])
def test_an_unusable_answers_path_is_refused_at_the_start(rast, tmp_path, answers):
    path = write_jsonl(tmp_path / "rows.jsonl", ROWS)
    assert str(tmp_path) in rast("annotate", path, "--model", "none", "--answers", tmp_path / answers).error


def test_speakers_come_from_the_file(tmp_path):
    said = [("system", "Be brief."), ("user", "OK"), ("support", "OK"), ("user", "Why?")]
    messages = [{"role": role, "content": text} for role, text in said]
    log = [message | {"conversation_id": chat} for message in messages for chat in "ab"]
    for rows in (log, [{"messages": messages}], [{"context": messages[:-1], "utterance": "Why?"}]):
        store = Store(write_jsonl(tmp_path / "rows.jsonl", rows), FileOptions(roles={"support": "assistant"}))
        assert store.speakers(len(store.rows) - 1)[1:] == ["user", "assistant"]
    assert Store(write_jsonl(tmp_path / "rows.jsonl", ROWS), FileOptions()).speakers(1) == [None, None]


def test_a_claim_ends_when_its_visitor_moves_on_or_falls_silent(tmp_path, monkeypatch):
    here, there = claims.Claims(tmp_path), claims.Claims(tmp_path)
    assert here.take("ann", "1") and here.take("ann", "1")
    assert not here.take("bob", "1") and not there.take("eve", "1")
    assert here.take("ann", "2") and there.take("eve", "1")
    monkeypatch.setattr(claims, "_SECONDS", -1)
    assert here.take("bob", "2")
