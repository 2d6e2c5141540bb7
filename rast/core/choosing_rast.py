"""The heads work out each decision's probabilities. A chooser makes the decision: as given, the best, or by chance."""

from typing import Literal, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from .settings_rast import Settings
from .tags_rast import INVALID, NOTHING, STOP, Tags, log_sum

Mode = Literal["score", "best", "sample"]

_TRIED_STARTS, _POOLED_SPANS = 8, 16


class Slots(NamedTuple):
    """Some positions of a batch. Each is [slots]."""

    rows: Tensor
    tokens: Tensor


class Spans(NamedTuple):
    """For each slot, the places that hold its piece. Each is [slots, occurrences]."""

    starts: Tensor
    ends: Tensor
    log_probs: Tensor


class Chooser:
    """Draws each decision from its probabilities."""

    occurrences = candidates = 1

    def change(self, logit: Tensor) -> Tensor:
        return torch.rand_like(logit) < logit.sigmoid()

    def deleted(self, log_probs: Tensor, slots: Slots) -> Tensor:
        """[slots, 2] to 0 for keep, or 1."""
        return self._one(log_probs)

    def edit_first(self, log_probs: Tensor, columns: Tensor, is_first_edit: bool) -> Tensor:
        """Which of the tokens `columns` opens the next edit. One more index, the last, ends the plan."""
        return self._one(log_probs)

    def edit_stop(self, log_probs: Tensor, columns: Tensor) -> Tensor:
        """Which of the tokens `columns` is the first that the edit keeps."""
        return self._one(log_probs)

    def starts(self, log_probs: Tensor, slots: Slots, step: int) -> Tensor:
        """[slots, pointers] to [slots, starts]. A first start of `STOP` or `NOTHING` inserts no more."""
        return self._one(log_probs)[:, None]

    def spans(self, joint: Tensor, starts: Tensor, text_ids: Tensor, slots: Slots, step: int) -> Spans:
        """`joint` is [slots, starts, pointers]."""
        return _with_ends(joint, starts, self._one(joint[:, 0])[:, None])

    def _one(self, log_probs: Tensor) -> Tensor:
        return torch.multinomial(log_probs.softmax(-1), 1)[:, 0]


class _Given(Chooser):
    def __init__(self, tags: Tags) -> None:
        self._tags, self.occurrences = tags, tags.starts.shape[-1]

    def change(self, logit: Tensor) -> Tensor:
        return self._tags.change

    def deleted(self, log_probs: Tensor, slots: Slots) -> Tensor:
        return self._tags.deletions[slots].long()

    def edit_first(self, log_probs: Tensor, columns: Tensor, is_first_edit: bool) -> Tensor:
        edited = self._tags.deletions | (self._tags.starts[..., 0, 0] > STOP)
        return _leftmost(log_probs, functional.pad(edited[:, columns], (0, 1), value=True))

    def edit_stop(self, log_probs: Tensor, columns: Tensor) -> Tensor:
        return _leftmost(log_probs, ~self._tags.deletions[:, columns])

    def starts(self, log_probs: Tensor, slots: Slots, step: int) -> Tensor:
        return self._tags.starts[slots.rows, slots.tokens, step]

    def spans(self, joint: Tensor, starts: Tensor, text_ids: Tensor, slots: Slots, step: int) -> Spans:
        return _with_ends(joint, starts, self._tags.ends[slots.rows, slots.tokens, step])


class _Best(Chooser):
    """The best tags that insert something."""

    occurrences = _POOLED_SPANS

    def __init__(self, config: Settings) -> None:
        self._config, self.candidates = config, config.candidates

    def change(self, logit: Tensor) -> Tensor:
        return torch.ones_like(logit, dtype=torch.bool)

    def edit_first(self, log_probs: Tensor, columns: Tensor, is_first_edit: bool) -> Tensor:
        if is_first_edit:
            # A row's candidates lie side by side, and each leaves out the openings that those before it took.
            rank = torch.arange(log_probs.shape[0], device=log_probs.device) % self.candidates
            index = torch.arange(log_probs.shape[1], device=log_probs.device)
            for taken in range(self.candidates - 1):
                is_taken = (index == self._one(log_probs)[:, None]) & (rank > taken)[:, None]
                log_probs = log_probs.masked_fill(is_taken, INVALID / 2)
        return self._one(log_probs)

    def starts(self, log_probs: Tensor, slots: Slots, step: int) -> Tensor:
        stop, rows = log_probs[:, STOP], slots.rows
        inserts = 1 - stop.exp() > self._config.insert_from
        if step == 0:
            likeliest = stop.masked_fill(rows[:, None] != rows, torch.inf).argmin(1)
            inserts |= likeliest == torch.arange(rows.shape[0], device=rows.device)
        top = log_probs[:, 1:].topk(min(_TRIED_STARTS, log_probs.shape[1] - 1)).indices + 1
        return top * inserts[:, None]

    def spans(self, joint: Tensor, starts: Tensor, text_ids: Tensor, slots: Slots, step: int) -> Spans:
        """Pool the top spans by their text, and return the winner's places."""
        flat = functional.pad(joint.flatten(1), (0, _POOLED_SPANS), value=4 * INVALID)
        log_probs, index = flat.topk(_POOLED_SPANS)
        tried = index.div(joint.shape[2], rounding_mode="trunc")
        start, end = starts.gather(1, tried.clamp(max=starts.shape[1] - 1)), index - tried * joint.shape[2]
        # The sum of a span's unit ids, with the first counted twice so that order matters.
        sums = text_ids.cumsum(1)
        text = sums.gather(1, end) - sums.gather(1, start) + 2 * text_ids.gather(1, start)
        same = (text[:, :, None] == text[:, None]) & (log_probs > INVALID / 2)[:, None]
        pooled = log_sum(log_probs[:, None], same) + self._config.length_bonus * (end - start)
        members = same.gather(1, pooled.argmax(1)[:, None, None].expand(-1, 1, _POOLED_SPANS))[:, 0]
        order = (members * _POOLED_SPANS - torch.arange(_POOLED_SPANS, device=same.device)).topk(_POOLED_SPANS).indices
        start, end = (pointer.masked_fill(~members, NOTHING).gather(1, order) for pointer in (start, end))
        return Spans(start, end, log_probs.gather(1, order))

    def _one(self, log_probs: Tensor) -> Tensor:
        return log_probs.argmax(-1)


def chooser_for(mode: Mode, tags: Tags | None, config: Settings) -> Chooser:
    if mode != "score":
        return _Best(config) if mode == "best" else Chooser()
    if tags is None:
        raise ValueError("Scoring needs tags.")
    return _Given(tags)


def _with_ends(joint: Tensor, starts: Tensor, ends: Tensor) -> Spans:
    return Spans(starts, ends, joint.gather(2, ends.clamp(min=0)[..., None])[..., 0])


def _leftmost(log_probs: Tensor, wanted: Tensor) -> Tensor:
    return (wanted & (log_probs > INVALID / 2)).long().argmax(1)
