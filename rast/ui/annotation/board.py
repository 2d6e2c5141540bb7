"""A draft as HTML, with a button for each word. Every text is escaped."""

from collections.abc import Iterator, Sequence
from html import escape

from .draft import Draft, units_of

# Each button says what was clicked; the page passes that on.
SCRIPT = """element.addEventListener('click', event => {
    const button = event.target.closest('button[data-kind]');
    if (button) trigger('click', {...button.dataset, run: event.shiftKey});
});"""


def board(draft: Draft, keywords: Sequence[str]) -> str:
    used = {word for action in draft.actions for word in action.words}
    turns = (
        "".join(
            _button(unit.text, "word", index, "used" * ((turn, index) in used), f'data-turn="{turn}"')
            for index, unit in enumerate(units_of(text))
        )
        for turn, text in enumerate(draft.turns[:-1])
    )
    return (
        f'<h4>Context</h4><ol class="context">{"".join(f"<li>{turn}</li>" for turn in turns if turn)}</ol>'
        f'<h4>Keywords</h4><p class="keywords">{"".join(_button(k, "keyword", i) for i, k in enumerate(keywords))}</p>'
        f'<h4>Utterance</h4><p class="slots">{"".join(_utterance(draft))}</p>'
        f'<h4>Rewrite</h4><p class="utterance">{escape(draft.text)}</p>'
    )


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
