"""The forms in which a caller may give a dialogue, and the one table of roles."""

import re
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

DialogueLike = Sequence[Any] | Mapping[str, Any]
# A product's own roles, each mapped to USER, ASSISTANT or IGNORE. They win over ROLES.
Roles = Mapping[str, str]

USER, ASSISTANT, IGNORE = "user", "assistant", "ignore"
ROLES = {
    **dict.fromkeys("user human customer prompter 用户 客户".split(), USER),
    **dict.fromkeys(
        "assistant ai bot chatbot model agent gpt chatgpt claude gemini copilot 助手 客服".split(), ASSISTANT
    ),
    **dict.fromkeys("system developer tool function observation ipython reasoning 系统 工具".split(), IGNORE),
    **dict.fromkeys("function_call function_response tool_call tool_result".split(), IGNORE),
}
MESSAGES_KEYS = ("messages", "conversations", "conversation", "contents")
HISTORY_KEYS = ("history", "chat_history")

_ROLE_KEYS = ("role", "from", "speaker", "sender", "author")
_TEXT_KEYS = ("content", "parts", "text", "message", "value", "utterance")
_QUESTION_KEYS, _ANSWER_KEYS = ("question", "query", "input"), ("answer", "response", "output")
# What an assistant's message may hold in place of text.
_SILENT_KEYS = ("tool_calls", "function_call", "refusal", "audio")
_SILENT_ITEM = re.compile(r".*_(?:call|output|request|response|tools|reference)|compaction")
_UNSPOKEN_PART = re.compile(r"reason|think|thought|summary|tool|function|document|file|text-plain", re.IGNORECASE)
_TOOL_RESULT = re.compile(r"tool.?result|function.?response", re.IGNORECASE)
_NAME = re.compile(r"[\w-]{1,24}")


class Dialogue(NamedTuple):
    """`context[i]` is item `i` of the caller's list, and empty where that item is no user or assistant text.

    A question-and-answer pair counts as two items.
    """

    context: Sequence[str]
    utterance: str


class Message(NamedTuple):
    """`role` is USER, ASSISTANT or IGNORE, or None for a bare string."""

    role: str | None
    text: str


class UnknownRoleWarning(UserWarning):
    """Messages were skipped because their role is not in the table."""


def find_role(name: str, roles: Roles | None = None) -> str | None:
    """USER, ASSISTANT or IGNORE, whatever the name's case. None for a role that we do not know."""
    key = name.strip().lower()
    return next((ours for theirs, ours in (roles or {}).items() if theirs.lower() == key), None) or ROLES.get(key)


def parse_roles(pairs: Iterable[str]) -> dict[str, str]:
    """Read `THEIRS=user`, `THEIRS=assistant` and `THEIRS=ignore`."""
    roles = {}
    for pair in pairs:
        theirs, _, ours = (side.strip().lower() for side in pair.rpartition("="))
        if not theirs or ours not in (USER, ASSISTANT, IGNORE):
            raise ValueError(f"--role {pair}: expected YOUR_ROLE=user, YOUR_ROLE=assistant or YOUR_ROLE=ignore")
        roles[theirs] = ours
    return roles


def _warn(role: str) -> None:
    advice = "call it user, assistant or system"
    warnings.warn(f"Skipped messages with the unknown role '{role:.40}': {advice}.", UnknownRoleWarning, stacklevel=2)


def parse_dialogue(
    dialogue: DialogueLike, roles: Roles | None = None, on_unknown_role: Callable[[str], object] = _warn
) -> Dialogue:
    """Read a list of strings, messages or question-and-answer pairs, or a row that holds one.

    Messages with an unknown role are skipped, and `on_unknown_role` is given the role.
    """
    if isinstance(dialogue, Dialogue):
        return dialogue
    turns, utterance = split_row(dialogue) if isinstance(dialogue := builtin(dialogue), Mapping) else (dialogue, None)
    if not isinstance(turns, list | tuple):
        raise ValueError(f"A dialogue is a list of turns, a list of messages or a row, not {type(turns).__name__}.")
    unknown: list[str] = []
    messages = read_messages(turns, roles, unknown.append)
    last = len(messages) if utterance is not None else _last_asked(messages, unknown)
    for role in dict.fromkeys(unknown):
        on_unknown_role(role)
    return Dialogue([text for _, text in messages[:last]], messages[last].text if utterance is None else utterance)


