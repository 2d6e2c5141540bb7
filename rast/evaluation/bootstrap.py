"""Intervals from rows drawn with replacement. The draws are seeded, so a report can be repeated."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ..metrics.rewrite_metric.scoring import row_counts, summarise


def bootstrap(counts: np.ndarray, samples: int) -> dict[str, list[float]]:
    """95% percentile intervals for the scores of one system."""
    drawn_scores = [summarise(weights @ counts) for weights in draws(len(counts), samples)]
    values = {name: [value for draw in drawn_scores if (value := draw[name]) is not None] for name in drawn_scores[0]}
    return {name: interval(drawn) for name, drawn in values.items() if drawn}


def paired_bootstrap(
    rows: Sequence[Mapping[str, Any]], first: Sequence[str], second: Sequence[str], samples: int = 1000
) -> dict[str, dict[str, Any]]:
    """For each score: first minus second, its 95% interval, and a two-sided p. Both systems get the same draws."""
    if samples < 1:
        raise ValueError("A comparison needs bootstrap samples: leave out --bootstrap 0.")
    rewrites, utterances = [row["rewrite"] for row in rows], [row["utterance"] for row in rows]
    counts = [row_counts(texts, rewrites, utterances) for texts in (first, second)]

    def differences(weights: np.ndarray) -> dict[str, float]:
        ours, theirs = (summarise(weights @ table) for table in counts)
        return {name: value - (theirs[name] or 0) for name, value in ours.items() if value is not None}

    drawn_scores = [differences(weights) for weights in draws(len(rows), samples)]
    report = {}
    for name, difference in differences(np.ones(len(rows))).items():
        drawn = [draw[name] for draw in drawn_scores if name in draw] or [difference]
        against = min(sum(value <= 0 for value in drawn), sum(value >= 0 for value in drawn))
        p = min(1.0, 2 * (against + 1) / (len(drawn) + 1))
        report[name] = {"difference": difference, "interval": interval(drawn), "p": p}
    return report


def draws(rows: int, samples: int) -> Iterator[np.ndarray]:
    """How often each row is drawn."""
    random = np.random.default_rng(0)
    return (np.bincount(random.integers(rows, size=rows), minlength=rows) for _ in range(samples))


def interval(values: Sequence[float]) -> list[float]:
    return np.percentile(values, [2.5, 97.5]).tolist()
