"""Intervals from rows drawn with replacement. The draws are seeded, so a report can be repeated."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ..data.rows import Row
from ..metrics.rewrite_metric.scoring import COUNTS, Scores, row_counts, summarise
from .verdicts import summarise_verdicts, verdict_counts


def count_rows(rows: Sequence[Row], texts: Sequence[str]) -> np.ndarray:
    """For each row, the counts that its words and its verdict add to the scores."""
    words = row_counts(texts, [row["rewrite"] for row in rows], [row["utterance"] for row in rows])
    return np.hstack([words, verdict_counts(rows, texts)])


def summarise_counts(totals: np.ndarray) -> Scores:
    return summarise(totals[: len(COUNTS)]) | summarise_verdicts(totals[len(COUNTS) :])


def bootstrap(counts: np.ndarray, samples: int) -> dict[str, list[float]]:
    """95% percentile intervals for the scores of one system."""
    drawn_scores = [summarise_counts(weights @ counts) for weights in draws(len(counts), samples)]
    values = {name: [value for draw in drawn_scores if (value := draw[name]) is not None] for name in drawn_scores[0]}
    return {name: interval(drawn) for name, drawn in values.items() if drawn}


def paired_bootstrap(
    rows: Sequence[Row], first: Sequence[str], second: Sequence[str], samples: int = 1000
) -> dict[str, dict[str, Any]]:
    """For each score: first minus second, its 95% interval, and a two-sided p. Both systems get the same draws."""
    if samples < 1:
        raise ValueError("A comparison needs bootstrap samples: leave out --bootstrap 0.")
    counts = [count_rows(rows, texts) for texts in (first, second)]

    def differences(weights: np.ndarray) -> dict[str, float]:
        ours, theirs = (summarise_counts(weights @ table) for table in counts)
        return {name: value - (theirs[name] or 0) for name, value in ours.items() if value is not None}

    drawn_scores = [differences(weights) for weights in draws(len(rows), samples)]
    return {
        name: difference(value, [draw[name] for draw in drawn_scores if name in draw] or [value])
        for name, value in differences(np.ones(len(rows))).items()
    }


def difference(value: float, drawn: Sequence[float]) -> dict[str, Any]:
    """A difference between two systems, with its interval and its two-sided p."""
    against = min(sum(each <= 0 for each in drawn), sum(each >= 0 for each in drawn))
    p = min(1.0, 2 * (int(against) + 1) / (len(drawn) + 1))
    return {"difference": float(value), "interval": interval(drawn), "p": p}


def draws(rows: int, samples: int) -> Iterator[np.ndarray]:
    """How often each row is drawn."""
    random = np.random.default_rng(0)
    return (np.bincount(random.integers(rows, size=rows), minlength=rows) for _ in range(samples))


def interval(values: Sequence[float]) -> list[float]:
    return np.percentile(values, [2.5, 97.5]).tolist()
