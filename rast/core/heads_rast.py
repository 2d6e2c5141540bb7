"""The tagging heads (Eq. 7-10 of the RaST paper), and the one routine that scores, picks and samples tags."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from .choosing_rast import Chooser, Mode, Slots, chooser_for
from .configuration_rast import RastConfig
from .planning_rast import Plan, Planner
from .processing_rast import text_id
from .tags_rast import INVALID, NOTHING, SCALE, STOP, Layout, Tagged, Tags, attend, log_sum, perceptron, pick

# Most slots insert nothing, and new heads would spend their first steps on finding that out.
_STOP_PRIOR = 5.0
_SPAN_LENGTHS = 32


class _Targets(NamedTuple):
    """All that can be pointed at. Each is [batch, pointers], and the keys [batch, pointers, head_size]."""

    start_keys: Tensor
    end_keys: Tensor
    reach: Tensor
    end_mask: Tensor
    text_ids: Tensor


class _Pieces(NamedTuple):
    starts: Tensor
    ends: Tensor
    log_prob: Tensor  # [batch]
    none_log_prob: Tensor  # [batch] of no piece at all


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
        self.next_query = perceptron(4 * size, size, 2 * size) if config.max_spans > 1 else None
        self.change = perceptron(hidden, size // 2 + 1, 1) if config.change_head else None
        self.planner = Planner(hidden, size, config.max_edits) if config.max_edits else None
        if self.planner is not None:
            # A span's end also depends on its start.
            self.span_fit = nn.Linear(size, size, bias=False)
            self.span_length = nn.Embedding(_SPAN_LENGTHS, 1)

    def forward(self, states: Tensor, layout: Layout, mode: Mode, tags: Tags | None = None) -> Tagged:
        """Score the given `tags`, pick the best ones that insert something, or sample some."""
        chooser, targets = chooser_for(mode, tags, self.config), self._targets(states, layout)
        if self.change is None:
            plan, keep_all = self._each_slot(states, layout.slot_mask, chooser)
            pieces = self._pieces(plan, targets, chooser)
            chosen = Tags(torch.ones_like(layout.slot_mask[:, 0]), plan.deletions, pieces.starts, pieces.ends)
            log_prob, keep_all = plan.log_prob + pieces.log_prob, (keep_all + pieces.none_log_prob).clamp(max=-1e-12)
            return Tagged(chosen, log_prob, (-keep_all.expm1()).log() - keep_all, log_prob)

        # One slot that calls for a change is enough, so the evidence is pooled like a maximum.
        change_logit = log_sum(self.change(states)[..., 0], layout.slot_mask)
        change = chooser.change(change_logit)
        # Given no change, every tag is certain, so such rows have no slots.
        log_prob, *chosen_tags = self._tag(states, layout.slot_mask & change[:, None], targets, chooser)
        decision = functional.logsigmoid(torch.where(change, change_logit, -change_logit))
        return Tagged(Tags(change, *chosen_tags), log_prob + decision, change_logit, log_prob)

    def _tag(self, states: Tensor, slot_mask: Tensor, targets: _Targets, chooser: Chooser) -> tuple[Tensor, ...]:
        """The log-probability, deletions, starts and ends of each row's likeliest candidate."""
        count, rows = chooser.candidates, torch.arange(states.shape[0], device=states.device)
        if count > 1:
            copies = rows[:, None].expand(-1, count).flatten()
            states, slot_mask, *rest = (tensor.index_select(0, copies) for tensor in (states, slot_mask, *targets))
            targets = _Targets(*rest)
        if self.planner is None:
            plan, _ = self._each_slot(states, slot_mask, chooser)
        else:
            plan = self._in_turn(self.planner, states, slot_mask, chooser)
        pieces = self._pieces(plan, targets, chooser)
        found = plan.log_prob + pieces.log_prob, plan.deletions, pieces.starts, pieces.ends
        if count == 1:
            return found
        winners = rows * count + found[0].view(-1, count).argmax(1)
        return tuple(tensor.index_select(0, winners) for tensor in found)

    def _each_slot(self, states: Tensor, slot_mask: Tensor, chooser: Chooser) -> tuple[Plan, Tensor]:
        """The paper's way: every slot decides alone (Eq. 7). Also gives the log-probability of deleting nothing."""
        slots = Slots(*slot_mask.nonzero(as_tuple=True))
        own, zeros = states[slots.rows, slots.tokens], states.new_zeros(states.shape[0])
        last = (slot_mask * torch.arange(slot_mask.shape[1], device=states.device)).amax(1)
        closing = slots.tokens == last[slots.rows]
        log_probs = torch.where(closing[:, None], own.new_tensor([0.0, INVALID]), self.deletion(own).log_softmax(-1))
        deleted = chooser.deleted(log_probs, slots)
        deletions = torch.zeros_like(slot_mask).index_put(tuple(slots), deleted.bool())
        log_prob = zeros.index_add(0, slots.rows, pick(log_probs, deleted))
        plan = Plan(deletions, log_prob, slots, self.query(own), torch.zeros_like(closing))
        return plan, zeros.index_add(0, slots.rows, log_probs[:, 0])

    def _in_turn(self, planner: Planner, states: Tensor, slot_mask: Tensor, chooser: Chooser) -> Plan:
        tokens = torch.arange(slot_mask.shape[1], device=states.device)
        # Only the columns that hold a slot are worked on. The first stands in where there is none.
        columns = (slot_mask.any(0) | (tokens == 0)).nonzero()[:, 0]
        torch._check(columns.shape[0] > 0)
        own, valid = states.index_select(1, columns), slot_mask.index_select(1, columns)
        kept, deleted = self.deletion(own).unbind(-1)
        log_prob, made, first, stop, queries = planner(
            own, (deleted - kept) * valid, self.query(own), valid, columns, chooser
        )
        first, stop = columns[first], columns[stop]
        inside = made[..., None] & (tokens >= first[..., None]) & (tokens < stop[..., None])
        edits = made.nonzero(as_tuple=True)
        slots = Slots(edits[0], first[edits])
        return Plan(inside.any(1) & slot_mask, log_prob, slots, queries[edits], (first == stop)[edits])

    def _pieces(self, plan: Plan, targets: _Targets, chooser: Chooser) -> _Pieces:
        """Fill the plan's slots, one piece after another."""
        slots, query = plan.slots, plan.queries
        starts = slots.rows.new_full((*plan.deletions.shape, self.max_spans, chooser.occurrences), NOTHING)
        ends, log_prob = starts.clone(), torch.zeros_like(plan.log_prob)
        for step in range(self.max_spans):
            start_log_probs = self._start_log_probs(query, targets, slots.rows, None if step else plan.must_insert)
            start = chooser.starts(start_log_probs, slots, step)
            stop, inserts = start_log_probs[:, STOP], start[:, 0] > STOP
            if step == 0:
                none_log_prob = log_prob.index_add(0, slots.rows, stop)
            log_prob = log_prob.index_add(0, slots.rows, stop.masked_fill(inserts, 0))
            going_on = inserts.nonzero()[:, 0]
            # An exported graph has no branches, and runs the remaining steps on no slots.
            if not torch.compiler.is_exporting() and not len(going_on):
                break
            rows, tokens, query, start, start_log_probs = (
                tensor.index_select(0, going_on) for tensor in (*slots, query, start, start_log_probs)
            )
            slots = Slots(rows, tokens)

            joint = self._end_log_probs(query, targets, rows, start.clamp(min=0))  # [slots, starts, pointers]
            joint = joint + start_log_probs.gather(1, start.clamp(min=0))[..., None]  # Eq. 10
            spans = chooser.spans(joint, start, targets.text_ids[rows], slots, step)
            log_prob = log_prob.index_add(0, rows, log_sum(spans.log_probs, spans.starts >= 0))
            starts[rows, tokens, step], ends[rows, tokens, step] = spans.starts, spans.ends

            if self.next_query is not None and step + 1 < self.max_spans:
                span = [targets.start_keys[rows, spans.starts[:, 0]], targets.end_keys[rows, spans.ends[:, 0]]]
                query = query + self.next_query(torch.cat([query, *span], -1).tanh())
        return _Pieces(starts, ends, log_prob, none_log_prob)

    def _targets(self, states: Tensor, layout: Layout) -> _Targets:
        batch, count = states.shape[0], len(self.special_ids)
        special = torch.arange(count, device=states.device).expand(batch, -1)
        start_keys, end_keys = torch.cat([self.special_keys(special), self.key(states)], 1).chunk(2, -1)
        return _Targets(
            start_keys,
            end_keys,
            # A connective ends where it starts.
            torch.cat([special, torch.where(layout.reach < 0, layout.reach, layout.reach + count)], 1),
            torch.cat([special >= 0, layout.end_mask], 1),
            torch.cat([special.new_tensor(self.special_ids).expand(batch, -1), layout.text_ids], 1),
        )

    def _start_log_probs(self, query: Tensor, targets: _Targets, rows: Tensor, must_insert: Tensor | None) -> Tensor:
        """Eq. 8."""
        logits = attend(self.start, query.chunk(2, -1)[0], targets.start_keys.index_select(0, rows))
        stop = logits[:, :1] + self.stop(query) + _STOP_PRIOR
        if must_insert is not None:
            stop = stop.masked_fill(must_insert[:, None], INVALID)
        logits = torch.cat([stop, logits[:, 1:]], 1)
        return logits.masked_fill((targets.reach < 0).index_select(0, rows), INVALID).log_softmax(-1)

    def _end_log_probs(self, query: Tensor, targets: _Targets, rows: Tensor, start: Tensor) -> Tensor:
        """Eq. 9, over the ends that are valid for each start."""
        keys = targets.end_keys.index_select(0, rows)
        logits = attend(self.end, query.chunk(2, -1)[1], keys)[:, None]
        pointers = torch.arange(keys.shape[1], device=keys.device)
        if self.planner is not None:
            fit = self.span_fit(targets.start_keys[rows[:, None], start]) @ keys.transpose(1, 2)
            length = self.span_length((pointers - start[..., None]).clamp(0, _SPAN_LENGTHS - 1))[..., 0]
            logits = logits + fit / keys.shape[2] ** 0.5 + SCALE * length
        reach = targets.reach[rows].gather(1, start)
        valid = (pointers >= start[..., None]) & (pointers <= reach[..., None]) & targets.end_mask[rows, None]
        return logits.masked_fill(~valid, INVALID).log_softmax(-1)
