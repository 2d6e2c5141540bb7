"""The `chat` window: the parts of a long history that the utterance is likely to refer to."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

from .markdown_rast import MARK, STRESSED, Passage, outline
from .terms_rast import LAST, named_items, terms
from .units_rast import Unit, has_text, iter_units
from .window_rast import Setting, Turn, Word

# No more is read, so that the cost stays flat: the turns, and the characters at each end of a near and a far turn.
_TURNS, _NEAR, _FAR = 24, (20_000, 2_000), (2_500, 500)
_RELATED_PASSAGES = 3
_WHOLE = 1 << 16


@dataclass
class _Excerpt:
    """A passage, and the leading words of it that are in the window so far."""

    turn: int
    passage: Passage
    styles: bytearray
    shared: set[str]
    is_last_item: bool
    is_named: bool
    words: list[Word] = field(default_factory=list)
    size: int = 0
    is_whole: bool = False

    def units(self, text: str) -> Iterator[Unit]:
        """Those that are not in the window yet."""
        start = self.words[-1].unit.end if self.words else self.passage.start
        return (unit for unit in iter_units(text, start, self.passage.end) if self.styles[unit.start] != MARK)


def choose_excerpts(
    context: Sequence[str], utterance: str, room: int, word_of: Callable[[str, Unit], Word]
) -> tuple[list[Turn], bool]:
    """Fill `room` tokens, one of them for each turn's separator. Also says whether any text was left out."""
    spoken = (index for index in range(len(context) - 1, -1, -1) if has_text(context[index]))
    recent = list(islice(spoken, _TURNS))
    opening = next(index for index, turn in enumerate(context) if has_text(turn))
    distances = {index: distance for distance, index in enumerate(recent, 1)}
    distances.setdefault(opening, _TURNS + 2)
    truncated = next(spoken, opening) != opening

    wanted, named = terms(utterance), named_items(utterance)
    excerpts: dict[int, list[_Excerpt]] = {}
    for index, distance in distances.items():
        passages, styles, is_whole = outline(context[index], *(_NEAR if distance <= 3 else _FAR))
        truncated |= not is_whole
        last = max((passage.item for passage in passages), default=0)
        excerpts[index] = []
        for passage in passages:
            shared = wanted & terms(context[index][passage.start : passage.end])
            is_last = 0 < passage.item == last
            is_named = passage.item in named or (is_last and LAST in named)
            excerpts[index].append(_Excerpt(index, passage, styles, shared, is_last, is_named))

    claims = [*_related(excerpts, distances)]
    for index, distance in distances.items():
        claims += _claims(excerpts[index], context[index], distance, index == opening, room)
    _grant([claim[1:] for claim in sorted(claims, key=lambda claim: claim[0])], context, room, word_of)

    turns = [Turn(index, distances[index], _words(excerpts[index])) for index in sorted(excerpts)]
    truncated |= not all(excerpt.is_whole for turn in excerpts.values() for excerpt in turn)
    return [turn for turn in turns if turn.words], truncated


Claim = tuple[float, _Excerpt, int]  # its place in the queue, and how many of the passage's tokens it asks for


def _claims(excerpts: list[_Excerpt], text: str, distance: int, is_opening: bool, room: int) -> Iterator[Claim]:
    """Speakers take turns, so an even distance is the user, who is brief and names the topic."""
    is_user, lead = is_opening or distance % 2 == 0, min(28, room // 4)
    for number, excerpt in enumerate(excerpts):
        passage = excerpt.passage
        if number == 0:
            later = 2 + distance / 16 if is_user else 3.5 + distance / 8
            yield (0 if distance <= 2 else 1 if is_opening else later), excerpt, lead
        if passage.is_head:
            yield (1.2 if distance == 1 else 2.5 + distance / 4), excerpt, 8
            if excerpt.is_named:
                yield (1.1 if distance == 1 else 2 + distance / 4), excerpt, 24
        if distance == 1:
            if number >= len(excerpts) - 2 and text[passage.start : passage.end].rstrip("* ").endswith(("?", "？")):
                yield 1.1, excerpt, _WHOLE
            yield 3, excerpt, 12
        yield (3.6 if distance == 1 else 1.5 + distance / 2 if is_user else 5 + distance / 4), excerpt, _WHOLE


def _related(excerpts: dict[int, list[_Excerpt]], distances: dict[int, int]) -> Iterator[Claim]:
    """The passages that share the most with the utterance. A word that is all over the history says little."""
    sharing = [excerpt for turn in excerpts.values() for excerpt in turn if excerpt.shared]
    counts = Counter(term for excerpt in sharing for term in excerpt.shared)
    sharing.sort(key=lambda e: -sum(1 / counts[term] for term in sorted(e.shared)) / (4 + distances[e.turn]))
    for place, excerpt in enumerate(sharing[:_RELATED_PASSAGES]):
        yield 1.3 + 0.7 * place, excerpt, _WHOLE


def _grant(
    claims: list[tuple[_Excerpt, int]], context: Sequence[str], room: int, word_of: Callable[[str, Unit], Word]
) -> None:
    begun: set[int] = set()
    for excerpt, size in claims:
        if excerpt.is_whole or excerpt.size >= size:
            continue
        text = context[excerpt.turn]
        for unit in excerpt.units(text):
            if excerpt.size >= size:
                break
            word = word_of(text, unit)
            room -= len(word.ids) + (excerpt.turn not in begun)
            if room < 0:
                return
            begun.add(excerpt.turn)
            excerpt.words.append(word)
            excerpt.size += len(word.ids)
        else:
            excerpt.is_whole = True


def _words(excerpts: list[_Excerpt]) -> list[Word]:
    words, after_gap = [], False
    for excerpt in excerpts:
        about = excerpt.passage.item, excerpt.is_last_item, excerpt.is_named, len(excerpt.shared)
        for unit, ids, spaced, _ in excerpt.words:
            words.append(Word(unit, ids, spaced, Setting(*about, excerpt.styles[unit.start] == STRESSED, after_gap)))
            after_gap = False
        after_gap |= not excerpt.is_whole
    return words
