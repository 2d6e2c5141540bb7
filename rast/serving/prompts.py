"""Find the dialogue in the prompt of a product that takes us for an LLM, and answer in the form that it reads."""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ..core.dialogue_rast import USER, content_text, read_messages
from ..core.transcript_rast import parse_transcript
from ..data.output import json_text

Reply = Callable[[str], str]

_ADVICE = "Send real messages, or the turns as USER: and ASSISTANT: lines between <chat_history> tags."


class Prompt(NamedTuple):
    messages: Sequence[Any]
    reply: Reply = str


class _Headings(NamedTuple):
    """A template that has the history under one heading and the utterance under the next.

    The utterance runs to the last match of the first of the patterns `ends` that has any.
    """

    history: str
    utterance: str
    ends: Sequence[str]
    reply: Reply = str
    has_examples: bool = False


_TEMPLATES = (
    # Spring AI
    _Headings("Conversation history", "Follow-up query", [r"^[ \t]*Standalone query[:：]"]),
    # LangChain4j, whose last paragraph or line is an instruction
    _Headings("Conversation", "User query", [r"\n\n", r"\n", r"\Z"]),
    # FastGPT
    _Headings("历史记录", "原问题", [r"^[ \t]*检索词[:：]"], lambda text: json_text([text]), has_examples=True),
    # LangChain's ConversationalRetrievalChain
    _Headings("Chat History", "Follow Up Input", [r"^[ \t]*Standalone question[:：]"]),
)
# Instructions may mention the tag too, but then no speaker follows it.
_OPENING_TAG, _CLOSING_TAG = re.compile(r"<chat_history>\s*+(?=\w+[:：])"), "</chat_history>"
_ASKS_FOR_REWRITE = re.compile(r"stand[- ]?alone|re(?:writ|phras|formulat)|condense|改写", re.IGNORECASE)
_SPEAKERS = [
    re.compile(rf"(?<!\w)(?:{names})\**[:：]", re.IGNORECASE) for names in ("user|human|用户", "assistant|ai|bot|助手")
]
_INSTRUCTIONS = re.compile(
    r"""^[ \t#*]*+(?:(?:chat|conversation)[ _]history|follow[- ]up[ ](?:question|query|input|message)
        |stand[- ]?alone[ ](?:question|query)|历史记录|对话历史|原问题|检索词)[ *]*+[:：]
    |^\#+[ ]Task\b|^Your[ ]task[ ]is\b|</?chat[ _]history>
    |\b(?:rewrite|rephrase|reformulate|condense)\b.{0,100}\bstand[- ]?alone[ ](?:question|query)""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_CODE = re.compile(r"```.*?```", re.DOTALL)


def read_prompt(messages: Sequence[Any]) -> Prompt:
    """Messages with a history are a dialogue as they are. A lone user message is a prompt, or a chat's first turn."""
    read = read_messages(messages, on_unknown_role=str)
    spoken = [message for message in read if message.text.strip()]
    if len(spoken) != 1:
        return Prompt(messages)
    text = spoken[0].text.replace("\r\n", "\n")
    # What users said may look like another template, but it comes after the real one's first heading.
    readings = [_tagged(text), *(_headed(text, template) for template in _TEMPLATES)]
    if found := [reading for reading in readings if reading]:
        return min(found, key=lambda reading: reading[0])[1]()
    if _INSTRUCTIONS.search(text) or _has_transcript(text):
        raise ValueError(f"The message looks like a prompt, in a form that rast cannot read. {_ADVICE}")
    if any(_has_transcript(content_text(message.get("content"))) for message in messages if _is_system(message)):
        raise ValueError(f"The history seems to be in the system prompt, which rast does not read. {_ADVICE}")
    return Prompt(messages)


# Where a template starts in the text, and how to read the text by it.
_Reading = tuple[int, Callable[[], Prompt]]


def _tagged(text: str) -> _Reading | None:
    """Open WebUI's template, and the one in our docs."""
    opening, closing = _OPENING_TAG.search(text), text.rfind(_CLOSING_TAG)
    if not opening or closing < opening.end():
        return None

    def read() -> Prompt:
        instructions = text[: opening.start()] + text[closing + len(_CLOSING_TAG) :]
        turns = parse_transcript(text[opening.end() : closing])
        if not all(isinstance(turn, dict) for turn in turns):
            raise ValueError(f"The speakers between the <chat_history> tags are unknown. {_ADVICE}")
        if '"queries"' in instructions:
            return Prompt(turns, _queries)
        if instructions.strip() and not _ASKS_FOR_REWRITE.search(instructions):
            raise ValueError("The prompt asks for something other than a query, such as a title: rast only rewrites.")
        return Prompt(turns)

    return opening.start(), read


def _queries(rewrite: str) -> str:
    # Open WebUI takes the object to start at the last opening brace.
    return '{"queries": [' + json_text(rewrite).replace("{", r"\u007b") + "]}"


def _headed(text: str, template: _Headings) -> _Reading | None:
    if not (askings := _headings(template.utterance, text)):
        return None
    asking = askings[-1]
    if not (histories := _headings(template.history, text[: asking.start()])):
        return None
    rest = text[asking.end() :].strip()
    if not (ends := next(filter(None, ([*re.finditer(end, rest, re.MULTILINE)] for end in template.ends)), None)):
        return None

    def read() -> Prompt:
        utterance = rest[: ends[-1].start()].strip()
        if not utterance:
            raise ValueError(f"The prompt has no text after '{template.utterance}'.")
        history = text[histories[-1 if template.has_examples else 0].end() : asking.start()]
        turns = parse_transcript(history.strip().removeprefix('"""').removesuffix('"""').strip())
        asked = {"role": USER, "content": utterance}
        # Some versions of Spring AI have the utterance in the history too.
        return Prompt([*(turns[:-1] if turns[-1:] == [asked] else turns), asked], template.reply)

    return histories[0].start(), read


def _headings(name: str, text: str) -> list[re.Match[str]]:
    return list(re.finditer(rf"^[ \t]*+{name}[:：]", text, re.MULTILINE | re.IGNORECASE))


def _has_transcript(text: str) -> bool:
    prose = _CODE.sub("", text)
    return all(speaker.search(prose) for speaker in _SPEAKERS)


def _is_system(message: Any) -> bool:
    return isinstance(message, dict) and message.get("role") in ("system", "developer")
