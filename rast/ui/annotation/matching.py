"""Which answer belongs to which row, in a file that may have been sorted, added to or corrected."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

from rapidfuzz import fuzz
from rapidfuzz.distance import OSA

from ...data.rows import Row

# The most characters that a typo changes, and how alike two texts under one id must be, from 0 to 100.
_TYPO, _ALIKE = 2, 60


class Identity(NamedTuple):
    """`key` is the text's digest and its count so far; `repeated` is whether the file has that text twice."""

    turns: tuple[str, ...]
    id: str | None
    key: str
    repeated: bool

    @classmethod
    def of(cls, answer: Row) -> "Identity":
        turns = (*answer["context"], answer["utterance"])
        return cls(turns, _text(answer.get("id")), answer["key"], answer.get("repeated", False))


def identify(dialogues: Sequence[tuple[str, ...]], ids: Sequence[Any]) -> list[Identity]:
    counts = Counter(dialogues)
    return [
        Identity(turns, _text(own), key, counts[turns] > 1)
        for turns, own, key in zip(dialogues, ids, numbered_digests(dialogues), strict=True)
    ]


def numbered_digests(values: Sequence[Any]) -> list[str]:
    seen: Counter[str] = Counter()
    keys = []
    for name in map(digest, values):
        seen[name] += 1
        keys.append(f"{name}-{seen[name]}")
    return keys


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:24]


def is_same(old: Sequence[str], new: Sequence[str]) -> bool:
    """A turn that was skipped for its role is empty, and may have been given a role since."""
    return len(old) == len(new) and all(a in ("", b) for a, b in zip(old, new, strict=True))


def is_typo(old: Sequence[str], new: Sequence[str]) -> bool:
    pairs = zip(old, new, strict=False)
    return len(old) == len(new) and sum(OSA.distance(a, b, score_cutoff=_TYPO) for a, b in pairs) <= _TYPO


def match_answers(rows: Sequence[Identity], answers: Sequence[Identity]) -> dict[int, str]:
    """The key of each row's answer, by the row's index. The surest grounds are tried first."""
    found: dict[int, str] = {}

    def pair(shared: Callable[[Identity], Hashable], fits: Callable[[Identity, Identity], bool]) -> None:
        taken, left = set(found.values()), defaultdict(list)
        for answer in answers:
            if answer.key not in taken:
                left[shared(answer)].append(answer)
        for index, row in enumerate(rows if left else ()):
            others = () if index in found else left.get(shared(row), ())
            if match := next((answer for answer in others if fits(row, answer)), None):
                found[index] = match.key
                left[shared(row)].remove(match)

    pair(lambda it: (it.turns, it.key), lambda row, answer: row.id == answer.id)
    pair(lambda it: (it.turns, it.id), lambda row, _: row.id is not None)
    pair(lambda it: (it.turns, it.key), _lacks_id)
    # The rows may have been numbered anew. Only between equal rows does an id outweigh the text.
    pair(lambda it: it.turns, lambda row, answer: not answer.repeated or _lacks_id(row, answer))
    pair(lambda it: it.turns[-1], lambda row, answer: _lacks_id(row, answer) and is_same(answer.turns, row.turns))
    pair(lambda it: (it.id, len(it.turns)), lambda row, answer: row.id is not None and _alike(row, answer))
    for part in (lambda it: it.turns[:-1], lambda it: it.turns[-1]):
        pair(part, lambda row, answer: _lacks_id(row, answer) and is_typo(answer.turns, row.turns))
    return found


def _lacks_id(row: Identity, answer: Identity) -> bool:
    return row.id is None or answer.id is None


def _alike(row: Identity, answer: Identity) -> bool:
    return fuzz.ratio("\n".join(row.turns), "\n".join(answer.turns)) >= _ALIKE


def _text(value: Any) -> str | None:
    return None if value is None else str(value)
