"""The five guarantees, on random weights over each kind of tokenizer."""

from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import pairwise

import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st
from tiny import TOKENIZERS, make_tokenizer, random_model

from rast.core.processing_rast import RastProcessor

BITS = [
    *"你他它的不西安𠮷😅，。？*|'\" \n\t",
    "[SEP]",
    "[CLS]",
    "It",
    "it",
    "The",
    "the",
    "iPhone",
    "3.5",
    "1,200",
    "O'Neil",
]
BITS += ["e\u0301", "👨‍👩‍👧", "don't", "'s", " ", " ", "İ", "ß", "\u200b", "\r\n", "XR-200/b", "▁", "Ġ", "##", "C++"]
BITS += ["\r", "\u2028", "**", "`", "\n1. ", "\n- ", ". ", "<think>", "</think>"]
texts = st.lists(st.sampled_from(BITS) | st.characters(), max_size=10).map("".join)
dialogues = st.lists(texts, min_size=2, max_size=5)
VARIANTS = [(kind, {}) for kind in TOKENIZERS]
VARIANTS += [("wordpiece", {"max_spans": 1, "connectives": [], "hints": False, "change_head": False})]
VARIANTS += [("wordpiece", {"window_style": "chat", "late_hints": True, "max_edits": 3, "candidates": 2})]
VARIANTS += [("wordpiece", {"window_style": "chat", "max_edits": 2, "allow_repeats": False})]
variants = pytest.mark.parametrize("variant", range(len(VARIANTS)), ids=[*TOKENIZERS, "paper", "chat", "no repeats"])


@cache
def loaded(variant, seed=0):
    kind, settings = VARIANTS[variant]
    tokenizer = make_tokenizer(kind)
    model = random_model(tokenizer, seed, {"bpe": "roberta", "unigram": "distilbert"}.get(kind, "bert"), **settings)
    return model, RastProcessor(model.config, tokenizer)


def rewrite(variant, dialogue, seed=0, **options):
    model, processor = loaded(variant, seed)
    return model.rewrite([dialogue], processor, **options)[0]


def boundaries(text):
    """Where a cut may fall, worked out without the splitter: between graphemes, and outside words and codes."""
    graphemes = list(regex.finditer(r"\X", text))
    allowed = {0, *(grapheme.end() for grapheme in graphemes)}
    in_word = [g[0][0].isalnum() and not regex.match(r"\p{Han}", g[0]) for g in graphemes]
    allowed -= {g.end() for g, both in zip(graphemes, pairwise(in_word), strict=False) if all(both)}
    for whole in regex.finditer(r"3\.5|1,200|O'Neil|don't|XR-200/b", text):
        allowed -= set(range(whole.start() + 1, whole.end()))
    return allowed


def edited(utterance, edits):
    characters = list(utterance)
    for edit in reversed(edits):
        characters[edit.start : edit.end] = edit.text
    return "".join(characters)


@variants
@given(dialogues, st.integers(0, 3))
def test_output_is_cut_from_the_callers_text(variant, dialogue, seed):
    result = rewrite(variant, dialogue, seed)
    for edit in result.edits:
        assert {edit.start, edit.end} <= boundaries(dialogue[-1])
        for piece in edit.pieces:
            if piece.turn is None:
                assert piece.text in loaded(variant)[0].config.connectives
            else:
                assert piece.text == dialogue[piece.turn][piece.start : piece.end] != ""
                assert {piece.start, piece.end} <= boundaries(dialogue[piece.turn])
                assert not set(piece.text) & set("\n\r\x0b\x0c\x85\u2028\u2029")
        joined = "".join(piece.text for piece in edit.pieces)
        assert edit.text.replace(" ", "").casefold() == joined.replace(" ", "").casefold()


@variants
@given(dialogues, st.integers(0, 3))
def test_edits_give_the_text(variant, dialogue, seed):
    result, utterance = rewrite(variant, dialogue, seed), dialogue[-1]
    assert edited(utterance, result.edits) == result.text
    assert result.changed == (result.text != utterance) == bool(result.edits)
    assert all(0 <= edit.start <= edit.end <= len(utterance) for edit in result.edits)
    assert all(first.end <= second.start for first, second in pairwise(result.edits))
    assert bool(result.text.strip()) == bool(utterance.strip())


@variants
@given(
    st.lists(st.sampled_from(["it", "The", "is", "它", "that?"]), max_size=4),
    st.sampled_from(["`it = iter(it)`", "``a ` it``", "```\nit is\n```", "https://x.org/it?a=this&b=it/", "www.it.is"]),
    st.integers(0, 4),
    st.integers(0, 3),
)
def test_code_and_urls_are_never_edited(variant, words, code, place, seed):
    utterance = " ".join([*words[:place], code, *words[place:]])
    assert f" {code} " in " {} ".format(rewrite(variant, ["red kite 西安", utterance], seed).text)


@variants
@given(dialogues, st.floats(0, 1))
def test_raising_the_threshold_only_turns_changes_off(variant, dialogue, threshold):
    eager, result = rewrite(variant, dialogue, threshold=0), rewrite(variant, dialogue, threshold=threshold)
    assert 0 <= result.score == eager.score <= 1
    assert 0 <= result.confidence <= 1
    assert result.text == (eager.text if result.score >= threshold else dialogue[-1])


@variants
def test_at_threshold_zero_there_is_always_a_change(variant):
    assert all(rewrite(variant, ["red kite 西安", "is it big?"], seed).changed for seed in range(4))


@variants
@given(st.lists(st.sampled_from(["", " ", "\n"]), max_size=2), texts)
def test_no_context_means_no_change(variant, context, utterance):
    result = rewrite(variant, [*context, utterance])
    assert (result.text, result.score, result.edits) == (utterance, 0, ())
    assert (result.confidence, result.reason) == (1, "no_context")


@variants
def test_batches_and_threads_give_what_single_calls_give(variant):
    model, processor = loaded(variant)
    batch = [["".join(BITS[i : i + 1 + i % 7]), "red kite", " ".join(BITS[-i : -i + 3]) + "it"] for i in range(4, 28)]
    single = [rewrite(variant, dialogue) for dialogue in batch]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda dialogue: model.rewrite([dialogue], processor.tokenizer)[0], batch)) == single
    for together, alone in zip(model.rewrite(batch, processor), single, strict=True):
        assert (together.text, together.score) == (alone.text, pytest.approx(alone.score, abs=1e-4))


@variants
def test_a_long_history_keeps_its_opening_and_newest_turns(variant):
    model, processor = loaded(variant)
    dialogue = ["西安", *["你好"] * 2000, "天气", "好" * 100_000, "它"]
    window = processor.window(dialogue)
    assert len(window.input_ids) <= model.config.window
    assert {0, 2001, 2002} <= {source.turn for source in window.sources}
    assert rewrite(variant, dialogue).truncated
    assert not rewrite(variant, ["西安", "它"]).truncated


@variants
def test_the_work_stops_growing_once_the_window_is_full(variant):
    model, _ = loaded(variant)

    def tokenised_units(turns):
        processor = RastProcessor(model.config, make_tokenizer("wordpiece"))
        processor.window([*(f"turn {number} " + "long " * turns for number in range(turns)), "it"])
        return sum(processor._token_ids.cache_info()[:2])

    assert tokenised_units(2000) <= tokenised_units(200) < 3 * model.config.window


@variants
def test_an_utterance_longer_than_the_window_is_unchanged(variant):
    result = rewrite(variant, ["西安", "它" * 100])
    assert (result.text, result.truncated, result.score) == ("它" * 100, True, 0)
    assert (result.confidence, result.reason) == (0, "too_long")
