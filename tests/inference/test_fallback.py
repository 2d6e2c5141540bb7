import json
import pickle
import threading
from dataclasses import replace

import pytest
from tiny import read_jsonl, write_jsonl

from rast import Edit, LlmFallback, Rewriter
from rast.inference import fallback as fallback_module

CHAT = ["Tell me about red kite.", "A bird.", "Is it big?"]


@pytest.fixture(scope="module")
def plain(model_folder):
    return Rewriter.from_pretrained(model_folder)


@pytest.fixture
def unsure(model_folder):
    return lambda fallback, **options: Rewriter.from_pretrained(
        model_folder, fallback=fallback, **{"min_confidence": 1} | options
    )


def test_only_turns_below_min_confidence_are_sent(plain, unsure):
    dialogues = [[CHAT[0], f"Is it {word}?"] for word in ("big", "old", "red", "tin", "the sea")] + [["Alone."]]
    own = plain.rewrite_batch(dialogues)
    least = sorted(result.confidence for result in own)[2]
    rewriter = unsure(lambda messages: f" <{messages[-1]['content']}>\n", min_confidence=least)
    for (*_, utterance), ours, result in zip(dialogues, own, rewriter.rewrite_batch(iter(dialogues)), strict=True):
        text = f"<{utterance}>"
        theirs = replace(ours, text=text, changed=True, edits=(Edit(0, len(utterance), text),), source="fallback")
        assert result == (theirs if ours.confidence < least else ours)
    assert rewriter.fallback_counts == (2, 0)


def test_the_default_is_the_models_own(plain, model_folder):
    stored = json.loads((model_folder / "config.json").read_text())["min_confidence"]
    result = plain.rewrite(CHAT)
    assert plain.min_confidence == stored
    assert [plain.is_unsure(CHAT, replace(result, confidence=stored + step)) for step in (-0.01, 0)] == [True, False]


@pytest.mark.parametrize("model", ["auto", "zh-small"])
def test_a_language_without_a_model_is_always_sent(model):
    rewriter = Rewriter.from_pretrained(model, fallback=lambda _: "Коршун большой?", min_confidence=0)
    result = rewriter.rewrite(["Кто такой коршун?", "Он большой?"])
    assert (result.text, result.source) == ("Коршун большой?", "fallback")
    assert rewriter.rewrite(["Он большой?"]).source == "model"


def test_the_fallback_is_told_who_said_what(unsure):
    seen = []
    rewriter = unsure(lambda messages: seen.append([tuple(m.values()) for m in messages]) or "Is it big?")
    roles = ("system", "human", "user", "tool", "user")
    messages = [
        {"role": role, "content": text}
        for role, text in zip(roles, ["No", *CHAT[:2], "No", "Is it big? "], strict=True)
    ]
    rewriter.rewrite(CHAT)
    kept = rewriter.rewrite(messages)
    assert seen == [
        list(zip(("user", "assistant", "user"), CHAT, strict=True)),
        [("user", CHAT[0]), ("user", CHAT[1]), ("user", "Is it big? ")],
    ]
    assert (kept.text, kept.changed, kept.edits, kept.source) == ("Is it big? ", False, (), "fallback")


@pytest.mark.parametrize(
    ("fallback", "why"),
    [(lambda messages: {}[messages[0]["content"]], "KeyError"), (lambda _: " ", "no text"), (lambda _: 3, "int")],
)
def test_a_failure_is_logged_and_counted_and_our_answer_stands(plain, unsure, caplog, fallback, why):
    rewriter = unsure(fallback)
    assert rewriter.rewrite(CHAT) == plain.rewrite(CHAT)
    assert rewriter.fallback_counts == (1, 1)
    assert why in caplog.text
    assert "kite" not in caplog.text


def test_a_fallback_that_hangs_is_left_behind_in_few_threads(plain, unsure, caplog, monkeypatch):
    monkeypatch.setattr(fallback_module, "_MOST_CALLS", 3)
    over, started = threading.Event(), []
    rewriter = unsure(lambda _: started.append(1) or over.wait(), fallback_timeout=0.1)
    assert rewriter.rewrite_batch([CHAT] * 10) == plain.rewrite_batch([CHAT] * 10)
    assert (rewriter.fallback_counts, len(started)) == ((10, 10), 3)
    assert "within 0.1 seconds" in caplog.text
    over.set()


def test_a_batch_asks_side_by_side(unsure):
    together = threading.Barrier(4, timeout=5)
    results = unsure(lambda _: str(together.wait())).rewrite_batch([CHAT] * 4)
    assert sorted(result.text for result in results) == list("0123")


def test_a_used_rewriter_with_an_llm_pickles_small_and_without_the_key(unsure, llm, monkeypatch):
    monkeypatch.setenv("RAST_API_KEY", "secret")
    llm.replies.append("Is the kite big?")
    rewriter = unsure(LlmFallback(llm.url, "m"))
    result, saved = rewriter.rewrite(CHAT), pickle.dumps(rewriter)
    assert pickle.loads(saved).rewrite(CHAT) == result
    assert result.text == "Is the kite big?"
    assert len(saved) < 1000
    assert b"secret" not in saved


@pytest.mark.parametrize(
    "options", [{"fallback": "http://127.0.0.1/v1"}, {"min_confidence": 80}, {"fallback": str, "fallback_timeout": 0}]
)
def test_a_bad_option_is_named(options):
    with pytest.raises(ValueError, match=[*options][-1]):
        Rewriter.from_pretrained(**options)


def test_the_command_line_sends_rows_and_counts_them(rast, model_folder, llm, tmp_path):
    llm.replies[:] = [(400, f"Cannot read: {CHAT[0]}"), "Is the kite big?"]
    flags = ["--model", model_folder, "--fallback", llm.url, "--fallback-model", "m", "--min-confidence", 1]
    failed = rast("rewrite", *CHAT, "--json", *flags)
    assert (failed.status, json.loads(failed.out)["source"]) == (0, "model")
    assert "HTTP 400" in failed.err
    assert "kite" not in failed.err
    rows = [{"context": CHAT[:2], "utterance": CHAT[2]}, {"context": [], "utterance": "Hello."}]
    done = rast("rewrite", "--input", write_jsonl(tmp_path / "rows.jsonl", rows), *flags)
    answers = [(row["prediction"], row["source"]) for row in read_jsonl(done.out)]
    assert answers == [("Is the kite big?", "fallback"), ("Hello.", "model")]
    assert "sent to the fallback: 1. Of those, failed: 0" in done.err
    assert "go together" in rast("rewrite", *CHAT, "--fallback", llm.url).error
