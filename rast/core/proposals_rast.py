"""From a back end's best tags to results. All back ends share this."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from .dialogue_rast import DialogueLike
from .edits_rast import Edit, Reason, RewriteResult, apply_edits
from .processing_rast import RastProcessor
from .settings_rast import Settings, check_threshold
from .window_rast import Window

_BATCH_TOKENS = 2048
_MOST_ODDS = 12.0


class Proposal(NamedTuple):
    """The best rewrite that differs from the utterance, before any threshold. No edits if the model did not run."""

    utterance: str
    truncated: bool
    edits: tuple[Edit, ...] = ()
    change_logit: float = 0.0
    tag_log_prob: float = 0.0
    reason: Reason | None = None

    def score(self, confidence_weight: float) -> float:
        return _sigmoid(self.change_logit + confidence_weight * self.tag_log_prob) if self.edits else 0.0

    def evidence(self) -> tuple[float, float, float]:
        """What `Settings.calibration` weighs."""
        tag_odds = self.tag_log_prob - math.log(max(-math.expm1(min(self.tag_log_prob, 0)), 1e-9))
        change, tags = (min(max(odds, -_MOST_ODDS), _MOST_ODDS) for odds in (self.change_logit, tag_odds))
        return change, tags, 1.0

    def confidence(self, changed: bool, calibration: Sequence[float]) -> float:
        if self.reason:
            return float(self.reason == "no_context")
        needed, right = (
            _sigmoid(sum(weight * value for weight, value in zip(weights, self.evidence(), strict=True)))
            for weights in (calibration[:3], calibration[3:])
        )
        return needed * right if changed else 1 - needed

    def result(
        self, threshold: float, confidence_weight: float, calibration: Sequence[float] = Settings.calibration
    ) -> RewriteResult:
        score = self.score(confidence_weight)
        edits = self.edits if score >= threshold else ()
        text, confidence = apply_edits(self.utterance, edits), self.confidence(bool(edits), calibration)
        return RewriteResult(text, bool(edits), score, self.truncated, edits, confidence, reason=self.reason)

    def under(self, config: Settings, threshold: float | None = None) -> RewriteResult:
        threshold = config.threshold if threshold is None else threshold
        return self.result(threshold, config.confidence_weight, config.calibration)


class Proposer:
    """A model on any back end. A subclass supplies `best_tags`."""

    config: Settings

    def best_tags(self, windows: Sequence[Window], processor: RastProcessor) -> Iterable[Sequence[Any]]:
        """For each window, as arrays: its deletions, starts, ends, change logit and the tags' log-probability."""
        raise NotImplementedError

    def rewrite(
        self, dialogues: Iterable[DialogueLike], tokenizer: Any, *, threshold: float | None = None
    ) -> list[RewriteResult]:
        """Rewrite the last utterance of each dialogue. A `RastProcessor` as `tokenizer` keeps its cache warm."""
        threshold = check_threshold(self.config.threshold if threshold is None else threshold)
        processor = tokenizer if isinstance(tokenizer, RastProcessor) else RastProcessor(self.config, tokenizer)
        proposals = self.propose([processor.window(dialogue) for dialogue in dialogues], processor)
        return [proposal.under(self.config, threshold) for proposal in proposals]

    def propose(self, windows: Sequence[Window], processor: RastProcessor) -> list[Proposal]:
        proposals = [
            Proposal(
                window.dialogue.utterance, window.truncated, reason="too_long" if window.truncated else "no_context"
            )
            for window in windows
        ]
        for batch in length_batches(windows):
            best = self.best_tags([windows[index] for index in batch], processor)
            for index, (deletions, starts, ends, change_logit, tag_log_prob) in zip(batch, best, strict=True):
                proposals[index] = proposals[index]._replace(
                    edits=processor.edits(windows[index], deletions, starts, ends),
                    change_logit=float(change_logit),
                    tag_log_prob=float(tag_log_prob),
                    reason=None,
                )
        return proposals


def length_batches(windows: Sequence[Window]) -> Iterator[list[int]]:
    """The windows that need the model, in groups of like length."""
    return group_by_length({index: len(window.input_ids) for index, window in enumerate(windows) if window.sources})


def group_by_length(lengths: Mapping[int, int]) -> Iterator[list[int]]:
    """`lengths` gives the tokens of each row, by its index."""
    batch: list[int] = []
    for length, index in sorted((length, index) for index, length in lengths.items()):
        if batch and (len(batch) + 1) * length > _BATCH_TOKENS:
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch


def _sigmoid(logit: float) -> float:
    return math.exp(min(logit, 0)) / (1 + math.exp(-abs(logit)))