def split_row(row: Mapping[str, Any]) -> tuple[Any, str | None]:
    """A row's turns, and its utterance if that is not among them."""
    history = [key for key in HISTORY_KEYS if key in row]
    asked = next((key for key in ("utterance", *(_QUESTION_KEYS if history else ())) if key in row), None)
    if asked is None:
        # `input` is the list of OpenAI's Responses.
        lists = (builtin(row[key]) for key in (*MESSAGES_KEYS, "input") if key in row)
        if (turns := next((value for value in lists if isinstance(value, list | tuple)), None)) is None:
            raise ValueError(f"A row needs 'context' and 'utterance', or a list of 'messages'; found {list(row)}.")
        return turns, None
    context = builtin(next((row[key] for key in ("context", *history, "messages") if key in row), None))
    if not isinstance(row[asked], str):
        raise ValueError(f"The utterance must be text, not {type(row[asked]).__name__}.")
    if not isinstance(context, list | tuple | None):
        raise ValueError(f"The context must be a list of turns, not {type(context).__name__}.")
    return context or (), row[asked]


def read_messages(
    turns: Sequence[Any], roles: Roles | None = None, on_unknown_role: Callable[[str], object] = _warn
) -> list[Message]:
    """Who said what in each turn. An ignored message has no text."""
    turns = [builtin(turn) for turn in turns]
    named, messages = _tuples_name_roles(turns, roles), []
    for turn in turns:
        if isinstance(turn, str):
            messages.append(Message(None, turn))
        elif isinstance(turn, Message):
            messages.append(turn)
        elif not named and _is_couple(turn):
            messages += [Message(USER, content_text(turn[0])), Message(ASSISTANT, content_text(turn[1]))]
        elif pair := _keyed_pair(turn):
            messages += pair
        else:
            message = {"role": turn[0], "content": turn[1]} if _is_couple(turn) else _unwrapped(turn)
            if (name := _role_name(message)) is None:
                raise ValueError(
                    "A turn is a string, a message with a 'role', or a question-and-answer pair; "
                    f"found {_shape(message)}."
                )
            if (role := find_role(name, roles)) is None:
                on_unknown_role(name)
            messages.append(spoken(role or IGNORE, _content(message) if role in (USER, ASSISTANT) else None))
    return messages


def spoken(role: str, content: Any) -> Message:
    """Some APIs send a tool's result in the user's name. That is no turn of the user's."""
    text = "" if role == IGNORE else content_text(content)
    if not text and isinstance(content := builtin(content), list | tuple):
        names = (name for part in content for name in (_field(part, "type"), *_filled_keys(part)))
        if any(isinstance(name, str) and _TOOL_RESULT.search(name) for name in names):
            return Message(IGNORE, "")
    return Message(role, text)


def content_text(content: Any) -> str:
    """What was said in text, null, a part or a list of parts. Reasoning, tools and media say nothing."""
    content = builtin(content)
    if content is None or isinstance(content, str):
        return str(content or "")
    if isinstance(content, int | float | bytes):
        raise ValueError(f"A message's content must be text, null or a list of parts, not {type(content).__name__}.")
    parts = content if isinstance(content, list | tuple) else [content]
    return "\n".join(text for part in parts if (text := _part_text(part)) is not None)


def is_one_dialogue(inputs: Any) -> bool:
    """Whether this is a dialogue, and not a list of them. Lists of two strings are dialogues unless they name roles."""
    if not isinstance(inputs := builtin(inputs), list | tuple) or isinstance(inputs, Dialogue):
        return True
    if not (items := [builtin(item) for item in inputs]) or isinstance(first := items[0], Dialogue):
        return False
    if isinstance(first, Mapping):
        is_row = any(key in first for key in ("utterance", *HISTORY_KEYS))
        is_row |= "role" not in first and any(key in first for key in MESSAGES_KEYS)
        return not is_row and bool(_role_name(_unwrapped(first)) or _keyed_pair(first))
    if not isinstance(first, list | tuple):
        return True
    unanswered = isinstance(items[-1], str) or (_is_couple(items[-1]) and items[-1][1] is None)
    return _is_couple(first) and (unanswered or (_tuples_name_roles(items, None) and bool(find_role(first[0]))))


def builtin(value: Any) -> Any:
    """A NumPy array or a pandas Series as a list, and a data frame's row as a dict."""
    if not hasattr(value, "tolist"):
        return value
    is_row = hasattr(value, "keys") and all(isinstance(key, str) for key in value.index)
    return dict(value) if is_row else value.tolist()


