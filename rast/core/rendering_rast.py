"""From per-unit tags to character edits that read right."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import regex

from .edits_rast import Edit, Piece
from .stutter_rast import without_stutter
from .units_rast import PRONOUNS, WORD_CHARACTER, Unit, is_negation, iter_units, unit_key

_ENDS_WORD = regex.compile(rf"""(?:[{WORD_CHARACTER}\p{{M}},.;:!?%)\]}}”’&+#]|[^\s(\[]["'*`])\Z""", flags=regex.V1)
_STARTS_WORD = regex.compile(
    rf"""[{WORD_CHARACTER}(\[{{“‘$€£&#@]|["'*`]+{WORD_CHARACTER}|--?\p{{Latin}}""", flags=regex.V1
)
_CLINGS_LEFT = regex.compile(r"['’][sS]\b|[,;:!?)\]]|\.(?!\w)")
_SENTENCE_END = regex.compile(r"(?:^|(?<!\b\p{Lu}\p{Ll}{0,2})[.!?]\s)\s*$")
_PLAIN_WORD = regex.compile(r"\p{Ll}+(?:['’-]\p{Ll}+)*(?![-/.@_]?[\p{Latin}\d])")
# Words that have a capital only because they open a sentence.
_OPENERS = frozenset(
    """a an the my our your his her their its this that these those what which who whom whose when where why how
    is are was were do does did can could would should has have had any some all and but or in on at of for from
    with about after before besides other aside show list find give tell please there it he she they we you""".split()
)
# Code between backticks, an unclosed fence, and URLs without the punctuation that follows them.
_VERBATIM = regex.compile(
    r"""(?<!`)(`++).+?(?<!`)\1(?!`)|```.*
    |(?:(?<![a-z])[a-z]{2,10}://|(?<![a-z])www\.)[^\s<>`，。？！；、]*[^\s<>`，。？！；、.,;:!?'")\]]""",
    regex.DOTALL | regex.IGNORECASE | regex.VERBOSE,
)
_DETERMINERS = frozenset("his her its their this that these those".split())
_CONJUNCTIONS = ("And", "Or", "But")
_NAME_FOLLOWS = regex.compile(r"\S+\s+\p{Lu}")


class Change(NamedTuple):
    """Units `first` to `stop` (half-open, maybe none) of the utterance give way to `pieces`."""

    first: int
    stop: int
    pieces: tuple[Piece, ...]


def render(
    utterance: str,
    turn: int,
    units: Sequence[Unit],
    deleted: Sequence[bool],
    inserted: Sequence[Sequence[Piece]],
    allow_repeats: bool = True,
) -> tuple[Edit, ...]:
    """`deleted` and `inserted` have an item for each unit and one for the end; `turn` is the utterance's index."""
    verbatim = [found.span() for found in _VERBATIM.finditer(utterance)]
    changes = _keeping_meaning(units, list(_changes(deleted, inserted)))
    if not allow_repeats:
        keys = [*(unit.key for unit in units), ""]
        changes = (old._replace(pieces=without_stutter(old.pieces, keys[old.stop])) for old in _said_once(changes))
    edits = render_changes(utterance, turn, units, changes)
    edits = tuple(filter(None, (_clear_of(verbatim, edit, utterance) for edit in edits)))
    return edits if allow_repeats or any(_resolves(edit, utterance, turn) for edit in edits) else ()


def _resolves(edit: Edit, utterance: str, turn: int) -> bool:
    """An edit that only inserts function words resolves nothing."""
    only_inserts = utterance[edit.start : edit.end].lower() in edit.text.lower()
    return not only_inserts or bool(_content_words(piece for piece in edit.pieces if piece.turn != turn))


def _clear_of(verbatim: Sequence[tuple[int, int]], edit: Edit, utterance: str) -> Edit | None:
    """None if the edit reaches into code or a URL. One that touches them is set off by a space."""
    if any(edit.start < end and start < edit.end for start, end in verbatim):
        return None
    text = edit.text
    if any(end == edit.start for _, end in verbatim) and (text + utterance[edit.end :])[:1].strip():
        text = " " + text
    if any(start == edit.end for start, _ in verbatim) and (utterance[: edit.start] + text)[-1:].strip():
        text += " "
    return None if text == utterance[edit.start : edit.end] else replace(edit, text=text)


def render_changes(utterance: str, turn: int, units: Sequence[Unit], changes: Iterable[Change]) -> tuple[Edit, ...]:
    """The changes are sorted, with a kept unit between any two."""
    edits = []
    for change in changes:
        if change.pieces or change.stop > change.first:
            edit = _edit(utterance, turn, units, change)
            if edit.text != utterance[edit.start : edit.end]:
                edits.append(edit)
    return tuple(edits)


