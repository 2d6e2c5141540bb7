"""The rows that ship with rast keep the rules of their guide."""

from collections import Counter
from functools import cache

import pytest
import regex

from rast.data.corpora import Corpora

WORD = regex.compile(r"\p{Han}|[[\p{L}\p{N}]--\p{Han}]+", regex.V1)
JOINING = {
    *"the a an of for in on to and with about is s are at from by or that as between if after under than any".split()
}
JOINING |= {*"的是和在有与跟了对给里中上用把及或"}
SPLITS = ("train", "validation", "test")
languages = pytest.mark.parametrize("language", ["en", "zh"])


@cache
def rows(language, split):
    return Corpora().rows(f"chat:{language}", split)


@cache
def words(text):
    return frozenset(WORD.findall(text.lower()))


@languages
@pytest.mark.parametrize("split", SPLITS)
def test_rewrites_use_the_dialogues_own_words(language, split):
    for row in rows(language, split):
        assert not words(row["rewrite"]).difference(JOINING, *map(words, [*row["context"], row["utterance"]])), row[
            "id"
        ]
        assert (row["kind"] in ("complete", "social")) == (row["rewrite"] == row["utterance"]), row["id"]


@languages
@pytest.mark.parametrize("split", SPLITS[1:])
def test_dev_and_test_follow_ups_say_what_they_must_hold(language, split):
    assert len(rows(language, split)) >= 600
    for row in rows(language, split):
        assert bool(row["contains"]) == (row["rewrite"] != row["utterance"]), row["id"]
        assert all(text.lower() in row["rewrite"].lower() for text in row["contains"]), row["id"]


@languages
def test_no_history_is_in_two_splits(language):
    openings = Counter(
        opening for split in SPLITS for opening in {tuple(r["context"][:2]) for r in rows(language, split)}
    )
    assert [opening for opening, count in openings.items() if count > 1] == []
