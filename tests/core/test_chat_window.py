from functools import cache
from itertools import groupby

import pytest
from tiny import make_tokenizer

from rast.core.excerpts_rast import choose_excerpts
from rast.core.markdown_rast import outline
from rast.core.processing_rast import RastProcessor
from rast.core.settings_rast import Settings
from rast.core.window_rast import Word

FILLER = "Nothing of note is said here at all. " * 30


@cache
def processor(style):
    return RastProcessor(Settings(window_style=style, window=256), make_tokenizer("wordpiece"))


def copyable(answer, style="chat"):
    """The stretches that a span may lie in."""
    lines = (list(line) for _, line in groupby(processor(style).window([answer, "it"]).sources, lambda s: s.line))
    return [answer[line[0].unit.start : line[-1].unit.end] for line in lines]


def chosen(context, utterance, room):
    """With one token for each word."""
    turns, _ = choose_excerpts(context, utterance, room, lambda text, unit: Word(unit, (1,), True))
    assert sum(len(turn.words) + 1 for turn in turns) <= room
    return [word for turn in turns for word in turn.words]


def kept(*arguments):
    return " ".join(word.unit.text for word in chosen(*arguments))


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("## Forts\n\n1. **Sea fort**: old\n- *tin* roof", ["Forts", "Sea fort", ": old", "tin", "roof"]),
        ("Run `rm *.tmp` now [2]", ["Run", "rm *.tmp", "now"]),
        ("See [the mill](https://x.org/a_b_) too", ["See", "the mill", "too"]),
        ("| a | b |\n|---|:-:|\n| oak | 3 |", ["a", "b", "oak", "3"]),
        ("```python\n# x ** 2\n```\n> done", ["# x ** 2", "done"]),
        ("2 * 3 * 4 is snake_case_name, __init__", ["2 * 3 * 4 is snake_case_name, __init__"]),
        ("<think>ice cave</think>salt mine", ["salt mine"]),
        ("ice cave\n</think>\nsalt mine", ["salt mine"]),
        ("salt mine <think>ice cave", ["salt mine"]),
    ],
)
def test_marks_and_reasoning_cannot_be_copied(answer, expected):
    assert copyable(answer) == expected


@pytest.mark.parametrize("style", ["leading", "chat"])
def test_every_line_break_ends_a_span(style):
    assert copyable("red\rkite\u2028old mill", style) == ["red", "kite", "old mill"]


def test_a_span_may_end_with_a_stop_but_not_cross_it():
    stopping = RastProcessor(Settings(window_style="chat", span_stops="。："), make_tokenizer("wordpiece"))
    window = stopping.window(["茶：红，绿。水", "它"])
    reach, units = stopping.arrays([window])["reach"][0], {source.last: source.unit.text for source in window.sources}
    assert "".join(units[reach[source.first]] for source in window.sources) == "：：。。。。水"


@pytest.mark.parametrize(
    ("turn", "pieces"),
    [
        ("It rained. We left! Why?", 3),
        ("Ask NASA. It's Ann's. They know", 3),
        ("Dr. J. Lee vs. St. Mary on U.S. law, e.g. version 3.5 of the .env file", 1),
    ],
)
def test_only_a_dot_that_ends_a_sentence_is_a_stop(turn, pieces):
    stopping = RastProcessor(Settings(window_style="chat", span_stops=".?!"), make_tokenizer("wordpiece"))
    assert len({source.line for source in stopping.window([turn, "why"]).sources}) == pieces


@pytest.mark.parametrize("words", [1, 100])
def test_the_history_has_its_own_limit_whatever_the_utterance(words):
    limited = RastProcessor(Settings(window_style="chat", max_context_tokens=40), make_tokenizer("wordpiece"))
    window = limited.window(["Well?", FILLER, " ".join(["a"] * words)])
    assert 36 <= window.slots[0] - 1 <= 40
    assert len(window.slots) == words + 1


def test_unused_room_goes_to_the_answer():
    assert len(chosen(["Well?", FILLER], "why", 200)) == 198


def test_list_heads_a_closing_question_and_shared_words_are_kept_wherever_they_lie():
    answer = f"{FILLER}\n1. Rowan: {FILLER}\n2. Alder: {FILLER}Its catkins come early. {FILLER}\n\nShall I price them?"
    text = kept(["Which trees suit clay?", answer], "when do I see a catkin", 90)
    for part in ("Which trees suit clay", "Rowan", "Alder", "Its catkins come early", "Shall I price them ?"):
        assert part in text


def test_a_span_never_crosses_what_was_left_out():
    answer = f"Red kite. {FILLER}Shall I go on?"
    assert len(lines := copyable(answer)) > 1
    assert sum(map(len, lines)) < len(answer) / 2


def test_the_topic_of_a_far_user_turn_outranks_old_answers():
    context = ["hi", FILLER, "tell me about lichens", *[FILLER, "go on"] * 5, FILLER]
    assert "lichens" in kept(context, "any uses", 128)


@pytest.mark.parametrize(("said", "item"), [("the second one", "b"), ("the last?", "d"), ("第三个", "c")])
def test_the_item_named_by_its_place_is_marked(said, item):
    words = chosen(["- a\n- b\n- c\n- d"], said, 50)
    assert [word.unit.text for word in words if word.setting.in_named_item] == [item]


@pytest.mark.parametrize(("said", "items"), [("the first two", "ab"), ("前两款呢", "ab"), ("前两天买的", "")])
def test_the_first_few_items_are_marked(said, items):
    words = chosen(["- a\n- b\n- c\n- d"], said, 50)
    assert "".join(word.unit.text for word in words if word.setting.in_named_item) == items


def test_sub_items_belong_to_their_item():
    passages = outline("Intro\n1. a\n   - b\n2. c\nBye", 99, 9).passages
    assert [passage.item for passage in passages] == [0, 1, 1, 2, 0]
