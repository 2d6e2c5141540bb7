"""Where to edit: one edit after another from the left, so that rival positions compete and deletions are whole."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from .choosing_rast import Chooser, Slots
from .tags_rast import INVALID, attend, perceptron, pick


class Plan(NamedTuple):
    deletions: Tensor  # [batch, tokens]
    log_prob: Tensor  # [batch]
    slots: Slots  # where pieces may go
    queries: Tensor  # [slots, 2 * head_size] for their pointers
    must_insert: Tensor  # [slots]


class Planner(nn.Module):
    def __init__(self, hidden: int, size: int, max_edits: int) -> None:
        super().__init__()
        self.max_edits, self.size = max_edits, size
        # A slot's key as an edit's first, its key as an edit's stop, and what the state learns from it as either.
        self.views = nn.Linear(hidden, 4 * size)
        self.first = nn.Linear(size, 1, bias=False)
        self.stop = nn.Linear(size, 1, bias=False)
        self.done = nn.Linear(size, 1)
        self.keeps = nn.Linear(size, 1)
        self.next_state = perceptron(3 * size, size, size)
        self.query = perceptron(3 * size, size, 2 * size)

    def forward(
        self, states: Tensor, deletion_odds: Tensor, queries: Tensor, valid: Tensor, columns: Tensor, chooser: Chooser
    ) -> tuple[Tensor, Tensor, Tensor, Tensor, Tensor]:
        """All inputs are over the tokens `columns`. Gives the plan's log-probability, [batch], and for each edit,
        [batch, max_edits]: whether it is made, its first column, the first that it keeps, and its query."""
        first_keys, stop_keys, as_first, as_stop = self.views(states).chunk(4, -1)
        deleted_before = deletion_odds.cumsum(1) - deletion_odds
        rows, index = (torch.arange(count, device=valid.device) for count in valid.shape)
        state, log_prob = states.new_zeros(valid.shape[0], self.size), states.new_zeros(valid.shape[0])
        going_on, edits = valid.any(1), []
        for number in range(self.max_edits):
            done = self.done(state) + (0 if number else INVALID)
            firsts = torch.cat([attend(self.first, state, first_keys).masked_fill(~valid, INVALID), done], 1)
            firsts = firsts.log_softmax(1)
            first = chooser.edit_first(firsts, columns, number == 0)
            log_prob = log_prob + pick(firsts, first) * going_on
            ends_plan = (index == first[:, None]).sum(1) == 0
            going_on, first = going_on & ~ends_plan, first.masked_fill(ends_plan, 0)

            opening = as_first[rows, first]
            stops = attend(self.stop, state + opening, stop_keys) + deleted_before
            stops = stops + self.keeps(opening) * (index == first[:, None])
            stops = stops.masked_fill(~valid | (index < first[:, None]), INVALID).log_softmax(1)
            stop = chooser.edit_stop(stops, columns)
            log_prob = log_prob + pick(stops, stop) * going_on

            edit = torch.cat([opening, as_stop[rows, stop]], 1)
            state = state + self.next_state(torch.cat([state, edit], 1).tanh()) * going_on[:, None]
            valid = valid & (index > stop[:, None]) & going_on[:, None]
            edits.append((going_on, first, stop, edit))
        made, first, stop, edit = (torch.stack(parts, 1) for parts in zip(*edits, strict=True))
        # Each edit's pieces are chosen in view of the whole plan.
        whole = state[:, None].expand(-1, self.max_edits, -1)
        query = queries[rows[:, None], first] + self.query(torch.cat([whole, edit], 2).tanh())
        return log_prob, made, first, stop, query
