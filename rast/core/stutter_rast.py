"""Pieces are chosen one by one, so the next can say again what the last has just said."""

from collections.abc import Sequence

from .edits_rast import Piece
from .units_rast import has_han, iter_units

_ARTICLES = frozenset("a an the".split())
_DETERMINERS = _ARTICLES | frozenset("my our your his its their this that these those".split())


def without_stutter(pieces: Sequence[Piece], next_word: str) -> tuple[Piece, ...]:
    """`next_word` is the key of the utterance's unit that follows the pieces."""
    kept: list[Piece] = []
    for piece in pieces:
        units = list(iter_units(piece.text))
        keys, spans_end = [unit.key for unit in units], _spans_end(kept)
        said = _keys(kept)
        overlap = max(count for count in range(len(keys) + 1) if not count or said[-count:] == keys[:count])
        if overlap == 1 and has_han(keys[0]):
            overlap = 0  # one character is no word
        if piece.start is not None and _keys(kept[:spans_end])[-len(keys) :] == keys:
            # "X", "and", "X" loses its connective too.
            del kept[spans_end:]
        elif overlap < len(keys):
            cut = units[overlap].start
            kept.append(
                piece if piece.start is None else Piece(piece.text[cut:], piece.turn, piece.start + cut, piece.end)
            )
    if kept and kept[-1].text.lower() in _ARTICLES and kept[-1].turn is None and next_word in _DETERMINERS:
        kept.pop()
    return tuple(kept)


def _keys(pieces: Sequence[Piece]) -> list[str]:
    return [unit.key for piece in pieces for unit in iter_units(piece.text)]


def _spans_end(pieces: Sequence[Piece]) -> int:
    return max((index for index, piece in enumerate(pieces, 1) if piece.turn is not None), default=0)
