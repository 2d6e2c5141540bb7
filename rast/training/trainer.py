"""Supervised training of the tagger (Eq. 11 of the RaST paper)."""

from collections.abc import Sequence
from typing import Any

from ..core.processing_rast import RastProcessor
from ..data.rows import Row
from ..metrics.rewrite_metric.scoring import Scores
from .base_trainer import RowTrainer
from .batches import RastCollator
from .threshold import fit_model


class RastTrainer(RowTrainer):
    """Trains on rows of `context`, `utterance` and `rewrite`. Training rows must have a context.

    Args:
        processor: The model's `RastProcessor`.
        head_learning_rate: For everything outside the encoder.
        occurrences: How many places of a span's text share its probability. The paper takes the nearest.
        metric: `em`, `bleu4` or `right`. Evaluation reports scores at the threshold that is best by it.
        max_needless_edits: The most needless edits, in percent, that this threshold may make.
    """

    def __init__(
        self,
        *args: Any,
        processor: RastProcessor,
        occurrences: int = 4,
        metric: str = "em",
        max_needless_edits: float = 100,
        **kwargs: Any,
    ) -> None:
        kwargs.setdefault("data_collator", RastCollator(processor, occurrences))
        super().__init__(*args, **kwargs)
        self.processor, self.metric, self.max_needless_edits = processor, metric, max_needless_edits

    def scores(self, rows: Sequence[Row]) -> Scores:
        fit = fit_model(self.model, self.processor, rows, self.metric, self.max_needless_edits)
        return fit.scores | {"threshold": fit.threshold, "confidence_weight": fit.confidence_weight}
