"""Align an utterance with its rewrite, and find what the rewrite adds in the context."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from rapidfuzz.distance import LCSseq

from ..core.units_rast import PRONOUNS, unit_key
from .lexicon import is_content

# The longest run of matched units that may be given up, to join the gaps on its two sides.
_ISLAND = 2


class Gap(NamedTuple):
    """Utterance units `first:stop` give way to rewrite units `new_first:new_stop`.

    With no old units this is the paper's rule 2, with no new ones rule 3, and with both rule 4.
    Rule 1 holds between gaps.
    """

    first: int
    stop: int
    new_first: int
    new_stop: int


class Aligner:
    """Works on unit keys, each coded as one character so that searches run at string speed."""

    def __init__(
        self,
        lines: Iterable[Iterable[str]],
        utterance: Sequence[str],
        rewrite: Sequence[str],
        max_spans: int,
        connectives: Sequence[str],
        max_span_units: int | None = None,
    ) -> None:
        self.old_keys, self.new_keys, self.max_spans = utterance, rewrite, max_spans
        self._codes: dict[str, str] = {}
        self._old, self._new = self._encode(utterance), self._encode(rewrite)
        self._context = "\0".join(map(self._encode, lines))
        self._connectives = self._encode(map(unit_key, connectives))
        self._longest = max_span_units or len(rewrite)

    def gaps(self) -> list[Gap]:
        """The gaps of a longest common subsequence. Of the leftmost and the rightmost, the easier to express."""
        old, new = len(self._old), len(self._new)
        mirrored = [
            Gap(old - gap.stop, old - gap.first, new - gap.new_stop, new - gap.new_first)
            for gap in _lcs_gaps(self._old[::-1], self._new[::-1])
        ]
        return min(list(_lcs_gaps(self._old, self._new)), mirrored[::-1], key=self._cost)

    def split(self, gap: Gap) -> tuple[list[range], list[int]]:
        """Cut a gap's new units into pieces, longest first; also list the units that no piece can supply."""
        pieces, missing, first = [], [], gap.new_first
        while first < gap.new_stop:
            stop, limit = first, min(gap.new_stop, first + self._longest)
            while stop < limit and self._new[first : stop + 1] in self._context:
                stop += 1
            if stop == first and self._new[first] not in self._connectives:
                missing.append(first)
            else:
                pieces.append(range(first, max(stop, first + 1)))
            first = max(stop, first + 1)
        return pieces, missing

    def places(self, piece: range) -> Iterator[int]:
        """The context units at which the piece starts, nearest to the utterance first."""
        text = self._new[piece.start : piece.stop]
        found = self._context.rfind(text)
        while found >= 0:
            yield found - self._context.count("\0", 0, found)
            found = self._context.rfind(text, 0, found + len(text) - 1)

    def connective(self, piece: range) -> int | None:
        found = self._connectives.find(self._new[piece.start]) if len(piece) == 1 else -1
        return found if found >= 0 else None

    def closest(self) -> list[tuple[range, list[range]]]:
        """The deleted units and the inserted pieces of the nearest target that the tags can express."""
        gaps = self._join_islands(self.gaps())
        partial = any(self._cost([gap])[:2] != (0, 0) for gap in gaps)
        changes = []
        for gap in gaps:
            deleted = range(gap.first, gap.stop)
            pieces, missing = self.split(gap)
            if missing or len(pieces) > self.max_spans:
                pieces = self._salvage(pieces)
                if not pieces:
                    continue
                if any(is_content(self.new_keys[index]) for index in missing):
                    deleted = self._pronoun_in(deleted)
            elif partial and not self._has_content(pieces) and self._moves_elsewhere(deleted):
                continue
            changes.append((deleted, self._lean_right(pieces)))
        # What is left of a paraphrase is no rewrite unless it restores something.
        return changes if not partial or any(self._has_content(pieces) for _, pieces in changes) else []

    def _encode(self, keys: Iterable[str]) -> str:
        return "".join(self._codes.setdefault(key, chr(len(self._codes) + 1)) for key in keys)

    def _cost(self, gaps: Iterable[Gap]) -> tuple[int, int, int, int]:
        splits = [self.split(gap) for gap in gaps]
        return (
            sum(len(missing) for _, missing in splits),
            sum(max(0, len(pieces) - self.max_spans) for pieces, _ in splits),
            sum(len(pieces) for pieces, _ in splits),
            len(splits),
        )

    def _join_islands(self, gaps: list[Gap]) -> list[Gap]:
        """A chance match, like the 个 of 这个 and 一个人, cuts one replacement in two."""
        joined = gaps[:1]
        for gap in gaps[1:]:
            last = joined[-1]
            both = Gap(last.first, gap.stop, last.new_first, gap.new_stop)
            island = self.old_keys[last.stop : gap.first]
            replaces = both.stop - both.first > len(island)
            by_chance = len(island) <= _ISLAND and (not any(map(is_content, island)) or (replaces and len(island) == 1))
            if by_chance and self._cost([both])[:3] < self._cost([last, gap])[:3]:
                joined[-1] = both
            else:
                joined.append(gap)
        return joined

    def _lean_right(self, pieces: list[range]) -> list[range]:
        """An article goes with its noun: "for" + "the kit", not a "for the" from elsewhere + "kit"."""
        for index in range(len(pieces) - 1, 0, -1):
            left, right = pieces[index - 1 : index + 1]
            while (
                left.stop == right.start
                and len(left) > 1
                and len(right) < self._longest
                and not is_content(self.new_keys[left[-1]])
                and self._new[left[-1] : right.stop] in self._context
            ):
                left, right = left[:-1], range(left[-1], right.stop)
            pieces[index - 1 : index + 1] = left, right
        return pieces

    def _has_content(self, pieces: Iterable[range]) -> bool:
        return any(is_content(self.new_keys[index]) for piece in pieces for index in piece)

    def _salvage(self, pieces: list[range]) -> list[range]:
        """The longest pieces with content, and as far as there is room, the function words that lead up to them."""
        content = [piece for piece in pieces if self._has_content([piece])]
        kept = sorted(content, key=len, reverse=True)[: self.max_spans]
        for piece in reversed(pieces):
            leads = any(piece.stop == other.start for other in kept)
            possessive = self.new_keys[piece.start] == "'s" and any(piece.start == other.stop for other in kept)
            if piece not in content and (leads or possessive) and len(kept) < self.max_spans:
                kept.append(piece)
        return sorted(kept, key=lambda piece: piece.start)

    def _pronoun_in(self, deleted: range) -> range:
        """Where the rewrite also rewords, we keep the old words and replace only a pronoun among them."""
        index = next((index for index in deleted if self.old_keys[index] in PRONOUNS), None)
        return range(deleted.start, deleted.start) if index is None else range(index, index + 1)

    def _moves_elsewhere(self, deleted: range) -> bool:
        return any(key in self.new_keys or is_content(key) for key in self.old_keys[deleted.start : deleted.stop])


def _lcs_gaps(old: str, new: str) -> Iterator[Gap]:
    first = new_first = 0
    for block in LCSseq.editops(old, new).as_matching_blocks():
        if block.a > first or block.b > new_first:
            yield Gap(first, block.a, new_first, block.b)
        first, new_first = block.a + block.size, block.b + block.size
