"""A rewrite that is being built, one click at a time."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple

from ...core.edits_rast import Edit, Piece, apply_edits
from ...core.rendering_rast import Change, render_changes
from ...core.units_rast import Unit, iter_units

# In the order of the DIR paper's Table 1. A category's place here is its number in DIR's format.
CATEGORIES = (
    "Semantically Complete",
    "Bridging Anaphora",
    "Definite Noun Phrases",
    "One Anaphora",
    "Demonstrative Pronoun",
    "Possessive Determiner",
    "Continuation",
    "Substitution-Explicit",
    "Substitution-Implicit",
    "Substitution-Schema",
    "Substitution-Operator",
)

Word = tuple[int, int] | str  # a turn and one of its units, or a keyword


class Action(NamedTuple):
    """`words` replace the units `first` to `stop` (half-open) of the utterance, or go before `first`."""

    first: int
    stop: int
    words: tuple[Word, ...] = ()


def as_actions(lists: Iterable[Sequence[Any]]) -> tuple[Action, ...]:
    """Actions that have been through JSON."""
    return tuple(
        Action(first, stop, tuple(word if isinstance(word, str) else (word[0], word[1]) for word in words))
        for first, stop, words in lists
    )


@lru_cache(maxsize=1024)
def units_of(text: str) -> tuple[Unit, ...]:
    return tuple(iter_units(text))


@dataclass(frozen=True)
class Draft:
    """The last of `turns` is the utterance. Clicked words go to the last of `actions`."""

    turns: tuple[str, ...]
    actions: tuple[Action, ...] = ()

    @classmethod
    def from_edits(cls, turns: Sequence[str], edits: Iterable[Edit]) -> "Draft":
        units, actions = units_of(turns[-1]), []
        for edit in edits:
            # A piece of the utterance itself is a word that only changes its case.
            pieces = [piece for piece in edit.pieces if piece.turn != len(turns) - 1]
            first = sum(unit.start < edit.start for unit in units)
            stop = max(first, sum(unit.end <= edit.end for unit in units) - len(edit.pieces) + len(pieces))
            actions.append(Action(first, stop, tuple(word for piece in pieces for word in _words(turns, piece))))
        return cls(tuple(turns), tuple(actions))

    @property
    def units(self) -> tuple[Unit, ...]:
        return units_of(self.turns[-1])

    @property
    def text(self) -> str:
        changes = [Change(first, stop, self._pieces(words)) for first, stop, words in self.merged()]
        return apply_edits(self.turns[-1], render_changes(self.turns[-1], len(self.turns) - 1, self.units, changes))

    def merged(self) -> list[Action]:
        """The actions that have an effect, in order, with those that touch made one."""
        merged: list[Action] = []
        for action in sorted((a for a in self.actions if a.words or a.stop > a.first), key=lambda a: a[:2]):
            if merged and merged[-1].stop == action.first:
                merged[-1] = Action(merged[-1].first, action.stop, merged[-1].words + action.words)
            else:
                merged.append(action)
        return merged

    def word_text(self, word: Word) -> str:
        return word if isinstance(word, str) else units_of(self.turns[word[0]])[word[1]].text

    def strike(self, index: int) -> "Draft":
        """Start or extend a replacement. A struck word reopens its action, or drops it if that is the open one."""
        if held := next((action for action in self.actions if action.first <= index < action.stop), None):
            return replace(self, actions=self.actions[:-1]) if held == self.actions[-1] else self._open(held)
        for first, stop, words in self.actions[-1:]:
            if stop > first and index in (first - 1, stop):
                wider = Action(min(first, index), max(stop, index + 1), words)
                if not any(wider.first < action.first == action.stop < wider.stop for action in self.actions):
                    return replace(self, actions=(*self.actions[:-1], wider))
        return self._open(Action(index, index + 1))

    def point(self, index: int) -> "Draft":
        """Start an insertion before a unit, or reopen the action that is there."""
        there = (a for a in self.actions if a.first < index < a.stop or a.first == index == a.stop)
        return self._open(next(there, Action(index, index)))

    def add(self, word: Word, *, run: bool = False) -> "Draft":
        """With `run`, also add the units since the last clicked one. With no action open, words go at the end."""
        end = len(self.units) - (len(self.units) > 1 and not self.units[-1].text[0].isalnum())
        *others, action = self.actions or [Action(end, end)]
        last, words = action.words[-1] if action.words else "", [word]
        if run and not isinstance(word, str) and not isinstance(last, str) and last[0] == word[0] and last < word:
            words = [(word[0], index) for index in range(last[1] + 1, word[1] + 1)]
        return replace(self, actions=(*others, action._replace(words=(*action.words, *words))))

    def _open(self, action: Action) -> "Draft":
        others = (a for a in self.actions if a != action and (a.words or a.stop > a.first))
        return replace(self, actions=(*others, action))

    def _pieces(self, words: Iterable[Word]) -> tuple[Piece, ...]:
        """Neighbours in a turn make one piece, which keeps the spacing that they have there."""
        pieces: list[Piece] = []
        follower = None
        for word in words:
            if isinstance(word, str):
                pieces.append(Piece(word))
                follower = None
                continue
            turn, unit = word[0], units_of(self.turns[word[0]])[word[1]]
            joins = word == follower and "\n" not in self.turns[turn][pieces[-1].end : unit.start]
            start = pieces.pop().start if joins else unit.start
            pieces.append(Piece(self.turns[turn][start : unit.end], turn, start, unit.end))
            follower = turn, word[1] + 1
        return tuple(pieces)


def _words(turns: Sequence[str], piece: Piece) -> list[Word]:
    if piece.turn is None:
        return [piece.text]
    units = enumerate(units_of(turns[piece.turn]))
    return [(piece.turn, index) for index, unit in units if (piece.start or 0) <= unit.start < (piece.end or 0)]
