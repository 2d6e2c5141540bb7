"""A draft as HTML in which each word can be clicked. Every text is escaped."""

from collections.abc import Iterable, Iterator, Sequence
from html import escape

from ..web.markup import speaker
from .draft import Draft, units_of


def board(draft: Draft, keywords: Sequence[str], roles: Sequence[str | None] = ()) -> str:
    """What stays the same while a row is labelled: its context, and the keywords."""
    turns = ("".join(_words(text, turn)) for turn, text in enumerate(draft.turns[:-1]))
    buttons = (_button(keyword, "keyword", index) for index, keyword in enumerate(keywords))
    return f'{context(turns, roles)}<p class="keywords">{"".join(buttons)}</p>'


def context(turns: Iterable[str], roles: Sequence[str | None]) -> str:
    """`turns` are HTML already."""
    items = (f"<li>{speaker(turn, roles)}<p>{html}</p></li>" for turn, html in enumerate(turns) if html)
    return f'<ol class="context" tabindex="0">{"".join(items)}</ol>'


def slots(draft: Draft) -> str:
    """The utterance, with what is struck out and inserted."""
    return "".join(_utterance(draft))


def _words(text: str, turn: int) -> Iterator[str]:
    """The turn as running text, with its own spaces and line breaks."""
    done = len(text) - len(text.lstrip())
    for index, unit in enumerate(units_of(text)):
        yield escape(text[done : unit.start])
        yield f'<span data-kind="word" data-turn="{turn}" data-index="{index}">{escape(unit.text)}</span>'
        done = unit.end


def _utterance(draft: Draft) -> Iterator[str]:
    for index in range(len(draft.units) + 1):
        for action in sorted((action for action in draft.actions if action.stop == index), key=lambda a: a.first):
            is_open = action == draft.actions[-1]
            words = " ".join(map(draft.word_text, action.words))
            if words or is_open:
                yield f'<ins class="{"open" * is_open}">{escape(words) or "…"}</ins>'
        if not any(action.first < index < action.stop for action in draft.actions):
            yield _button("+", "gap", index, "gap", 'aria-label="Insert here"')
        for unit in draft.units[index : index + 1]:
            struck = any(action.first <= index < action.stop for action in draft.actions)
            yield _button(unit.text, "strike", index, "struck" * struck)


def _button(text: str, kind: str, index: int, style: str = "", extra: str = "") -> str:
    return f'<button data-kind="{kind}" data-index="{index}" class="word {style}" {extra}>{escape(text)}</button>'
