import pytest

from rast import Piece
from rast.edits_rast import apply_edits
from rast.rendering_rast import render
from rast.units_rast import iter_units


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
    units = list(iter_units(utterance))
    inserted = [[] for _ in range(len(units) + 1)]
    inserted[slot] = [Piece(text[1:]) if text[0] == "+" else Piece(text, 0, 0, len(text)) for text in pieces]
    edits = render(utterance, 1, units, [index in deleted for index in range(len(inserted))], inserted)
    assert apply_edits(utterance, edits) == expected
