"""Training labels: a gold rewrite as the model's tags, within a window."""

from collections.abc import Sequence
from itertools import groupby, islice

import torch

from ..core.processing_rast import Window
from ..core.settings_rast import Settings
from ..core.tags_rast import NOTHING, Tags
from ..core.units_rast import iter_units
from .alignment import Aligner


def align(window: Window, rewrite: str, config: Settings) -> Aligner:
    return Aligner(
        ([source.unit.key for source in line] for _, line in groupby(window.sources, lambda source: source.line)),
        [unit.key for unit in window.units],
        [unit.key for unit in iter_units(rewrite)],
        config.max_spans,
        config.connectives,
        config.max_span_units,
    )


def label(windows: Sequence[Window], rewrites: Sequence[str], config: Settings, occurrences: int) -> Tags:
    """Tag the closest expressible target, with up to `occurrences` places for each piece, the nearest first."""
    shape = len(windows), max(len(window.input_ids) for window in windows)
    change, deletions = torch.zeros(shape[0], dtype=torch.bool), torch.zeros(shape, dtype=torch.bool)
    pointers = torch.full((*shape, config.max_spans, occurrences, 2), NOTHING)
    offset = 1 + len(config.connectives)
    for row, (window, rewrite) in enumerate(zip(windows, rewrites, strict=True)):
        aligner = align(window, rewrite, config)
        for deleted, pieces in aligner.closest():
            change[row] = True
            deletions[row, window.slots[deleted.start : deleted.stop]] = True
            for step, piece in enumerate(pieces):
                places = [
                    (offset + window.sources[place].first, offset + window.sources[place + len(piece) - 1].last)
                    for place in islice(aligner.places(piece), occurrences)
                ]
                if (connective := aligner.connective(piece)) is not None:
                    places = [(connective + 1, connective + 1), *places][:occurrences]
                pointers[row, window.slots[deleted.start], step, : len(places)] = torch.tensor(places)
    return Tags(change, deletions, pointers[..., 0], pointers[..., 1])
