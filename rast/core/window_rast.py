"""The part of a dialogue that the model sees."""

from dataclasses import dataclass, field
from typing import NamedTuple

from .dialogue_rast import Dialogue
from .units_rast import Unit


class Setting(NamedTuple):
    """Where a word stands. A `chat` window leaves out the Markdown and the text that would show this."""

    item: int = 0  # the number of its list item
    in_last_item: bool = False
    in_named_item: bool = False  # the utterance may name the item by its place
    shared_terms: int = 0  # between its passage and the utterance
    stressed: bool = False  # bold, italic or code
    after_gap: bool = False  # text before it was left out


class Word(NamedTuple):
    """A unit with its token ids."""

    unit: Unit
    ids: tuple[int, ...]
    spaced: bool
    setting: Setting = Setting()


class Turn(NamedTuple):
    """What the window holds of `context[number]`. The newest turn is at `distance` 1."""

    number: int
    distance: int
    words: list[Word]


class Source(NamedTuple):
    """A context unit in the window, with its first and last token. A span stays within one `line`."""

    unit: Unit
    turn: int
    line: int
    first: int
    last: int


@dataclass
class Window:
    """It has no sources if there is nothing to run."""

    dialogue: Dialogue
    truncated: bool = False
    units: list[Unit] = field(default_factory=list)
    sources: list[Source] = field(default_factory=list)
    slots: list[int] = field(default_factory=list)  # the first token of each unit, then the closing token
    input_ids: list[int] = field(default_factory=list)
    hint_ids: list[tuple[int, ...]] = field(default_factory=list)
