"""How much rewriting a corpus calls for (section 4.3 of the DIR paper), and how much of it tags can express."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any, NamedTuple

from ..metrics.rewrite_metric.scoring import tokenize
from ..tagging import coverage_report
from ..tagging.tagger import context_pieces

Row = Mapping[str, Any]


class RowStatistics(NamedTuple):
    incomplete: bool
    spans: int
    turns: int
    expansion: float
    from_trace: bool


def row_statistics(row: Row) -> RowStatistics:
    """Spans come from the annotators' trace where there is one, and otherwise from our tags."""
    before, after = tokenize(row["utterance"]), tokenize(row["rewrite"])
    traced = row.get("trace_spans")
    if traced is None:
        turns = [piece.turn for piece in context_pieces(row["context"], row["utterance"], row["rewrite"])]
    else:
        turns = [span["turn"] for span in traced]
    return RowStatistics(
        before != after, len(turns), len(set(turns)), len(after) / max(1, len(before)), traced is not None
    )


def describe(rows: Sequence[Row], connectives: Sequence[str], max_spans: int) -> dict[str, Any]:
    """Shares are from 0 to 100. The rates are means over incomplete utterances; spans over those that have any."""
    each = [row_statistics(row) for row in rows]
    incomplete = [row for row in each if row.incomplete]
    spanned = [row for row in incomplete if row.spans]
    dialogues: dict[Any, bool] = {}
    for number, (row, statistics) in enumerate(zip(rows, each, strict=True)):
        # In a corpus without dialogue ids, each row is a dialogue.
        key = str(row.get("dialogue_id", row.get("conversation_id", number)))
        dialogues[key] = dialogues.get(key, False) or statistics.incomplete
    traced = sum(row.from_trace for row in spanned)
    report: dict[str, Any] = {
        "rows": len(rows),
        "dialogues": len(dialogues),
        "context_turns": _mean([len(row["context"]) for row in rows]),
        "context_tokens": _mean([sum(len(tokenize(turn)) for turn in row["context"]) for row in rows]),
        "r_d": _mean([100 * value for value in dialogues.values()]),
        "r_t": _mean([100 * row.incomplete for row in each]),
        "spans_per_utterance": _mean([row.spans for row in spanned]),
        "expansion_rate": _mean([row.expansion for row in incomplete]),
        "accumulation_rate": _mean([row.turns for row in spanned]),
        "spans_from": "our tags" if not traced else "the trace" if traced == len(spanned) else "the trace and our tags",
        "coverage": {
            "one span": coverage_report(rows),
            f"{max_spans} spans": coverage_report(rows, max_spans=max_spans),
            f"{max_spans} spans, {len(connectives)} connectives": coverage_report(
                rows, max_spans=max_spans, connectives=connectives
            ),
        },
    }
    if any("trace_matches" in row for row in rows):
        report["trace_mismatches"] = [row.get("id") for row in rows if not row.get("trace_matches", True)]
    return report


def _mean(values: Sequence[float]) -> float | None:
    return fmean(values) if values else None
