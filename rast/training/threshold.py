"""Fit the decision to change an utterance on dev rows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from accelerate import PartialState
from accelerate.utils import gather_object

from ..core.modeling_rast import Proposal, RastModel
from ..core.processing_rast import RastProcessor
from ..data.rows import Row
from ..metrics.rewrite_metric.scoring import Scores, row_counts, summarise

_THRESHOLDS = np.arange(1, 50) / 50
_CONFIDENCE_WEIGHTS = (0.0, 0.5, 1.0)


class Fit(NamedTuple):
    threshold: float
    confidence_weight: float
    scores: Scores


def fit_model(model: RastModel, processor: RastProcessor, rows: Sequence[Row], metric: str, max_needless: float) -> Fit:
    """Under `accelerate launch`, every process must call this: each runs the model on its share of the rows."""
    with PartialState().split_between_processes(list(rows)) as share:
        proposals = gather_object(model.propose([processor.window(row) for row in share], processor))
    weights = _CONFIDENCE_WEIGHTS if model.config.change_head else (0.0,)
    return fit_threshold(proposals, [row["rewrite"] for row in rows], metric, max_needless, weights)


def fit_threshold(
    proposals: Sequence[Proposal],
    rewrites: Sequence[str],
    metric: str,
    max_needless: float = 100,
    confidence_weights: Sequence[float] = (0.0,),
) -> Fit:
    """The setting with the best `metric`, among those that edit at most `max_needless` percent of complete rows.

    BLEU-4 settles ties, which are common in the EM of a few rows.
    """
    utterances = [proposal.utterance for proposal in proposals]
    kept = row_counts(utterances, rewrites, utterances)
    changed = row_counts([proposal.result(0, 0).text for proposal in proposals], rewrites, utterances)
    ranked = []
    for weight in confidence_weights:
        scores = np.array([proposal.score(weight) for proposal in proposals])
        fits = [
            Fit(float(threshold), weight, summarise(np.where(scores[:, None] >= threshold, changed, kept).sum(0)))
            for threshold in _THRESHOLDS
        ]
        values = np.array([fit.scores[metric] for fit in fits])
        # A lone peak on a small dev set is noise, so each threshold is judged with its neighbours.
        smooth = np.convolve(np.pad(values, 2, mode="edge"), np.array([1, 2, 3, 2, 1]) / 9, mode="valid")
        for fit, value in zip(fits, smooth, strict=True):
            excess = max(0, (fit.scores["needless_edits"] or 0) - max_needless)
            ranked.append(((-excess, round(value, 6), fit.scores["bleu4"], -abs(fit.threshold - 0.5)), fit))
    return max(ranked, key=lambda item: item[0])[1]
