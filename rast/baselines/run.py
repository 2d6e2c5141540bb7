"""RUN (Liu et al. 2020): a U-Net segments the matrix of context and utterance words into edits."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from ..core.edits_rast import Piece, apply_edits
from ..core.processing_rast import RastProcessor, Window
from ..core.rendering_rast import render
from ..tagging.labels import align
from .generation import IGNORED, Batch

NONE, SUBSTITUTE, INSERT = range(3)
# Nearly every cell is NONE. Heavier weights make the model insert every mention of a span, not one.
_CLASS_WEIGHTS = (1.0, 2.0, 2.0)
_PRIOR_LOGITS = (4.0, 0.0, 0.0)


class Run(nn.Module):
    """The matrix has a row for each context unit, then each connective; a column for each utterance unit, then its end.

    Its paper appends connection words to the context. Learned vectors stand in for them, so the window stays the same.
    """

    def __init__(self, hidden: int, width: int, connectives: int = 0, batch_norm: bool = False) -> None:
        super().__init__()
        self.connectives = nn.Embedding(connectives, hidden) if connectives else None
        base = max(8, width // 8)
        self.rows, self.columns = nn.Linear(hidden, 2 * base), nn.Linear(hidden, 2 * base)
        self.bilinear = nn.Linear(hidden, hidden, bias=False)
        block = partial(_Block, norm=_BatchNorm if batch_norm else nn.LayerNorm)
        self.down = nn.ModuleList([block(2 * base + 2, base), block(base, 2 * base), block(2 * base, 4 * base)])
        self.up = nn.ModuleList([block(6 * base, 2 * base), block(3 * base, base)])
        self.classes = nn.Conv2d(base, 3, 1)
        self.classes.bias = nn.Parameter(torch.tensor(_PRIOR_LOGITS))
        # With factors near 1, a product starts as the sum of what each word says alone, which is learned first.
        nn.init.ones_(self.rows.bias)
        nn.init.ones_(self.columns.bias)
        nn.init.zeros_(self.bilinear.weight)

    def forward(self, states: Tensor, batch: Batch) -> Tensor:
        """Logits, [batch, 3, context units and connectives, slots]."""
        slots, in_slots = _gather(states, batch["slot_mask"])
        is_source = batch["reach"] >= 0
        if self.connectives is not None:
            states = torch.cat([states, self.connectives.weight.expand(len(states), -1, -1)], 1)
            is_source = functional.pad(is_source, (0, self.connectives.num_embeddings), value=True)
        context, in_context = _gather(states, is_source)
        cosine = functional.normalize(context, dim=-1) @ functional.normalize(slots, dim=-1).mT
        bilinear = self.bilinear(context) @ slots.mT / states.shape[-1] ** 0.5
        products = self.rows(context).mT[..., None] * self.columns(slots).mT[:, :, None]
        image = torch.cat([products, cosine[:, None], bilinear[:, None]], 1)
        mask, skips = (in_context[:, :, None] & in_slots[:, None])[:, None].to(image.dtype), []
        for level, block in enumerate(self.down):
            if level:
                image, mask = (functional.max_pool2d(tensor, 2, ceil_mode=True) for tensor in (image, mask))
            image = block(image, mask)
            skips.append((image, mask))
        for block, (skip, mask) in zip(self.up, skips[-2::-1], strict=True):
            larger = functional.interpolate(image, scale_factor=2)[..., : skip.shape[2], : skip.shape[3]]
            image = block(torch.cat([larger, skip], 1), mask)
        return self.classes(image).float()

    @staticmethod
    def labels(windows: Sequence[Window], rewrites: Sequence[str], processor: RastProcessor) -> Tensor:
        """A deletion with nothing in its place has no cell, so RUN cannot express it."""
        heights = [len(window.sources) + len(processor.config.connectives) for window in windows]
        labels = torch.full((len(windows), max(heights), max(len(window.slots) for window in windows)), IGNORED)
        for matrix, height, window, rewrite in zip(labels, heights, windows, rewrites, strict=True):
            matrix[:height, : len(window.slots)] = NONE
            aligner = align(window, rewrite, processor.config)
            for deleted, pieces in aligner.closest():
                columns, stop = slice(deleted.start, deleted.start + (len(deleted) or 1)), 0
                for piece in pieces:
                    places = list(aligner.places(piece))
                    if (connective := aligner.connective(piece)) is not None:
                        places.append(len(window.sources) + connective)
                    # Pieces are read out from the top, so a place below the piece before keeps their order.
                    first = next((place for place in places if place >= stop), places[0])
                    stop = first + len(piece)
                    matrix[first:stop, columns] = SUBSTITUTE if deleted else INSERT
        return labels

    def loss(self, states: Tensor, batch: Batch, labels: Tensor) -> Tensor:
        logits = self(states, batch)
        return functional.cross_entropy(logits, labels, logits.new_tensor(_CLASS_WEIGHTS), ignore_index=IGNORED)

    def texts(self, states: Tensor, batch: Batch, windows: Sequence[Window], processor: RastProcessor) -> list[str]:
        matrices, connectives = self(states, batch).argmax(1).cpu(), processor.config.connectives
        return [matrix_text(matrix, window, connectives) for matrix, window in zip(matrices, windows, strict=True)]


def matrix_text(matrix: Tensor, window: Window, connectives: Sequence[str] = ()) -> str:
    """Each connected region counts as its bounding rectangle, and spans go in the order of the context."""
    context, utterance = window.dialogue
    deleted = [False] * len(window.slots)
    inserted: list[list[Piece]] = [[] for _ in window.slots]
    regions = _regions(matrix[: len(window.sources) + len(connectives), : len(deleted)])
    for kind, rows, columns in sorted(regions, key=lambda region: region[1].start):
        if kind == SUBSTITUTE:
            for column in columns:
                deleted[column] = column < len(window.units)
        sources = window.sources[rows.start : rows.stop]
        for turn in dict.fromkeys(source.turn for source in sources):
            units = [source.unit for source in sources if source.turn == turn]
            start, end = units[0].start, units[-1].end
            inserted[columns.start].append(Piece(context[turn][start:end], turn, start, end))
        inserted[columns.start] += [
            Piece(word) for row, word in enumerate(connectives, len(window.sources)) if row in rows
        ]
    return apply_edits(utterance, render(utterance, len(context), window.units, deleted, inserted))


def _regions(matrix: Tensor) -> Iterator[tuple[int, range, range]]:
    cells = {(row, column): int(matrix[row, column]) for row, column in matrix.nonzero().tolist()}
    while cells:
        seed, kind = cells.popitem()
        region = [seed]
        for row, column in region:
            for cell in ((row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1)):
                if cells.get(cell) == kind:
                    del cells[cell]
                    region.append(cell)
        rows, columns = zip(*region, strict=True)
        yield kind, range(min(rows), max(rows) + 1), range(min(columns), max(columns) + 1)


def _gather(states: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
    counts = mask.sum(1)
    gathered = pad_sequence(list(states[mask].split(counts.tolist())), batch_first=True)
    return gathered, torch.arange(gathered.shape[1], device=mask.device) < counts[:, None]


class _BatchNorm(nn.BatchNorm1d):
    def forward(self, input: Tensor) -> Tensor:
        """A lone cell has no variance, so it takes the running statistics."""
        training = self.training and len(input) > 1
        return functional.batch_norm(input, self.running_mean, self.running_var, self.weight, self.bias, training)


class _Block(nn.Module):
    """Two convolutions. Padding stays zero and out of the norm, so a row's rewrite does not depend on its batch."""

    def __init__(self, inputs: int, outputs: int, norm: Callable[[int], nn.Module]) -> None:
        super().__init__()
        self.convolutions = nn.ModuleList(nn.Conv2d(size, outputs, 3, padding=1) for size in (inputs, outputs))
        self.norms = nn.ModuleList(norm(outputs) for _ in range(2))

    def forward(self, image: Tensor, mask: Tensor) -> Tensor:
        image, real = image * mask, mask[:, 0].bool()
        for convolution, norm in zip(self.convolutions, self.norms, strict=True):
            cells = convolution(image).movedim(1, -1)
            values = norm(cells[real]).relu().to(cells.dtype)
            image = torch.zeros_like(cells).index_put((real,), values).movedim(-1, 1)
        return image
