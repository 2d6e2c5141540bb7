"""Fit the decision to change an utterance on dev rows."""

from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

import numpy as np
from accelerate import PartialState
from accelerate.utils import gather_object

from ..core.modeling_rast import RastModel
from ..core.processing_rast import RastProcessor
from ..core.proposals_rast import Proposal
from ..core.settings_rast import Settings
from ..data.rows import Row
from ..evaluation.bootstrap import count_rows, summarise_counts
from ..metrics.rewrite_metric.scoring import Scores
from .calibration import fit_calibration

_THRESHOLDS = np.arange(1, 50) / 50
_CONFIDENCE_WEIGHTS = (0.0, 0.25, 0.5, 1.0)


class Fit(NamedTuple):
    threshold: float
    confidence_weight: float
    scores: Scores
    calibration: Sequence[float] = Settings.calibration


def fit_model(model: RastModel, processor: RastProcessor, rows: Sequence[Row], metric: str, max_needless: float) -> Fit:
    """Under `accelerate launch`, every process must call this: each runs the model on its share of the rows."""
    # Dealt in turn, as one source's rows may be far longer than another's.
    first, step = PartialState().process_index, PartialState().num_processes
    own = model.propose([processor.window(row) for row in list(rows)[first::step]], processor)
    proposals = [proposal for _, proposal in sorted(gather_object(list(zip(count(first, step), own))))]
    weights = _CONFIDENCE_WEIGHTS if model.config.change_head else (0.0,)
    fit = fit_threshold(proposals, [row["rewrite"] for row in rows], metric, max_needless, weights, rows)
    return fit._replace(calibration=fit_calibration(proposals, rows))


def fit_threshold(
    proposals: Sequence[Proposal],
    rewrites: Sequence[str],
    metric: str,
    max_needless: float = 100,
    confidence_weights: Sequence[float] = (0.0,),
    rows: Sequence[Row] = (),
) -> Fit:
    """The setting with the best `metric`, among those that edit at most `max_needless` percent of complete rows.

    BLEU-4 settles ties, which are common in the EM of a few rows. `rows` may bring `contains` and `lacks`.
    """
    utterances = [proposal.utterance for proposal in proposals]
    rows = rows or [{"utterance": said, "rewrite": gold} for said, gold in zip(utterances, rewrites, strict=True)]
    changed, kept = (
        count_rows(rows, [proposal.result(0, 0).text for proposal in proposals]),
        count_rows(rows, utterances),
    )
    ranked = []
    for weight in confidence_weights:
        scores = np.array([proposal.score(weight) for proposal in proposals])
        fits = [
            Fit(
                float(threshold), weight, summarise_counts(np.where(scores[:, None] >= threshold, changed, kept).sum(0))
            )
            for threshold in _THRESHOLDS
        ]
        values = np.array([fit.scores[metric] for fit in fits])
        # A lone peak on a small dev set is noise, so each threshold is judged with its neighbours.
        smooth = np.convolve(np.pad(values, 2, mode="edge"), np.array([1, 2, 3, 2, 1]) / 9, mode="valid")
        for fit, value in zip(fits, smooth, strict=True):
            excess = max(0, (fit.scores["needless_edits"] or 0) - max_needless)
            ranked.append(((-excess, round(value, 6), fit.scores["bleu4"], -abs(fit.threshold - 0.5)), fit))
    return max(ranked, key=lambda item: item[0])[1]