def _last_asked(messages: Sequence[Message], unknown: Sequence[str]) -> int:
    if not messages:
        raise ValueError("The dialogue is empty: give at least the utterance.")
    for index in reversed(range(len(messages))):
        if messages[index].role in (USER, None):
            return index
    names = ", ".join(f"'{name:.40}'" for name in list(dict.fromkeys(unknown))[:10])
    raise ValueError(f"The dialogue has no user message to rewrite{names and f'; unknown roles: {names}'}.")


def _field(item: Any, name: str) -> Any:
    # Chat clients hand back message objects, which callers append to their list of dicts.
    return item.get(name) if isinstance(item, Mapping) else getattr(item, name, None)


def _has(item: Any, name: str) -> bool:
    return name in item if isinstance(item, Mapping) else hasattr(item, name)


def _filled_keys(item: Any) -> list[str]:
    fields = item if isinstance(item, Mapping) else getattr(item, "__dict__", {})
    return [key for key, value in fields.items() if value is not None]


def _shape(item: Any) -> str:
    return f"one with the keys {list(item)!r:.120}" if isinstance(item, Mapping) else f"{item!r:.60}"


def _is_couple(turn: Any) -> bool:
    return (
        isinstance(turn, list | tuple) and len(turn) == 2 and isinstance(turn[0], str | None) and not _has(turn, "role")
    )


def _tuples_name_roles(turns: Sequence[Any], roles: Roles | None) -> bool:
    """`("user", text)`, and not `(question, answer)`: each opens with a name, and one is a role or recurs."""
    names = [turn[0] or "" for turn in turns if _is_couple(turn)]
    known = [bool(find_role(name, roles)) for name in names]
    if not all(is_known or _NAME.fullmatch(name) for name, is_known in zip(names, known, strict=True)):
        return False
    return any(known) or (len(set(names)) == 2 < len(names) and "".join(names).isascii())


def _keyed_pair(turn: Any) -> list[Message]:
    """`{"question": ..., "answer": ...}` or `{"user": ..., "bot": ...}`."""
    if not isinstance(turn, Mapping) or any(_has(turn, key) for key in (*_ROLE_KEYS, *_TEXT_KEYS)):
        return []
    asked = [key for key in turn if key in _QUESTION_KEYS] or [key for key in turn if ROLES.get(key) == USER]
    answered = [key for key in turn if key in _ANSWER_KEYS] or [key for key in turn if ROLES.get(key) == ASSISTANT]
    if not asked or not isinstance(turn[asked[0]], str):
        return []
    answer = turn[answered[0]] if answered else None
    return [Message(USER, content_text(turn[asked[0]])), Message(ASSISTANT, content_text(answer))]


def _unwrapped(message: Any) -> Any:
    """LangChain stores a message's fields under `data` or `kwargs`."""
    if isinstance(message, Mapping) and "role" not in message:
        for key in ("data", "kwargs"):
            if isinstance(message.get(key), Mapping):
                return {**message, **message[key]}
    return message


def _role_name(message: Any) -> str | None:
    for key in _ROLE_KEYS:
        value = _field(message, key)
        if isinstance(name := value if isinstance(value, str) else _field(value, "role"), str):
            return getattr(name, "value", name)
    # LangChain's messages and OpenAI's Responses items have only a type.
    if not isinstance(kind := _field(message, "type"), str):
        return None
    return "tool" if _SILENT_ITEM.fullmatch(kind) else kind.removesuffix("MessageChunk")


def _content(message: Any) -> Any:
    keys = [key for key in _TEXT_KEYS if _has(message, key)]
    if not keys and not any(_has(message, key) for key in _SILENT_KEYS) and set(_filled_keys(message)) - {*_ROLE_KEYS}:
        raise ValueError(f"A message has its text in 'content', 'parts' or 'text'; found {_shape(message)}.")
    values = (builtin(_field(message, key)) for key in keys)
    return next((value for value in values if value not in (None, "", [])), None)


def _part_text(part: Any) -> str | None:
    if part is None or isinstance(part, str):
        return part
    kind = _field(part, "type")
    if _field(part, "thought") or (isinstance(kind, str) and _UNSPOKEN_PART.search(kind)):
        return None
    if isinstance(text := _field(part, "text"), str):
        return text
    if isinstance(kind, str) and not kind.endswith("text"):
        return None
    if any(_has(part, key) for key in _TEXT_KEYS):
        return content_text(_content(part)) or None
    # Gemini and Bedrock give media and tools no type, and nest them under a key of their own.
    if kind is None and isinstance(part, Mapping):
        is_nested = any(isinstance(value, Mapping) for value in part.values())
        if is_nested or not part or {"path", "thoughtSignature"} & set(part):
            return None
    raise ValueError(f"A part of a message has its text in 'text'; found {_shape(part)}.")
