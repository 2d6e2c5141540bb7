"""Units: the stretches of text that are never cut, and the word classes that decoding protects."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import regex

WORD_CHARACTER = r"[[\p{L}\p{N}]--\p{Han}]"
_RUN = rf"(?:(?={WORD_CHARACTER})\X)+"
_POSSESSIVE = rf"['’][sS](?![{WORD_CHARACTER}\p{{M}}])"
_JOINER = rf"(?:[-_./@&]|(?<=\d)[,:](?=\d)|(?!{_POSSESSIVE})['’])"
_UNIT = regex.compile(
    rf"{_RUN}(?:{_JOINER}{_RUN})*(?:\+\+(?!\X(?<!\W)))?|(?<=\S)(?={_POSSESSIVE}).\X|\X", flags=regex.V1
)
LINE_BREAKS = r"\n\r\x0b\x0c\x85\u2028\u2029"
_ENDS_LINE = regex.compile(rf"\S|[{LINE_BREAKS}]")
_INNER_DOT = regex.compile(r"\.\w|(?<=(?<![\w'’])(?:\p{Lu}\p{Ll}{0,2}|vs|\p{L}\.\p{L}))\.")
_HAN = regex.compile(r"\p{Han}")

PRONOUNS = frozenset(
    """他 她 它 这 那 此 其 该 ta he him his she her hers it its they them their theirs
    this that these those there here one ones""".split()
)
NEGATIONS = frozenset("不 没 别 无 非 未 勿 莫 否 no not never none nor neither without cannot nothing".split())


class Unit(NamedTuple):
    text: str
    start: int
    end: int

    @property
    def key(self) -> str:
        return unit_key(self.text)


def unit_key(text: str) -> str:
    """What two units must share to count as the same word."""
    return text.lower().replace("’", "'")


def has_han(text: str) -> bool:
    return _HAN.search(text) is not None


def is_negation(key: str) -> bool:
    return key in NEGATIONS or key.endswith("n't")


def has_text(turn: str) -> bool:
    return bool(turn) and not turn.isspace()


def iter_units(text: str, start: int = 0, end: int | None = None) -> Iterator[Unit]:
    """Yield each Han character, word (`3.5`, `O'Neil`, `XR-200/b`), `'s` and other grapheme but spaces."""
    for match in _UNIT.finditer(text, start, end):
        if not match[0].isspace():
            yield Unit(match[0], *match.span())


def is_stop(turn: str, unit: Unit, stops: str) -> bool:
    """The dots of `.env`, `Dr. Lee` and `U.S. law` end no sentence."""
    return unit.text in stops and not _INNER_DOT.match(turn, unit.start)


def source_lines(turn: str, units: Iterable[Unit]) -> list[list[Unit]]:
    """Group a turn's units at line breaks and at text that is not among them. No span crosses either."""
    lines: list[list[Unit]] = []
    for unit in units:
        if not lines or _ENDS_LINE.search(turn, lines[-1][-1].end, unit.start):
            lines.append([])
        lines[-1].append(unit)
    return lines
