"""Edits as HTML. Every text is escaped here, and none goes through Markdown."""

from collections.abc import Iterable, Iterator, Sequence
from html import escape
from itertools import groupby
from typing import NamedTuple

from ...core.dialogue_rast import ASSISTANT, IGNORE, USER, Dialogue, Message
from ...core.edits_rast import Edit, Piece, RewriteResult

_COLOURS = 5
# A longer turn shows this many characters until it is opened, and more turns than this are folded.
_EXCERPT, _TURNS = 120, 5
_LONGEST_WORD = 15
_SPEAKERS = {USER: "User", ASSISTANT: "Assistant", IGNORE: "System"}
_REASONS = {
    "no_context": "it needs an utterance, and an earlier turn to take words from",
    "language": "the conversation is neither English nor Chinese",
    "too_long": "the utterance is longer than the model's window",
}


class Region(NamedTuple):
    turn: int
    start: int
    end: int


def edited(dialogue: Dialogue, edits: Sequence[Edit], messages: Sequence[Message] = ()) -> str:
    """The context with its sources coloured, then the utterance with deletions and insertions.

    Given the `messages` that the dialogue was read from, it names the speakers and the turns that were not used.
    """
    last, roles = len(dialogue.context), [role for role, _ in messages]
    regions = _regions(piece for edit in edits for piece in edit.pieces if piece.turn != last)
    parts, done = [], 0
    for edit in edits:
        parts += [escape(dialogue.utterance[done : edit.start]), *_edit(edit, dialogue, regions)]
        done = edit.end
    parts.append(escape(dialogue.utterance[done:]))
    later = [
        f"<li>{speaker(turn, roles)}{_folded(text, [])}</li>"
        for turn, (_, text) in enumerate(messages)
        if turn > last and text.strip()
    ]
    return (
        f'<ol class="context">{"".join(_context(dialogue.context, regions, roles))}</ol>'
        f'{speaker(last, roles) * bool(roles)}<p class="utterance">{"".join(parts)}</p>'
        + (_group(later, "after the last user turn, not used", "later") if later else "")
    )


def speaker(turn: int, roles: Sequence[str | None]) -> str:
    role = roles[turn] if turn < len(roles) else None
    return f'<div class="speaker {role or ""}">{_SPEAKERS[role] if role else f"Turn {turn + 1}"}</div>'


def verdict(result: RewriteResult) -> str:
    """As plain text."""
    if result.reason:
        return f"The model did not run: {_REASONS[result.reason]}"
    outcome = "Changed" if result.changed else "Unchanged"
    return f"{outcome} · confidence {result.confidence:.2f} · score {result.score:.2f}"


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


def _context(context: Sequence[str], regions: Sequence[Region], roles: Sequence[str | None]) -> Iterator[str]:
    """However long the history, every source is in view: the turns between them are folded."""
    items = {}
    for turn, text in enumerate(context):
        marks = [(number, region) for number, region in enumerate(regions) if region.turn == turn]
        if text.strip():
            items[turn] = f"<li>{speaker(turn, roles) if roles else ''}{_folded(text, marks)}</li>"
        elif IGNORE in roles[turn : turn + 1]:
            items[turn] = f'<li>{speaker(turn, roles)}<span class="note">not used</span></li>'
    kept = {*(region.turn for region in regions), *list(items)[-1:]}
    for is_kept, turns in groupby(items, lambda turn: turn in kept or len(items) <= _TURNS):
        run = [items[turn] for turn in turns]
        yield "".join(run) if is_kept or len(run) == 1 else f'<li class="more">{_group(run, "more", "")}</li>'


def _group(items: Sequence[str], what: str, style: str) -> str:
    count = f"{len(items)} turn{'s' * (len(items) > 1)} {what}"
    return f'<details class="{style}"><summary>{count}</summary><ol class="context">{"".join(items)}</ol></details>'


def _folded(text: str, marks: Sequence[tuple[int, Region]]) -> str:
    """A long turn shows what is around its sources, or else its start, and opens on a click."""
    whole = _marked(text, 0, len(text), marks)
    if len(text) <= _EXCERPT and text.count("\n") < 3:
        return whole
    margin = _EXCERPT // (2 * len(marks) + 1)
    spans: list[tuple[int, int]] = []
    for start, end in [(max(r.start - margin, 0), r.end + margin) for _, r in marks] or [(0, _EXCERPT)]:
        start, end = _between_words(text, start, -1), _between_words(text, end, 1)
        spans.append((spans.pop()[0] if spans and start <= spans[-1][1] else start, end))
    excerpt = "".join("…" * bool(start) + _marked(text, start, end, marks) for start, end in spans)
    excerpt += "…" * (spans[-1][1] < len(text))
    return f'<details class="turn"><summary><span>{excerpt}</span></summary>{whole}</details>'


def _between_words(text: str, place: int, step: int) -> int:
    """The nearest space in one direction, if one is near. Chinese has none, and is cut where it is."""
    places = range(place, place + _LONGEST_WORD * step, step)
    return next((at for at in places if not 0 < at < len(text) or text[at].isspace()), place)


def _marked(text: str, start: int, end: int, marks: Sequence[tuple[int, Region]]) -> str:
    parts, done = [], start
    for number, region in marks:
        if start <= region.start < end:
            parts.append(escape(text[done : region.start]))
            parts.append(f'<mark class="c{number % _COLOURS}">{escape(text[region.start : region.end])}</mark>')
            done = region.end
    return "".join(parts) + escape(text[done:end])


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
