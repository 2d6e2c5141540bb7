import pytest
from hypothesis import given
from hypothesis import strategies as st
from tiny import make_tokenizer, random_model

from rast import Edit, Piece
from rast.core.edits_rast import apply_edits
from rast.core.processing_rast import RastProcessor
from rast.tagging import choose_connectives, coverage_report, tag
from rast.tagging.labels import label

texts = st.lists(st.sampled_from([*"西安天气的 ，", "it", "It", "red ", "kite", "'s"]), max_size=7).map("".join)


def test_the_four_rules():
    assert tag(["西安"], "下雨吗", "下雨吗").edits == ()
    assert tag(["西安天气"], "下雨吗", "西安下雨吗").edits == (Edit(0, 0, "西安", (Piece("西安", 0, 0, 2),)),)
    assert tag(["西安"], "那下雨吗", "下雨吗").edits == (Edit(0, 1, ""),)
    assert tag(["西安", "去西安"], "那里冷", "西安冷").edits == (Edit(0, 2, "西安", (Piece("西安", 1, 1, 3),)),)


@given(st.lists(texts, max_size=3), texts, texts, st.integers(1, 3))
def test_tags_of_a_covered_row_give_its_rewrite(context, utterance, rewrite, max_spans):
    for turns in (context, [*context, rewrite]):
        tagging = tag(turns, utterance, rewrite, max_spans=max_spans, connectives=["的"])
        assert tagging.covered or turns is context
        assert apply_edits(utterance, tagging.edits) == (rewrite if tagging.covered else utterance)


def test_the_report_says_why_a_row_is_not_covered():
    rows = [
        {"context": ["西安", "门票"], "utterance": "贵吗", "rewrite": "西安门票贵吗"},
        {"context": ["西安"], "utterance": "门票", "rewrite": "西安的门票"},
        {"context": [], "utterance": "贵吗", "rewrite": "西安贵吗"},
        {"context": ["西安"], "utterance": "贵吗", "rewrite": "西安贵吗"},
    ]
    report = coverage_report(rows)
    assert (report["covered"], set(report["reasons"])) == (25, {"too many spans", "not in context", "no context"})
    assert coverage_report(rows, max_spans=3, connectives=["的"])["covered"] == 75


def test_connectives_are_function_words_and_keep_their_order():
    rows = [{"context": ["x"], "utterance": "go", "rewrite": f"go {word}"} for word in "not 7 Ann of of the".split()]
    assert choose_connectives(rows, 10) == ["of", "the"]
    assert choose_connectives(rows, 2, ["the"]) == ["the", "of"]


@pytest.mark.parametrize(
    ("utterance", "rewrite", "closest"),
    [
        ("Is it big?", "Is the red kite big?", "Is the red kite big?"),
        ("Is it big?", "Is the famous red kite big?", "Is red kite big?"),
        ("Is it big?", "Is it huge?", "Is it big?"),
    ],
)
def test_labels_are_the_closest_expressible_target(utterance, rewrite, closest):
    tokenizer = make_tokenizer("wordpiece")
    processor = RastProcessor(random_model(tokenizer).config, tokenizer)
    window = processor.window(["A red kite, a red kite", utterance])
    tags = label([window], [rewrite], processor.config, 4)
    assert apply_edits(utterance, processor.edits(window, tags.deletions[0], tags.starts[0], tags.ends[0])) == closest
    assert tags.change.item() == (closest != utterance)
    assert (tags.starts[0, :, :, 1] > 0).sum() == (closest != utterance), "both occurrences are labelled"