def _changes(deleted: Sequence[bool], inserted: Sequence[Sequence[Piece]]) -> Iterator[Change]:
    first = 0
    pieces: list[Piece] = []
    for index, (is_deleted, new) in enumerate(zip(deleted, inserted, strict=True)):
        for piece in new:
            if not pieces or pieces[-1].text != piece.text:
                pieces.append(piece)
        if not is_deleted:
            yield Change(first, index, tuple(pieces))
            first, pieces = index + 1, []


def _said_once(changes: Iterable[Change]) -> list[Change]:
    """Each position is tagged alone, so a phrase that fits in two places can land in both.

    An insertion is left out if a replacement, or a longer or later insertion, brings in all of its words.
    """
    words = {change: _content_words(change.pieces) for change in changes}
    kept, said = [], set[str]()
    for change in sorted(words, key=lambda c: (c.stop == c.first, -len(words[c]), -c.first)):
        if change.stop > change.first or not words[change] or words[change] - said:
            kept.append(change)
        said |= words[change]
    return sorted(kept, key=lambda change: change.first)


def _content_words(pieces: Iterable[Piece]) -> set[str]:
    keys = {unit.key for piece in pieces if piece.turn is not None for unit in iter_units(piece.text)}
    return {key for key in keys if key[0].isalnum()} - _OPENERS


def _keeping_meaning(units: Sequence[Unit], changes: Sequence[Change]) -> Iterator[Change]:
    """A pronoun, a negation or the whole utterance stays unless a span takes its place."""
    spans_at = [change.first for change in changes if any(piece.turn is not None for piece in change.pieces)]
    for change in changes:
        gone = [unit.key for unit in units[change.first : change.stop]]
        if len(gone) == 1 and gone[0] in _DETERMINERS and [piece.text for piece in change.pieces] == ["the"]:
            # In "their names" to "the names of the pilots", the span stands after the noun.
            if spans_at and change.first <= spans_at[-1]:
                yield change
        elif change.first not in spans_at and (
            len(gone) == len(units) or any(key in PRONOUNS or is_negation(key) for key in gone)
        ):
            yield change._replace(stop=change.first)
        else:
            yield change


def _space(left: str, right: str) -> str:
    needed = _ENDS_WORD.search(left[-2:]) and _STARTS_WORD.match(right) and not _CLINGS_LEFT.match(right)
    return " " if needed else ""


def _edit(utterance: str, turn: int, units: Sequence[Unit], change: Change) -> Edit:
    first, stop, pieces = change
    kept_before = units[first - 1].end if first else units[0].start
    kept_after = units[stop].start if stop < len(units) else units[-1].end
    start, end = (units[first].start, units[stop - 1].end) if stop > first else (kept_after, kept_after)
    if pieces and _CLINGS_LEFT.match(pieces[0].text):
        start, end = kept_before, (end if stop > first else kept_before)
    elif not pieces:
        # A deletion takes the space on one side with it.
        keeps_left_space = not first or (start > kept_before and end < kept_after)
        if keeps_left_space:
            end = kept_after
        elif stop == len(units) or _CLINGS_LEFT.match(utterance, kept_after):
            start = kept_before

    left = utterance[:start]
    opens_sentence = bool(_SENTENCE_END.search(left))
    # Someone who types no capitals gets none from us.
    capital = opens_sentence and first < len(units) and units[first].text[0].isupper()
    text = ""
    for piece in pieces:
        words = piece.text if opens_sentence and not text else _lower_opener(piece.text, joins=bool(text))
        text += _space(left + text, words) + words

    if capital and stop < len(units) and (not pieces or stop == first):
        # The utterance's own next word gains or loses the head of the sentence.
        word = units[stop]
        recased = _lower_opener(word.text) if pieces else _capitalise(word.text)
        if recased != word.text and end == word.start:
            text += _space(left + text, recased) + recased
            pieces, end = (*pieces, Piece(word.text, turn, word.start, word.end)), word.end
    if capital:
        text = _capitalise(text)
    return Edit(start, end, text + _space(left + text, utterance[end:]), pieces)


def _capitalise(text: str) -> str:
    """Only a plain lower-case word changes, so `iPhone` and `x86` stay as typed."""
    if _PLAIN_WORD.match(text) and len(text[0].upper()) == 1:
        return text[0].upper() + text[1:]
    return text


def _lower_opener(text: str, joins: bool = False) -> str:
    """`The heat pump` loses its capital inside a sentence; `The Beatles` and `Show Boat` keep theirs.

    A conjunction that `joins` two pieces opens no name.
    """
    word, _, rest = text.partition(" ")
    is_name = (word == "A" and not rest) or (_NAME_FOLLOWS.match(text) and not (joins and word in _CONJUNCTIONS))
    if unit_key(word) in _OPENERS and word.istitle() and not is_name:
        return text[0].lower() + text[1:]
    return text
