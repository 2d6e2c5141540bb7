"""Gold rewrites as character edits, and why some cannot be."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from ..core.edits_rast import Edit, Piece
from ..core.units_rast import Unit, iter_units, source_lines
from .alignment import Aligner, Gap
from .lexicon import is_content

NO_CONTEXT, NOT_IN_CONTEXT, MOVED, TOO_MANY_SPANS = "no context", "not in context", "reordered", "too many spans"


@dataclass(frozen=True)
class Tagging:
    """On a covered row, `edits` turn the utterance into the rewrite. Otherwise there are none, and a `reason`."""

    edits: tuple[Edit, ...] = ()
    reason: str | None = None
    detail: str = ""

    @property
    def covered(self) -> bool:
        return self.reason is None


class AlignedRow:
    """A row's texts as units, under an `Aligner`."""

    def __init__(
        self, context: Sequence[str], utterance: str, rewrite: str, max_spans: int, connectives: Sequence[str]
    ) -> None:
        self.context, self.utterance, self.rewrite, self.connectives = context, utterance, rewrite, connectives
        self.old, self.new = list(iter_units(utterance)), list(iter_units(rewrite))
        lines = [(turn, line) for turn, text in enumerate(context) for line in source_lines(text, iter_units(text))]
        self.sources = [(turn, unit) for turn, line in lines for unit in line]
        self.aligner = Aligner(
            (_keys(line) for _, line in lines), _keys(self.old), _keys(self.new), max_spans, connectives
        )

    def obstacle(self, gap: Gap) -> Tagging | None:
        pieces, missing = self.aligner.split(gap)
        if missing:
            absent = [index for index in missing if self.new[index].key not in self.aligner.old_keys]
            reason = NO_CONTEXT if not self.sources else NOT_IN_CONTEXT if absent else MOVED
            return Tagging(reason=reason, detail=" ".join(self.new[index].text for index in absent or missing))
        if len(pieces) > self.aligner.max_spans:
            texts = (self.rewrite[self.new[piece.start].start : self.new[piece.stop - 1].end] for piece in pieces)
            return Tagging(reason=TOO_MANY_SPANS, detail=" + ".join(texts))
        return None

    def edits(self, gaps: Sequence[Gap]) -> Iterable[Edit]:
        """One edit for each stretch between units that are kept exactly as typed."""
        by_first = {gap.first: gap for gap in gaps}
        old = new = start = new_start = 0
        pieces: list[Piece] = []
        while True:
            if gap := by_first.pop(old, None):
                pieces += map(self.piece, self.aligner.split(gap)[0])
                old, new = gap.stop, gap.new_stop
            if old == len(self.old):
                break
            before, after = self.old[old], self.new[new]
            if before.text == after.text:
                yield from self._trimmed(start, before.start, self.rewrite[new_start : after.start], pieces)
                start, new_start, pieces = before.end, after.end, []
            else:
                pieces.append(Piece(before.text, len(self.context), before.start, before.end))
            old, new = old + 1, new + 1
        yield from self._trimmed(start, len(self.utterance), self.rewrite[new_start:], pieces)

    def piece(self, units: range) -> Piece:
        place = next(self.aligner.places(units), None)
        if place is None:
            return Piece(self.connectives[self.aligner.connective(units) or 0])
        (turn, first), (_, last) = self.sources[place], self.sources[place + len(units) - 1]
        return Piece(self.context[turn][first.start : last.end], turn, first.start, last.end)

    def _trimmed(self, start: int, end: int, text: str, pieces: list[Piece]) -> Iterable[Edit]:
        """Leave out the spaces that both sides share."""
        old = self.utterance[start:end]
        if old != text:
            lead = _shared_spaces(old, text)
            trail = _shared_spaces(old[lead:][::-1], text[lead:][::-1])
            yield Edit(start + lead, end - trail, text[lead : len(text) - trail], tuple(pieces))


def tag(
    context: Sequence[str], utterance: str, rewrite: str, *, max_spans: int = 1, connectives: Sequence[str] = ()
) -> Tagging:
    """Tag one row. The defaults are the paper's; case and spacing never count against coverage."""
    row = AlignedRow(context, utterance, rewrite, max_spans, connectives)
    gaps = row.aligner.gaps()
    return next(filter(None, map(row.obstacle, gaps)), None) or Tagging(tuple(row.edits(gaps)))


def context_pieces(context: Sequence[str], utterance: str, rewrite: str) -> list[Piece]:
    """The context spans that a rewrite draws on, covered or not. A lone function word is no span."""
    row = AlignedRow(context, utterance, rewrite, len(rewrite) + 1, ())
    pieces = (piece for gap in row.aligner.gaps() for piece in row.aligner.split(gap)[0])
    return [row.piece(piece) for piece in pieces if len(piece) > 1 or is_content(row.new[piece.start].key)]


def coverage_report(
    rows: Iterable[Mapping[str, Any]], *, max_spans: int = 1, connectives: Sequence[str] = ()
) -> dict[str, Any]:
    """The share of rows covered, from 0 to 100, and for each reason its number of rows and one example."""
    counts: Counter[str | None] = Counter()
    examples: dict[str | None, str] = {}
    for row in rows:
        tagging = tag(row["context"], row["utterance"], row["rewrite"], max_spans=max_spans, connectives=connectives)
        counts[tagging.reason] += 1
        examples.setdefault(tagging.reason, f"{row['rewrite']} ({tagging.detail})")
    return {
        "covered": 100 * counts[None] / max(1, counts.total()),
        "reasons": {reason: {"rows": n, "example": examples[reason]} for reason, n in counts.most_common() if reason},
    }


def _keys(units: Iterable[Unit]) -> list[str]:
    return [unit.key for unit in units]


def _shared_spaces(first: str, second: str) -> int:
    pairs = zip(first, second, strict=False)
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1] and pair[0].isspace(), pairs))
