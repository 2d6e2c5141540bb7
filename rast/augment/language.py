"""What a language module gives to augmentation."""

from collections.abc import Iterator, Sequence
from random import Random
from typing import Protocol

from ..dataset_scripts.base import Row
from . import chinese


class Language(Protocol):
    def short_reply(self, random: Random) -> str: ...
    def offer(self, random: Random) -> str: ...
    def long_answer(self, opening: str, more: Sequence[str], random: Random) -> str: ...
    def looks_complete(self, turn: str) -> bool: ...
    def restyle(self, row: Row, random: Random) -> Row: ...
    def shortened(self, context: Sequence[str], turn: str, random: Random) -> Iterator[str]: ...


def language_of(row: Row) -> Language:
    return chinese
