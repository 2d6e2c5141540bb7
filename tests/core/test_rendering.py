import pytest

from rast import Piece
from rast.core.edits_rast import apply_edits
from rast.core.rendering_rast import render
from rast.core.units_rast import iter_units


def rendered(utterance, deleted, pieces, **options):
    """`pieces` lists each slot's texts; a plus marks a connective."""
    units = list(iter_units(utterance))
    slots = range(len(units) + 1)
    inserted = [
        [Piece(text[1:]) if text[0] == "+" else Piece(text, 0, 0, len(text)) for text in pieces.get(slot, [])]
        for slot in slots
    ]
    return apply_edits(utterance, render(utterance, 1, units, [slot in deleted for slot in slots], inserted, **options))


@pytest.mark.parametrize(
    ("text", "units"),
    [
        ("3.5 or 1,200", ["3.5", "or", "1,200"]),
        ("O'Neil's XR-200/b.", ["O'Neil", "'s", "XR-200/b", "."]),
        ("𠮷野家iPhone好😅", ["𠮷", "野", "家", "iPhone", "好", "😅"]),
        ("Dvor\u030cák 👨‍👩‍👧", ["Dvor\u030cák", "👨‍👩‍👧"]),
        ("a,b don't", ["a", ",", "b", "don't"]),
    ],
)
def test_units(text, units):
    assert [unit.text for unit in iter_units(text)] == units


@pytest.mark.parametrize(
    ("utterance", "deleted", "slot", "pieces", "expected"),
    [
        ("Is it treatable?", [1], 1, ["throat cancer"], "Is throat cancer treatable?"),
        ("What's her email?", [2], 2, ["Dana", "+'s"], "What's Dana's email?"),
        ("What are the symptoms?", [], 4, ["+of", "gout"], "What are the symptoms of gout?"),
        ("It is broken.", [0], 0, ["the kettle"], "The kettle is broken."),
        ("It is broken.", [0], 0, ["iPhone"], "iPhone is broken."),
        ("it is broken", [0], 0, ["the kettle"], "the kettle is broken"),
        ("Is it cheap?", [1], 1, ["The heat pump"], "Is the heat pump cheap?"),
        ("Are they old?", [1], 1, ["The Beatles"], "Are The Beatles old?"),
        ("Are they in?", [1], 1, ["Ann", "And Bob"], "Are Ann and Bob in?"),
        ("Is it long?", [1], 1, ["And Then There Were None"], "Is And Then There Were None long?"),
        ("What else?", [], 0, ["+besides", "tea", "+,"], "Besides tea, what else?"),
        ("And which is it?", [0, 3], 3, ["XR-200/b"], "Which is XR-200/b?"),
        ("Fine. It leaks.", [2], 2, ["my sink"], "Fine. My sink leaks."),
        ("Where is (it)?", [3], 3, ["Oslo"], "Where is (Oslo)?"),
        ("Who teach math", [], 3, ["+in", "Oslo"], "Who teach math in Oslo"),
        ("它多少钱？", [0], 0, ["iPhone 15 Pro"], "iPhone 15 Pro多少钱？"),
        ("我不喜欢", [1], 4, ["榴莲"], "我不喜欢榴莲"),
        ("Is it red?", [1], 3, ["+in", "Oslo"], "Is it red in Oslo?"),
    ],
)
def test_text_reads_right(utterance, deleted, slot, pieces, expected):
    assert rendered(utterance, deleted, {slot: pieces}) == expected


@pytest.mark.parametrize(
    ("utterance", "deleted", "pieces", "expected"),
    [
        ("Is it dear?", [1], {1: ["a heat pump"], 3: ["+for", "the Heat pump"]}, "Is a heat pump dear?"),
        ("What else?", [], {0: ["+besides", "tea", "+,"], 2: ["+besides", "tea"]}, "What else besides tea?"),
        ("Any hits?", [], {1: ["Paul Bowles"], 2: ["+of", "Bowles"]}, "Any Paul Bowles hits?"),
        ("Is it dear?", [1], {1: ["gas"], 3: ["+for", "gas ovens"]}, "Is gas dear for gas ovens?"),
        ("Did he hurt his leg?", [1, 3], {1: ["Bob"], 3: ["Bob", "+'s"]}, "Did Bob hurt Bob's leg?"),
        ("Cost?", [], {0: ["+the"], 1: ["+of", "tea"]}, "The cost of tea?"),
        ("Count them.", [1], {1: ["the ferries to Oban", "to Oban"]}, "Count the ferries to Oban."),
        ("Is it dear?", [1], {1: ["green tea", "tea cake"]}, "Is green tea cake dear?"),
        ("Are they dear?", [1], {1: ["tea and", "+and", "figs"]}, "Are tea and figs dear?"),
        ("Are they dear?", [1], {1: ["figs", "+and", "figs"]}, "Are figs dear?"),
        ("Are they dear?", [1], {1: ["Gate 1", "+and", "Gate", "2"]}, "Are Gate 1 and Gate 2 dear?"),
        ("List their names.", [1], {1: ["+the"]}, "List their names."),
        ("Book a table", [], {0: ["How can"], 3: ["+for"]}, "Book a table"),
        ("Explain `a = b`", [2], {0: ["How can"], 2: ["tea"]}, "Explain `a = b`"),
        ("它好吗", [0], {0: ["北京", "京东"]}, "北京京东好吗"),
    ],
)
def test_a_phrase_is_inserted_once(utterance, deleted, pieces, expected):
    assert rendered(utterance, deleted, pieces, allow_repeats=False).lower() == expected.lower()


def test_repeats_stay_by_default():
    assert rendered("Is it tea?", [1], {1: ["mint"], 3: ["+of", "mint"]}) == "Is mint tea of mint?"


def test_a_line_break_needs_no_space_after_it():
    assert rendered("Who built\nit?", [2], {2: ["the dam"]}) == "Who built\nthe dam?"


def test_a_flag_is_set_off_like_a_word():
    assert rendered("is it safe", [1], {1: ["+the", "--force", "flag"]}) == "is the --force flag safe"


def test_a_possessive_becomes_an_article_only_if_its_owner_follows():
    assert rendered("List their names.", [1], {1: ["+the"], 3: ["+of", "pilots"]}) == "List the names of pilots."
    assert rendered("List their names.", [1], {1: ["+the"]}) == "List their names."
