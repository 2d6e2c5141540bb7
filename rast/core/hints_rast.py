"""Hints: facts about a token that are added to its embedding, so that the encoder need not work them out."""

from collections import Counter
from collections.abc import Sequence
from itertools import accumulate, product

from .settings_rast import Settings
from .terms_rast import stem
from .window_rast import Turn, Word

_NO_YES = (False, True)
# Each hint's values, in the order of their rows in the one embedding table. Stored weights depend on this order.
_BASIC: dict[str, Sequence[object]] = {
    "distance": range(8),
    "on the other side, in several turns": list(product(_NO_YES, _NO_YES)),
    "capital, spaced": list(product(_NO_YES, _NO_YES)),
}
_CHAT = _BASIC | {
    "item": range(7),
    "place": ("other", "last", "named"),
    "stressed, opens a line, after a gap": list(product(_NO_YES, _NO_YES, _NO_YES)),
    "terms that its passage shares, its stem on the other side": list(product(range(3), _NO_YES)),
}
_ROWS = [
    {value: row for row, value in enumerate(values, offset)}
    for values, offset in zip(_CHAT.values(), accumulate(map(len, _CHAT.values()), initial=0), strict=False)
]
_NEUTRAL = [min(rows.values()) for rows in _ROWS]


def hint_shape(config: Settings) -> tuple[int, int]:
    """How many hints a token has, and how many rows their table."""
    hints = _CHAT if config.window_style == "chat" else _BASIC
    return len(hints), sum(map(len, hints.values()))


class Hinter:
    """Gives the hints of one window's tokens. The utterance is at distance 0."""

    def __init__(self, config: Settings, turns: Sequence[Turn], utterance: Sequence[Word]) -> None:
        self._count, self._is_chat = hint_shape(config)[0], config.window_style == "chat"
        self._in_turns = Counter(key for turn in turns for key in {word.unit.key for word in turn.words})
        self._in_utterance = {word.unit.key for word in utterance}
        self._context_stems, self._utterance_stems = set(map(stem, self._in_turns)), set(map(stem, self._in_utterance))

    def of_separator(self, distance: int) -> tuple[int, ...]:
        return self._capped(distance), *_NEUTRAL[1 : self._count]

    def of_word(self, word: Word, distance: int, opens_line: bool) -> tuple[int, ...]:
        key, setting = word.unit.key, word.setting
        repeats = (key in self._in_utterance, self._in_turns[key] > 1) if distance else (key in self._in_turns, False)
        values: list[object] = [self._capped(distance), repeats, (word.unit.text[0].isupper(), word.spaced)]
        if self._is_chat:
            other_stems = self._utterance_stems if distance else self._context_stems
            values += [
                min(setting.item, 6),
                "named" if setting.in_named_item else "last" if setting.in_last_item else "other",
                (setting.stressed, opens_line, setting.after_gap),
                (
                    min(setting.shared_terms, 2),
                    stem(key) in other_stems,
                ),
            ]
        return tuple([rows[value] for rows, value in zip(_ROWS, values, strict=False)])

    def _capped(self, distance: int) -> int:
        """In a `chat` window, a far turn's distance still tells its speaker."""
        return min(distance, 6 + distance % 2 if self._is_chat else 7)
