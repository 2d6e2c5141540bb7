"""The forms in which a caller may give a dialogue."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

DialogueLike = Sequence[Any] | Mapping[str, Any]


class Dialogue(NamedTuple):
    """`context[i]` is item `i` of the caller's list, and empty where that item is no user or assistant text."""

    context: Sequence[str]
    utterance: str


def parse_dialogue(dialogue: DialogueLike) -> Dialogue:
    """Read a list of strings, a row with `context` and `utterance`, or OpenAI-style messages."""
    if isinstance(dialogue, Dialogue):
        return dialogue
    if isinstance(dialogue, Mapping):
        return _from_row(dialogue)
    if not isinstance(dialogue, list | tuple):
        raise ValueError(f"A dialogue is a list of turns, a list of messages or a row, not {type(dialogue).__name__}.")
    if not dialogue:
        raise ValueError("The dialogue is empty: give at least the utterance.")
    if all(isinstance(turn, str) for turn in dialogue):
        return Dialogue(dialogue[:-1], dialogue[-1])
    roles = [_role(message) for message in dialogue]
    if "user" not in roles:
        raise ValueError("The dialogue has no user message to rewrite.")
    last = len(roles) - 1 - roles[::-1].index("user")
    return Dialogue([_spoken_text(message) for message in dialogue[:last]], _spoken_text(dialogue[last]))


def _from_row(row: Mapping[str, Any]) -> Dialogue:
    if "utterance" not in row:
        if "messages" in row:
            return parse_dialogue(row["messages"])
        raise ValueError(f"A row needs 'context' and 'utterance', or 'messages'; found {list(row)}.")
    context = row.get("context")
    if not isinstance(row["utterance"], str):
        raise ValueError(f"The utterance must be text, not {type(row['utterance']).__name__}.")
    if not isinstance(context, list | tuple | None):
        raise ValueError(f"The context must be a list of turns, not {type(context).__name__}.")
    return Dialogue([turn if isinstance(turn, str) else _spoken_text(turn) for turn in context or ()], row["utterance"])


def _field(item: Any, name: str) -> Any:
    # Chat clients hand back message objects, which callers append to their list of dicts.
    return item.get(name) if isinstance(item, Mapping) else getattr(item, name, None)


def _role(message: Any) -> str:
    role = _field(message, "role")
    if not isinstance(role, str):
        raise ValueError(f"Turns must be all strings, or all messages with a 'role'; found {message!r:.60}.")
    return role.lower()


def _spoken_text(message: Any) -> str:
    content = _field(message, "content")
    if _role(message) not in ("user", "assistant") or content is None:
        return ""
    if isinstance(content, str):
        return content
    if not isinstance(content, list | tuple):
        raise ValueError(f"A message's content must be text, null or a list of parts, not {type(content).__name__}.")
    texts = (part if isinstance(part, str) else _field(part, "text") for part in content)
    return "\n".join(text for text in texts if isinstance(text, str))
