"""Checks of labelled rows: DIR's three (its section 4.2), duplicates, and dialogues that splits share."""

import math
import random
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import regex

from ..core.units_rast import iter_units

# "One", "there" and 该 are left out: they are far more often a number, "there is" and "should".
_POINTING = regex.compile(
    r"(?i)\b(?:he|him|his|she|her|hers|it|its|they|them|their|theirs|this|that|these|those|ones)\b(?<!\b(?-i:IT))"
    r"|(?<![其吉])他们?|她们?|(?<!其)它们?|这|那(?!么)"
)


class Located(NamedTuple):
    """`place` is where a reader finds the row."""

    split: str
    place: str
    row: Mapping[str, Any]


class Finding(NamedTuple):
    check: str
    at: Located
    detail: str = ""

    def to_dict(self) -> dict[str, Any]:
        texts = {name: self.at.row[name] for name in ("context", "utterance", "rewrite")}
        return {"check": self.check, "place": self.at.place, "detail": self.detail, **texts}


def review_sample(rows: Sequence[Located], percent: float, seed: int) -> Iterator[Finding]:
    chosen = random.Random(seed).sample(range(len(rows)), math.ceil(len(rows) * percent / 100))
    return (Finding("sample", rows[index]) for index in sorted(chosen))


def pronouns(rows: Sequence[Located]) -> Iterator[Finding]:
    for at in rows:
        if words := dict.fromkeys(word.lower() for word in _POINTING.findall(at.row["rewrite"])):
            yield Finding("pronoun", at, ", ".join(words))


def duplicates(rows: Sequence[Located]) -> Iterator[Finding]:
    """Within a split, whatever the case and spacing. It is a conflict if the rewrites differ."""
    firsts: dict[tuple[str, ...], Located] = {}
    for at in rows:
        if (first := firsts.setdefault((at.split, *_turns(at)), at)) is not at:
            agree = _plain(first.row["rewrite"]) == _plain(at.row["rewrite"])
            yield Finding("duplicate" if agree else "conflict", at, f"same dialogue as {first.place}")


def shared_dialogues(rows: Sequence[Located]) -> Iterator[Finding]:
    """Rows whose turns, or whose context, open a dialogue of another split. One turn alone is no evidence."""
    openings = [list(accumulate(map(hash, _turns(at)), lambda *pair: hash(pair)))[1:] for at in rows]
    holders: dict[int, dict[str, Located]] = {}
    for at, prefixes in zip(rows, openings, strict=True):
        for prefix in prefixes:
            holders.setdefault(prefix, {}).setdefault(at.split, at)
    for at, prefixes in zip(rows, openings, strict=True):
        others = (other for prefix in prefixes[-2:] for split, other in holders[prefix].items() if split != at.split)
        if other := next(others, None):
            yield Finding("shared", at, f"same dialogue as {other.place}")


def _turns(at: Located) -> list[str]:
    return [_plain(turn) for turn in (*at.row["context"], at.row["utterance"]) if turn.strip()]


def _plain(text: str) -> str:
    return " ".join(unit.key for unit in iter_units(text))
