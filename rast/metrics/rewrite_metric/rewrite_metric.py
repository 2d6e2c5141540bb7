"""The `evaluate` module for dialogue rewriting."""

import datasets
import evaluate

from .scoring import Scores, score

_INPUTS = """
Args:
    predictions: The rewrites to score.
    references: The gold rewrites.
    sources: The utterances before rewriting.
Returns:
    From 0 to 100: em, bleu1 to bleu4, rouge1, rouge2, rougeL, restoration_p1 to restoration_f3, added_f1,
    needless_edits and missed_edits (None if no row is complete, or incomplete). Also r_bleu4.
"""


class RewriteMetric(evaluate.Metric):
    def _info(self) -> evaluate.MetricInfo:
        return evaluate.MetricInfo(
            description="Exact match, BLEU, ROUGE, restoration scores, and needless and missed edits.",
            citation="",
            inputs_description=_INPUTS,
            features=datasets.Features(
                {name: datasets.Value("string") for name in ("predictions", "references", "sources")}
            ),
        )

    def _compute(self, predictions: list[str], references: list[str], sources: list[str]) -> Scores:
        return score(predictions, references, sources)
