"""From the network's scores to frames."""

from collections.abc import Sequence

import torch
from torch import Tensor

from .frames import Frame
from .layout import Layout
from .modeling import INSIDE, OUTSIDE


def find_predicates(tags: Sequence[int], layout: Layout) -> list[tuple[int, int]]:
    """The first and the last unit of each, in the turns that the layout labels."""
    found: list[tuple[int, int]] = []
    for place, turn in enumerate(layout.unit_turns):
        if turn < layout.first_labelled or tags[place] == OUTSIDE:
            continue
        if tags[place] == INSIDE and found and found[-1][1] == place - 1 and layout.unit_turns[place - 1] == turn:
            found[-1] = found[-1][0], place
        else:
            found.append((place, place))
    return found


def find_arguments(logits: Tensor, predicate: tuple[int, int], layout: Layout, roles: Sequence[str]) -> Frame:
    """`logits` is [roles, 2, units]. The surest role chooses first, and no spans overlap or cross a turn."""
    turns = torch.tensor(layout.unit_turns)
    gains = logits[..., : len(turns)] - logits[..., :1]  # over no argument
    scores = gains[:, 0, :, None] + gains[:, 1, None]  # [roles, first unit, last unit]
    scores.masked_fill_(~(turns[:, None] == turns).triu(), -torch.inf)
    chosen: dict[int, tuple[int, int]] = {}
    first, last = predicate
    while True:
        scores[:, : last + 1, first:] = -torch.inf
        role, cell = divmod(int(scores.argmax()), len(turns) ** 2)
        first, last = divmod(cell, len(turns))
        if not scores[role, first, last] > 0:
            return Frame(layout.span(*predicate), tuple((roles[i], layout.span(*chosen[i])) for i in sorted(chosen)))
        chosen[role], scores[role] = (first, last), -torch.inf
