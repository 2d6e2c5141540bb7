"""A system's scores beside the copy baseline, on all rows and on parts of them."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ..data.columns import plain_name
from ..data.rows import Row
from ..data.statistics import row_statistics
from ..metrics.rewrite_metric.scoring import tokenize
from ..tagging import tag
from .bootstrap import bootstrap, count_rows, summarise_counts
from .verdicts import sure_share, verdict


def build_report(
    rows: Sequence[Row],
    predictions: Sequence[str],
    *,
    samples: int = 1000,
    by: Sequence[str] = (),
    confidences: Sequence[float] | None = None,
) -> dict[str, Any]:
    """Scores for all rows at the top level, then `intervals`, `covered`, `uncovered`, `copy` and `by`."""
    if not rows:
        raise ValueError("There are no rows to score.")
    counts, copied = (count_rows(rows, texts) for texts in (predictions, [row["utterance"] for row in rows]))
    covered = np.array([_is_covered(row) for row in rows])
    report = _scored(counts, samples) | {"copy": _scored(copied, samples)}
    verdicts = list(map(verdict, rows, predictions))
    report["sure_share"] = None if confidences is None else sure_share(verdicts, confidences)
    # Without contexts, only the complete rows would count as covered.
    if any(row["context"] for row in rows):
        report |= {"covered": _scored(counts[covered], samples), "uncovered": _scored(counts[~covered], samples)}
    for column in by:
        report.setdefault("by", {})[column] = {
            value: _scored(counts[members], samples) | {"copy": _scored(copied[members], 0)}
            for value, members in group_rows(rows, column).items()
        }
    return report


def group_rows(rows: Sequence[Row], column: str) -> dict[str, list[int]]:
    """Row numbers by value. A row whose value is a list, such as several categories, is in each of its groups."""
    wanted = _DERIVED_NAMES.get(plain_name(column), plain_name(column))
    names = list(dict.fromkeys(name for row in rows for name in row))
    own = next((name for target in (plain_name(column), wanted) for name in names if plain_name(name) == target), None)
    if own is None and wanted not in _DERIVED:
        raise ValueError(f"--by {column}: no such column. Choose from {', '.join(dict.fromkeys([*names, *_DERIVED]))}.")
    groups: dict[str, list[int]] = {}
    for index, row in enumerate(rows):
        value = _DERIVED[wanted](row) if own is None else row.get(own)
        for item in dict.fromkeys(map(str, value)) if isinstance(value, list) and value else [value]:
            groups.setdefault("none" if item in (None, "", []) else str(item), []).append(index)
    return dict(
        sorted(groups.items(), key=lambda group: (0, int(group[0]), "") if group[0].isdecimal() else (1, 0, group[0]))
    )


def error_rows(rows: Sequence[Row], predictions: Sequence[str]) -> Iterator[dict[str, Any]]:
    """The rows that are no exact match, each with its kind of error."""
    for number, (row, prediction) in enumerate(zip(rows, predictions, strict=True), 1):
        predicted, gold, source = map(tokenize, (prediction, row["rewrite"], row["utterance"]))
        if predicted != gold:
            kind = "needless edit" if gold == source else "missed edit" if predicted == source else "wrong edit"
            kept = {name: value for name, value in row.items() if name != "edits"}
            found = {"error_kind": kind, "covered": _is_covered(row), "verdict": verdict(row, prediction)}
            yield {"row": number, **kept, "prediction": prediction, **found}


def _is_covered(row: Row) -> bool:
    return tag(row["context"], row["utterance"], row["rewrite"]).covered


def _scored(counts: np.ndarray, samples: int) -> dict[str, Any]:
    intervals = {"intervals": bootstrap(counts, samples)} if samples and len(counts) else {}
    return {"rows": len(counts), **summarise_counts(counts.sum(0)), **intervals}


_DERIVED_NAMES = {
    "category": "categories",
    "ar": "accumulation_rate",
    "accumulation": "accumulation_rate",
    "turn_number": "turn",
}
_DERIVED = {
    "accumulation_rate": lambda row: row_statistics(row).turns,
    "turn": lambda row: sum(map(bool, row["context"])) + 1,
}
