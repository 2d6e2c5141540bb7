"""The tagging heads (Eq. 7-10 of the RaST paper), and the one routine that scores, picks and samples tags."""

from typing import Literal, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from .configuration_rast import RastConfig
from .processing_rast import text_id

Mode = Literal["score", "best", "sample"]

STOP, NOTHING = 0, -1
_INVALID = -1e9  # finite, so that a fully masked row gives no NaN gradient
# Most slots insert nothing, and new heads would spend their first steps on finding that out.
_STOP_PRIOR = 5.0
# tanh is bounded, so the attention vectors have to grow large; this gives them a head start.
_SCALE = 5.0
_TRIED_STARTS, _POOLED_SPANS = 8, 16


class Layout(NamedTuple):
    """Which tags are valid. Each is [batch, tokens]."""

    slot_mask: Tensor  # the first token of each utterance unit, and the closing token
    end_mask: Tensor  # the last token of each context unit
    reach: Tensor  # at a context unit's first token, the last token that its span may cover; -1 elsewhere
    text_ids: Tensor  # at a context unit's first token, a number that equal units share; 0 elsewhere


class Tags(NamedTuple):
    """Pointers count `STOP`, then the connectives, then the tokens; `NOTHING` pads.

    The last axis lists places that hold the same text. Their probabilities are summed, and the first is rendered.
    """

    change: Tensor  # [batch]
    deletions: Tensor  # [batch, tokens]
    starts: Tensor  # [batch, tokens, max_spans, occurrences]
    ends: Tensor  # [batch, tokens, max_spans, occurrences]


class Tagged(NamedTuple):
    tags: Tags
    log_prob: Tensor  # [batch] of the tags
    change_logit: Tensor  # [batch] log-odds that the utterance needs a change
    tag_log_prob: Tensor  # [batch] `log_prob` without the change head's part


class _Targets(NamedTuple):
    """All that can be pointed at. Each is [batch, pointers], and `keys` [batch, pointers, head_size] twice."""

    keys: tuple[Tensor, ...]
    reach: Tensor
    end_mask: Tensor
    text_ids: Tensor


