"""Rewrite scores as sums of per-row counts, so that subsets and bootstrap samples cost one addition."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
from rapidfuzz.distance import LCSseq
from sacrebleu.metrics import BLEU

_TOKEN = re.compile(r"[a-z0-9]+|\S")
_OVERLAP = ("both", "predicted", "gold")
COUNTS = (
    *("rows", "em", "rouge1", "rouge2", "rougeL", "gold_length", "complete", "needless", "missed"),
    *(f"{kind}{n}" for kind in ("matched", "total") for n in (1, 2, 3, 4)),
    *(f"{side}{n}" for side in _OVERLAP for n in (1, 2, 3, "_added")),
)

Scores = dict[str, float | None]


def tokenize(text: str) -> list[str]:
    """Lower-case; a run of ASCII letters and digits is a token, and so is every other non-space character."""
    return _TOKEN.findall(text.lower())


def row_counts(predictions: Sequence[str], references: Sequence[str], sources: Sequence[str]) -> np.ndarray:
    """A [rows, len(COUNTS)] table."""
    if not len(predictions) == len(references) == len(sources):
        raise ValueError("predictions, references and sources must be equally long.")
    rows = (_count(*map(tokenize, texts)) for texts in zip(predictions, references, sources, strict=True))
    return np.array([[row.get(name, 0) for name in COUNTS] for row in rows], dtype=float).reshape(-1, len(COUNTS))


def summarise(totals: np.ndarray) -> Scores:
    """Scores from 0 to 100, given the sum of some rows' counts. A share of no rows is None."""
    count = dict(zip(COUNTS, totals.tolist(), strict=True))
    scores = {"em": _share(count["em"], count["rows"])}
    matched, total = ([int(count[f"{kind}{n}"]) for n in (1, 2, 3, 4)] for kind in ("matched", "total"))
    for n in (1, 2, 3, 4):
        bleu = BLEU.compute_bleu(matched[:n], total[:n], total[0], int(count["gold_length"]), max_ngram_order=n)
        scores[f"bleu{n}"] = min(100.0, bleu.score) if count["rows"] else None
    scores |= {name: _share(count[name], count["rows"]) for name in ("rouge1", "rouge2", "rougeL")}
    for n in (1, 2, 3):
        both, predicted, gold = (count[f"{side}{n}"] for side in _OVERLAP)
        scores[f"restoration_p{n}"] = _share(both, predicted) or 0.0
        scores[f"restoration_r{n}"] = _share(both, gold) or 0.0
        scores[f"restoration_f{n}"] = 100 * _f_score(both, predicted, gold)
    scores["added_f1"] = 100 * _f_score(*(count[f"{side}_added"] for side in _OVERLAP))
    scores["needless_edits"] = _share(count["needless"], count["complete"])
    scores["missed_edits"] = _share(count["missed"], count["rows"] - count["complete"])
    # The DIR paper's: BLEU-4, as a fraction, times the mean length of the gold rewrites.
    scores["r_bleu4"] = scores["bleu4"] and scores["bleu4"] / 100 * count["gold_length"] / count["rows"]
    return scores


def score(predictions: Sequence[str], references: Sequence[str], sources: Sequence[str]) -> Scores:
    return summarise(row_counts(predictions, references, sources).sum(0))


def _count(predicted: list[str], gold: list[str], source: list[str]) -> dict[str, float]:
    count: dict[str, float] = {
        "rows": 1,
        "em": predicted == gold,
        "gold_length": len(gold),
        "complete": gold == source,
        "needless": gold == source != predicted,
        "missed": predicted == source != gold,
        "rougeL": _f_score(LCSseq.similarity(predicted, gold), len(predicted), len(gold)),
    }
    known = set(source)
    for n in (1, 2, 3, 4):
        ours, theirs = _ngrams(predicted, n), _ngrams(gold, n)
        count[f"matched{n}"], count[f"total{n}"] = (ours & theirs).total(), ours.total()
        if n <= 2:
            count[f"rouge{n}"] = _f_score(count[f"matched{n}"], ours.total(), theirs.total())
        # The published convention skips rows whose reference adds nothing.
        if n <= 3 and not known.issuperset(gold):
            count |= _overlap(n, *({gram for gram in grams if not known.issuperset(gram)} for grams in (ours, theirs)))
    return count | _overlap("_added", *(set(filter(str.isalnum, side)) - known for side in (predicted, gold)))


def _overlap(suffix: int | str, predicted: set, gold: set) -> dict[str, float]:
    return {f"both{suffix}": len(predicted & gold), f"predicted{suffix}": len(predicted), f"gold{suffix}": len(gold)}


def _ngrams(tokens: list[str], n: int) -> Counter[tuple[str, ...]]:
    return Counter(zip(*(tokens[offset:] for offset in range(n)), strict=False))


def _f_score(both: float, predicted: float, gold: float) -> float:
    return 2 * both / (predicted + gold) if both else 0.0


def _share(part: float, whole: float) -> float | None:
    return 100 * part / whole if whole else None
