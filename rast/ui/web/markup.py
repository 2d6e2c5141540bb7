"""Edits as HTML. Every text is escaped here, and none goes through Markdown."""

from collections.abc import Iterable, Iterator, Sequence
from html import escape
from typing import NamedTuple

from ...core.dialogue_rast import Dialogue
from ...core.edits_rast import Edit, Piece

_COLOURS = 5


class Region(NamedTuple):
    turn: int
    start: int
    end: int


def edited(dialogue: Dialogue, edits: Sequence[Edit]) -> str:
    """The context with its sources coloured, then the utterance with deletions and insertions."""
    regions = _regions(piece for edit in edits for piece in edit.pieces if piece.turn != len(dialogue.context))
    turns = (f"<li>{''.join(_turn(text, i, regions))}</li>" for i, text in enumerate(dialogue.context) if text.strip())
    parts, done = [], 0
    for edit in edits:
        parts += [escape(dialogue.utterance[done : edit.start]), *_edit(edit, dialogue, regions)]
        done = edit.end
    parts.append(escape(dialogue.utterance[done:]))
    return f'<ol class="context">{"".join(turns)}</ol><p class="utterance">{"".join(parts)}</p>'


def note(text: str) -> str:
    return f'<p class="note">{escape(text)}</p>'


def refusal(error: Exception | str) -> str:
    return f'<p class="refusal" role="alert">{escape(str(error))}</p>'


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    head = "".join(f"<th>{escape(name)}</th>" for name in header)
    body = "".join(f"<tr>{''.join(f'<td>{escape(str(cell))}</td>' for cell in row)}</tr>" for row in rows)
    return f'<div class="rows"><table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>'


def _regions(pieces: Iterable[Piece]) -> list[Region]:
    """Sources that overlap share one colour."""
    regions: list[Region] = []
    for new in sorted(Region(p.turn, p.start or 0, p.end or 0) for p in pieces if p.turn is not None):
        if regions and regions[-1].turn == new.turn and new.start < regions[-1].end:
            regions[-1] = regions[-1]._replace(end=max(regions[-1].end, new.end))
        else:
            regions.append(new)
    return regions


def _turn(text: str, turn: int, regions: Sequence[Region]) -> Iterator[str]:
    done = 0
    for number, region in enumerate(regions):
        if region.turn == turn:
            yield escape(text[done : region.start])
            yield f'<mark class="c{number % _COLOURS}">{escape(text[region.start : region.end])}</mark>'
            done = region.end
    yield escape(text[done:])


def _edit(edit: Edit, dialogue: Dialogue, regions: Sequence[Region]) -> Iterator[str]:
    # A piece of the utterance itself is a word that only changes its case, so it is not struck out.
    gone = dialogue.utterance[edit.start : edit.end]
    for piece in reversed([piece for piece in edit.pieces if piece.turn == len(dialogue.context)]):
        gone = gone[: (piece.start or 0) - edit.start] + gone[(piece.end or 0) - edit.start :]
    if gone.strip():
        yield f"<del>{escape(gone)}</del>"
    # Joining changes spaces and case, but a piece keeps its number of other characters.
    places = [index for index, character in enumerate(edit.text) if not character.isspace()]
    done = 0
    for piece in edit.pieces:
        count = len("".join(piece.text.split()))
        if not (own := places[:count]):
            continue
        places, text = places[count:], escape(edit.text[own[0] : own[-1] + 1])
        yield escape(edit.text[done : own[0]])
        done = own[-1] + 1
        if piece.turn is None:
            yield f'<ins class="connective" title="connective">{text}</ins>'
        elif piece.turn == len(dialogue.context):
            yield text
        else:
            number = max(i for i, region in enumerate(regions) if region[:2] <= (piece.turn, piece.start))
            yield f'<ins class="c{number % _COLOURS}">{text}</ins>'
    yield escape(edit.text[done:])