class RastHeads(nn.Module):
    def __init__(self, config: RastConfig) -> None:
        super().__init__()
        hidden, size = config.encoder_config.hidden_size, config.head_size
        self.config, self.max_spans = config, config.max_spans
        self.special_ids = [0, *map(text_id, config.connectives)]
        self.deletion = nn.Linear(hidden, 2)
        # Queries and keys hold the start attention's half, then the end attention's.
        self.query = nn.Linear(hidden, 2 * size)
        self.key = nn.Linear(hidden, 2 * size, bias=False)
        self.special_keys = nn.Embedding(len(self.special_ids), 2 * size)
        self.start = nn.Linear(size, 1, bias=False)
        self.end = nn.Linear(size, 1, bias=False)
        self.stop = nn.Linear(2 * size, 1)
        self.next_query = _perceptron(4 * size, size, 2 * size) if config.max_spans > 1 else None
        self.change = _perceptron(hidden, size // 2 + 1, 1) if config.change_head else None

    def forward(self, states: Tensor, layout: Layout, mode: Mode, tags: Tags | None = None) -> Tagged:
        """Score the given `tags`, pick the best ones that insert something, or sample some."""
        given = tags if mode == "score" else None
        if mode == "score" and given is None:
            raise ValueError("Scoring needs tags.")
        batch, width = layout.slot_mask.shape
        change, change_logit = self._choose_change(states, layout, mode, given)
        # Given no change, every tag is certain, so such rows have no slots.
        rows, tokens = (layout.slot_mask & change[:, None]).nonzero(as_tuple=True)
        slots = states[rows, tokens]  # [slots, hidden]

        deletion = self.deletion(slots).log_softmax(-1)  # Eq. 7
        closing = tokens == (layout.slot_mask * torch.arange(width, device=rows.device)).amax(1)[rows]
        deletion = torch.where(closing[:, None], deletion.new_tensor([0.0, _INVALID]), deletion)
        if given is not None:
            deleted = given.deletions[rows, tokens].long()
        else:
            deleted = deletion.argmax(-1) if mode == "best" else _sample(deletion)
        log_prob = states.new_zeros(batch).index_add(0, rows, deletion.gather(1, deleted[:, None])[:, 0])
        keep_all = states.new_zeros(batch).index_add(0, rows, deletion[:, 0])
        deletions = torch.zeros_like(layout.slot_mask).index_put((rows, tokens), deleted.bool())

        occurrences = _POOLED_SPANS if mode == "best" else 1 if given is None else given.starts.shape[-1]
        starts = rows.new_full((batch, width, self.max_spans, occurrences), NOTHING)
        ends = starts.clone()
        targets, query = self._targets(states, layout), self.query(slots)
        for step in range(self.max_spans):
            start_log_probs = self._start_log_probs(query, targets, rows)
            stop = start_log_probs[:, STOP]
            if step == 0:
                keep_all = keep_all.index_add(0, rows, stop)

            if given is not None:
                start = given.starts[rows, tokens, step]
            elif mode == "best":
                start = _likely_starts(start_log_probs, rows, self.config.insert_from, must_insert=step == 0)
            else:
                start = _sample(start_log_probs)[:, None]
            inserts = start[:, 0] > STOP
            log_prob = log_prob.index_add(0, rows, stop.masked_fill(inserts, 0))
            going_on = inserts.nonzero()[:, 0]
            # An exported graph has no branches, and runs the remaining steps on no slots.
            if not torch.compiler.is_exporting() and not len(going_on):
                break
            rows, tokens, query, start, start_log_probs = (
                tensor.index_select(0, going_on) for tensor in (rows, tokens, query, start, start_log_probs)
            )

            joint = self._end_log_probs(query, targets, rows, start)  # [slots, starts, pointers]
            joint = joint + start_log_probs.gather(1, start.clamp(min=0))[..., None]  # Eq. 10
            if mode == "best":
                start, end, span_log_probs = _best_text(joint, start, targets.text_ids[rows], self.config.length_bonus)
            else:
                end = _sample(joint[:, 0])[:, None] if given is None else given.ends[rows, tokens, step]
                span_log_probs = joint.gather(2, end.clamp(min=0)[..., None])[..., 0]
            log_prob = log_prob.index_add(0, rows, _log_sum(span_log_probs, start >= 0))
            starts[rows, tokens, step], ends[rows, tokens, step] = start, end

            if self.next_query is not None and step + 1 < self.max_spans:
                span = [targets.keys[0][rows, start[:, 0]], targets.keys[1][rows, end[:, 0]]]
                query = query + self.next_query(torch.cat([query, *span], -1).tanh())

        chosen = Tags(change, deletions, starts, ends)
        if change_logit is None:
            keep_all = keep_all.clamp(max=-1e-12)
            return Tagged(chosen, log_prob, (-keep_all.expm1()).log() - keep_all, log_prob)
        decision = functional.logsigmoid(torch.where(change, change_logit, -change_logit))
        return Tagged(chosen, log_prob + decision, change_logit, log_prob)

    def _choose_change(
        self, states: Tensor, layout: Layout, mode: Mode, given: Tags | None
    ) -> tuple[Tensor, Tensor | None]:
        always = torch.ones_like(layout.slot_mask[:, 0])
        if self.change is None:
            return always, None
        # One slot that calls for a change is enough, so the evidence is pooled like a maximum.
        logit = _log_sum(self.change(states)[..., 0], layout.slot_mask)
        if given is not None:
            return given.change, logit
        return (always if mode == "best" else torch.rand_like(logit) < logit.sigmoid()), logit

    def _targets(self, states: Tensor, layout: Layout) -> _Targets:
        batch, count = states.shape[0], len(self.special_ids)
        special = torch.arange(count, device=states.device).expand(batch, -1)
        keys = torch.cat([self.special_keys(special), self.key(states)], 1)
        return _Targets(
            keys.chunk(2, -1),
            # A connective ends where it starts.
            torch.cat([special, torch.where(layout.reach < 0, layout.reach, layout.reach + count)], 1),
            torch.cat([special >= 0, layout.end_mask], 1),
            torch.cat([special.new_tensor(self.special_ids).expand(batch, -1), layout.text_ids], 1),
        )

    def _start_log_probs(self, query: Tensor, targets: _Targets, rows: Tensor) -> Tensor:
        """Eq. 8."""
        logits = _attend(self.start, query.chunk(2, -1)[0], targets.keys[0].index_select(0, rows))
        logits = torch.cat([logits[:, :1] + self.stop(query) + _STOP_PRIOR, logits[:, 1:]], 1)
        return logits.masked_fill((targets.reach < 0).index_select(0, rows), _INVALID).log_softmax(-1)

    def _end_log_probs(self, query: Tensor, targets: _Targets, rows: Tensor, start: Tensor) -> Tensor:
        """Eq. 9, over the ends that are valid for each start."""
        logits = _attend(self.end, query.chunk(2, -1)[1], targets.keys[1].index_select(0, rows))
        pointers = torch.arange(logits.shape[1], device=logits.device)
        reach = targets.reach[rows].gather(1, start.clamp(min=0))
        valid = (pointers >= start[..., None]) & (pointers <= reach[..., None]) & targets.end_mask[rows, None]
        return logits[:, None].masked_fill(~valid, _INVALID).log_softmax(-1)


def _perceptron(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.GELU(), nn.Linear(hidden, outputs))


def _attend(vector: nn.Linear, query: Tensor, keys: Tensor) -> Tensor:
    """Additive attention logits: [slots, size] and [slots, pointers, size] to [slots, pointers].

    tanh(x) is 2 sigmoid(2x) - 1, which is several times faster on some CPUs, and a softmax ignores the constant.
    """
    return 2 * _SCALE * vector((keys + query[:, None]).mul_(2).sigmoid_())[..., 0]


def _log_sum(values: Tensor, counted: Tensor) -> Tensor:
    """`logsumexp` of the counted values on the last axis. Torch's own is slow on masked values, and does not export."""
    values = torch.where(counted, values, _INVALID)
    top = values.argmax(-1, keepdim=True)
    return (values.gather(-1, top) - values.log_softmax(-1).gather(-1, top)).squeeze(-1)


def _sample(log_probs: Tensor) -> Tensor:
    return torch.multinomial(log_probs.softmax(-1), 1)[:, 0]


def _likely_starts(log_probs: Tensor, rows: Tensor, insert_from: float, must_insert: bool) -> Tensor:
    """The top starts of each slot that likely enough inserts, and `STOP` for the others."""
    stop = log_probs[:, STOP]
    inserts = 1 - stop.exp() > insert_from
    if must_insert:
        same_row = rows[:, None] == rows
        inserts |= stop.masked_fill(~same_row, torch.inf).argmin(1) == torch.arange(rows.shape[0], device=rows.device)
    top = log_probs[:, 1:].topk(min(_TRIED_STARTS, log_probs.shape[1] - 1)).indices + 1
    return top * inserts[:, None]


def _best_text(joint: Tensor, start: Tensor, text_ids: Tensor, length_bonus: float) -> tuple[Tensor, Tensor, Tensor]:
    """Pool the top spans by their text; return the starts, ends and log-probabilities of the winner's places."""
    flat = functional.pad(joint.flatten(1), (0, _POOLED_SPANS), value=4 * _INVALID)
    log_probs, index = flat.topk(_POOLED_SPANS)
    tried = index.div(joint.shape[2], rounding_mode="trunc")
    start, end = start.gather(1, tried.clamp(max=start.shape[1] - 1)), index - tried * joint.shape[2]
    # The sum of a span's unit ids, with the first counted twice so that order matters.
    sums = text_ids.cumsum(1)
    text = sums.gather(1, end) - sums.gather(1, start) + 2 * text_ids.gather(1, start)
    same = (text[:, :, None] == text[:, None]) & (log_probs > _INVALID / 2)[:, None]
    pooled = _log_sum(log_probs[:, None], same) + length_bonus * (end - start)
    members = same.gather(1, pooled.argmax(1)[:, None, None].expand(-1, 1, _POOLED_SPANS))[:, 0]
    order = (members * _POOLED_SPANS - torch.arange(_POOLED_SPANS, device=same.device)).topk(_POOLED_SPANS).indices
    start, end = (pointer.masked_fill(~members, NOTHING).gather(1, order) for pointer in (start, end))
    return start, end, log_probs.gather(1, order)
