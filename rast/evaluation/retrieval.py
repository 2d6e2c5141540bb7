"""What rewriting does for retrieval: each way to make a query, scored on the passages that it finds."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from ..data.rows import Row
from .bootstrap import difference, draws, interval
from .retrievers import Passages, Retriever

SCORES = ("ndcg10", "recall5", "mrr")
_DISCOUNTS = 1 / np.log2(np.arange(2, 12))


def cell_ids(cell: Any) -> set[str]:
    """A `relevant` cell holds a list of ids, one id, or nothing."""
    return {str(name).strip() for name in (cell if isinstance(cell, list) else [cell]) if name not in (None, "")}


def relevant_ids(rows: Sequence[Row], passages: Passages) -> list[set[str]]:
    """Empty for a row that no passage answers."""
    relevant = [cell_ids(row.get("relevant")) for row in rows]
    if not any(relevant):
        raise ValueError("With --corpus, rows need a column 'relevant': the ids of the passages that answer them.")
    for number, ids in enumerate(relevant, 1):
        if missing := sorted(ids - passages.keys()):
            raise ValueError(f"Row {number} has the relevant id '{missing[0]}', which the corpus lacks.")
    return relevant


def ranking_scores(found: Sequence[str], relevant: Collection[str]) -> tuple[float, float, float]:
    """`SCORES`, from 0 to 100."""
    hits = np.array([name in relevant for name in found], bool)
    ndcg = _DISCOUNTS[: len(hits)][hits[:10]].sum() / _DISCOUNTS[: len(relevant)].sum()
    return 100 * ndcg, 100 * hits[:5].sum() / len(relevant), 100 / (hits.argmax() + 1) if hits.any() else 0.0


def score_queries(queries: Sequence[str], relevant: Sequence[Collection[str]], retriever: Retriever) -> np.ndarray:
    """[rows that have a relevant passage, len(SCORES)]."""
    asked, answers = zip(*((query, ids) for query, ids in zip(queries, relevant, strict=True) if ids), strict=True)
    return np.array([ranking_scores(found, ids) for found, ids in zip(retriever(asked), answers, strict=True)])


def retrieval_report(ours: np.ndarray, others: Mapping[str, np.ndarray], samples: int = 1000) -> dict[str, Any]:
    """Our means, and under `retrieval` each other query's, with our `gain` over it. All share the same draws."""
    weights = np.array(list(draws(len(ours), samples))).reshape(-1, len(ours)) / len(ours)

    def means(table: np.ndarray) -> dict[str, Any]:
        intervals = {name: interval(drawn) for name, drawn in zip(SCORES, (weights @ table).T, strict=True) if samples}
        return dict(zip(SCORES, table.mean(0).tolist(), strict=True)) | ({"intervals": intervals} if samples else {})

    def gain(table: np.ndarray) -> dict[str, Any]:
        columns = zip(SCORES, (ours - table).T, strict=True)
        return {"gain": {name: difference(gains.mean(), weights @ gains) for name, gains in columns}} if samples else {}

    queries = {"ours": means(ours)} | {name: means(table) | gain(table) for name, table in others.items()}
    return {name: queries["ours"][name] for name in SCORES} | {"retrieval": {"rows": len(ours), "queries": queries}}
