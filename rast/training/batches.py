"""The order in which rows are seen, and their tensors."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count, groupby
from random import Random
from typing import Any

from ..core.processing_rast import RastProcessor
from ..core.window_rast import Window
from ..data.rows import Row
from ..tagging import tag
from ..tagging.labels import align, label
from .mixing import Mix

logger = logging.getLogger(__name__)

# Rows are sorted by length within this many batches: little padding, but still a mix of rows in each batch.
_SORTED_BATCHES = 60
_REPORTED_ROWS = 1000
_WINDOW = "_window"


@dataclass
class RastCollator:
    processor: RastProcessor
    occurrences: int = 4

    def __call__(self, rows: Sequence[Row]) -> dict[str, Any]:
        """A row without a rewrite is labelled as complete; it is for the loss to leave it out."""
        windows = [window_of(row, self.processor) for row in rows]
        rewrites = [row.get("rewrite") or row["utterance"] for row in rows]
        labels = label(windows, rewrites, self.processor.config, self.occurrences)
        # Trainer cannot move a named tuple to a device.
        return {**self.processor.collate(windows), "labels": tuple(labels)}


def schedule(mix: Mix, processor: RastProcessor) -> list[Row]:
    """Every row of the run, in order. Whatever the number of processes, a step sees the same rows."""
    recipe, size = mix.recipe, mix.recipe.batch_size
    random = Random(recipe.seed)
    order: list[Row] = []
    for epoch in count() if recipe.max_steps else range(recipe.epochs):
        drawn = _windowed(mix.epoch(epoch), recipe.short_windows, processor, random)
        rows = _usable(drawn, processor, recipe.uncovered == "drop", report=not epoch and recipe.system == "rast")
        random.shuffle(rows)
        rows += random.choices(rows, k=-len(rows) % size)
        chunks = range(0, len(rows), size * _SORTED_BATCHES)
        rows = [row for i in chunks for row in sorted(rows[i : i + size * _SORTED_BATCHES], key=lambda row: row[0])]
        batches = [rows[i : i + size] for i in range(0, len(rows), size)]
        order += [row for batch in random.sample(batches, len(batches)) for _, row in batch]
        if recipe.max_steps and len(order) >= recipe.max_steps * size:
            return order[: recipe.max_steps * size]
    return order


def window_of(row: Row, processor: RastProcessor) -> Window:
    return processor.window(row, row.get(_WINDOW))


def _windowed(
    rows: Iterable[Row], sizes: Sequence[int] | None, processor: RastProcessor, random: Random
) -> Iterator[tuple[Window, Row]]:
    """A shorter window costs less, and teaches the same if it gives the same target.

    Complete rows get the whole window as often as follow-ups need it, or a window's length would tell them apart.
    """
    needs: dict[int, list[bool]] = defaultdict(lambda: [False])
    for row in rows:
        size = random.choice(sizes) if sizes else None
        if size is None or "rewrite" not in row or not (short := processor.window(row, size)).sources:
            yield processor.window(row), row
            continue
        whole = None
        if short.truncated and row["rewrite"] != row["utterance"]:
            both = short, (whole := processor.window(row))
            targets = [_words(align(window, row["rewrite"], processor.config).closest()) for window in both]
            needs[size].append(is_whole := targets[0] != targets[1])
        else:
            is_whole = short.truncated and random.choice(needs[size])
        yield (whole or processor.window(row), row) if is_whole else (short, {**row, _WINDOW: size})


def _words(changes: list[tuple[range, list[range]]]) -> list[tuple[range, list[int]]]:
    return [(deleted, [index for piece in pieces for index in piece]) for deleted, pieces in changes]


def _usable(
    drawn: Iterable[tuple[Window, Row]], processor: RastProcessor, covered_only: bool, report: bool
) -> list[tuple[int, Row]]:
    """Each row on which the model would run, with its length in tokens."""
    rows = [(len(window.input_ids), row) for window, row in drawn]
    usable = [(length, row) for length, row in rows if length]
    if covered_only or report:
        checked = usable if covered_only else usable[:: 1 + len(usable) // _REPORTED_ROWS]
        covered = [(length, row) for length, row in checked if "rewrite" not in row or _is_expressible(row, processor)]
        if report:
            logger.info(
                "An epoch has %d rows and %d tokens. %d more have no context or do not fit the window. "
                "The tags cannot fully express %.1f%%, which %s.",
                len(usable),
                sum(length for length, _ in usable),
                len(rows) - len(usable),
                100 * (1 - len(covered) / max(1, len(checked))),
                "are left out" if covered_only else "teach their closest target",
            )
        usable = covered if covered_only else usable
    if not usable:
        raise ValueError("No row can be trained on: rows need a context, and an utterance that fits the window.")
    return usable


def _is_expressible(row: Row, processor: RastProcessor) -> bool:
    """From what the window holds of the context."""
    window, config = window_of(row, processor), processor.config
    context, utterance = window.dialogue
    lines = (list(line) for _, line in groupby(window.sources, lambda source: source.line))
    seen = [context[line[0].turn][line[0].unit.start : line[-1].unit.end] for line in lines]
    return tag(seen, utterance, row["rewrite"], max_spans=config.max_spans, connectives=config.connectives).covered
