"""Whether an output would serve as a stand-alone utterance. Unlike exact match, this allows other wordings."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Literal

import numpy as np
import regex

from ..core.units_rast import PRONOUNS, has_han
from ..data.rows import Row
from ..tagging.lexicon import FUNCTION_WORDS

Verdict = Literal["kept", "needless", "missed", "right", "wrong"]
VERDICTS: tuple[Verdict, ...] = ("kept", "needless", "missed", "right", "wrong")
GOOD = ("kept", "right")

_WORD = regex.compile(r"\p{Han}|[[\p{L}\p{M}\p{N}]--\p{Han}]+", regex.V1)
_EMPTY_WORDS = FUNCTION_WORDS | PRONOUNS | {"s"}
_MOST_STRAY_WORDS, _SURE = 3, 0.9


def verdict(row: Row, output: str) -> Verdict:
    """`contains` and `lacks` are optional lists of strings. Case is ignored."""
    utterance, rewrite, output = (text.strip().lower() for text in (row["utterance"], row["rewrite"], output))
    if row.get("unchanged") is True or rewrite == utterance:
        return "kept" if output == utterance else "needless"
    if output == utterance:
        return "missed"
    own, gold, ours = map(_content_words, (utterance, rewrite, output))
    contains, lacks = (_strings(row.get(name)) for name in ("contains", "lacks"))
    is_right = (
        (all(text in output for text in contains) if contains else gold - own <= ours)
        and not any(text in output for text in lacks)
        and own & gold <= ours
        and sum(0.5 if has_han(word) else 1 for word in ours - own - gold) <= _MOST_STRAY_WORDS
    )
    return "right" if is_right else "wrong"


def verdict_counts(rows: Sequence[Row], outputs: Iterable[str]) -> np.ndarray:
    """A [rows, len(VERDICTS)] table with one 1 in each row."""
    found = [VERDICTS.index(verdict(row, output)) for row, output in zip(rows, outputs, strict=True)]
    return np.eye(len(VERDICTS))[np.array(found, int)]


def summarise_verdicts(totals: np.ndarray) -> dict[str, float | None]:
    """From 0 to 100, given the sum of some rows' counts. A share of no rows is None."""
    count = Counter(dict(zip(VERDICTS, totals.tolist(), strict=True)))

    def share(part: Sequence[Verdict], rest: Sequence[Verdict]) -> float | None:
        whole = sum(count[name] for name in (*part, *rest))
        return 100 * sum(count[name] for name in part) / whole if whole else None

    return {
        "resolved": share(["right"], ["missed", "wrong"]),
        "harmful": share(["wrong", "needless"], ["right"]),
        "right": share(["right", "kept"], ["missed", "wrong", "needless"]),
    }


def sure_share(verdicts: Sequence[Verdict], confidences: Sequence[float]) -> float:
    """The largest share of rows, from the most confident, of which 90% are right or kept. Ties go in together."""
    order = np.argsort(-np.asarray(confidences, float), kind="stable")
    taken, good = np.arange(1, len(order) + 1), np.isin(verdicts, GOOD)[order].cumsum()
    can_stop = np.diff(np.asarray(confidences, float)[order], append=-np.inf) < 0
    return float(100 * taken[can_stop & (good >= _SURE * taken - 1e-9)].max(initial=0) / max(1, len(order)))


def _content_words(text: str) -> set[str]:
    return set(_WORD.findall(text)) - _EMPTY_WORDS


def _strings(cell: Sequence[str] | str | None) -> list[str]:
    return [str(text).lower() for text in ([cell] if isinstance(cell, str) else cell or ()) if text]
