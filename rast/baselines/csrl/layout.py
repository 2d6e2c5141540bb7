"""A conversation as token ids. No turn sees a later one, so one pass labels each turn as if it were the last."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from ...core.processing_rast import RastProcessor
from ...core.units_rast import Unit, iter_units
from .frames import Span

_Words = list[tuple[Unit, list[int]]]


class Layout(NamedTuple):
    """`[CLS] turn [SEP] turn [SEP] ...`. The turns before `first_labelled` are there only as context."""

    turns: Sequence[str]
    first_labelled: int
    input_ids: list[int]
    token_turns: list[int]
    # The first of `units` is an empty one for `[CLS]`, at which a role without an argument points.
    units: list[Unit]
    unit_turns: list[int]
    unit_tokens: list[int]  # the first token of each

    def places(self, span: Span) -> tuple[int, int] | None:
        """The first and the last unit that a span touches."""
        touched = [
            place
            for place, (unit, turn) in enumerate(zip(self.units, self.unit_turns, strict=True))
            if turn == span.turn and unit.start < span.end and span.start < unit.end
        ]
        return (touched[0], touched[-1]) if touched else None

    def span(self, first: int, last: int) -> Span:
        turn, start, end = self.unit_turns[first], self.units[first].start, self.units[last].end
        return Span(self.turns[turn][start:end], turn, start, end)


def layouts(turns: Sequence[str], processor: RastProcessor, punctuation: bool = True) -> Iterator[Layout]:
    """Layouts that label each turn once, the last turn first. One serves for as many opening turns as fit."""
    room = processor.config.window - 1
    words = [_words(turn, processor, room - 1, punctuation) for turn in turns]
    sizes = [sum(len(ids) for _, ids in turn) + 1 for turn in words]
    for end in range(len(turns), 0, -1):
        start = end - 1
        while start and sum(sizes[start - 1 : end]) <= room:
            start -= 1
        yield _lay_out(turns, words, range(start, end), processor)
        if not start:
            return


def collate(batch: Sequence[Layout]) -> dict[str, Tensor]:
    """`input_ids` and `token_turns` are [batch, tokens], the others [batch, units]. Padding is in turn -1."""
    padding = {"input_ids": 0, "token_turns": -1, "unit_tokens": 0, "unit_turns": -1}
    return {
        name: pad_sequence([torch.tensor(getattr(row, name)) for row in batch], batch_first=True, padding_value=value)
        for name, value in padding.items()
    }


def _words(turn: str, processor: RastProcessor, room: int, punctuation: bool) -> _Words:
    """The leading units that fit in `room` tokens."""
    words: _Words = []
    for unit in iter_units(turn):
        if (punctuation or unit.text[0].isalnum()) and (ids := processor.token_ids(unit.text)):
            room -= len(ids)
            if room < 0:
                break
            words.append((unit, ids))
    return words


def _lay_out(turns: Sequence[str], words: Sequence[_Words], kept: range, processor: RastProcessor) -> Layout:
    opening, closing = processor.opening_id, processor.closing_id
    layout = Layout(turns, kept[-1] if kept.start else 0, [opening], [kept.start], [Unit("", 0, 0)], [-1], [0])
    for turn in kept:
        for unit, ids in words[turn]:
            layout.units.append(unit)
            layout.unit_turns.append(turn)
            layout.unit_tokens.append(len(layout.input_ids))
            layout.input_ids.extend(ids)
        layout.input_ids.append(closing)
        layout.token_turns.extend([turn] * (len(layout.input_ids) - len(layout.token_turns)))
    return layout
