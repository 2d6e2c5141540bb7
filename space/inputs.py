"""What visitors may send."""

import json
import re
from typing import Any

from rast.core.dialogue_rast import Dialogue, parse_dialogue

MAX_CHARACTERS, MAX_TURNS, MAX_TAGGED_CHARACTERS = 20_000, 200, 500
MAX_FILE_MB, MAX_ROWS = 2, 2_000

_SPEAKER = re.compile(r"^[ \t]*(?:(user|human|用户)|(assistant|ai|bot|助手)|system|系统)[ \t]*[:：][ \t]*", re.I | re.M)
_JSON_LIST = re.compile(r'\s*\[\s*["{]')


def read_conversation(text: str) -> Dialogue:
    return checked(read_turns(text))


def read_turns(text: str) -> list[Any]:
    """One turn on each line, turns that open with `User:` or `Assistant:`, or a JSON list."""
    check_length(text, MAX_CHARACTERS, "conversation")
    if _JSON_LIST.match(text):
        try:
            return json.loads(text)
        except (ValueError, RecursionError) as error:
            raise ValueError(f"The conversation starts like a JSON list, but is not one: {error}.") from None
    text = text.replace("\r\n", "\n").strip()
    if not _SPEAKER.match(text):
        return [line for line in text.split("\n") if line.strip()]
    parts = _SPEAKER.split(text)
    return [
        {"role": "user" if user else "assistant" if assistant else "system", "content": said.strip()}
        for user, assistant, said in zip(parts[1::3], parts[2::3], parts[3::3], strict=True)
    ]


def checked(turns: Any) -> Dialogue:
    dialogue = parse_dialogue(turns)
    if len(dialogue.context) >= MAX_TURNS:
        raise ValueError(f"The conversation has {len(dialogue.context) + 1:,} turns, and the limit is {MAX_TURNS}.")
    check_length("".join([*dialogue.context, dialogue.utterance]), MAX_CHARACTERS, "conversation")
    return dialogue


def check_length(text: str, limit: int, what: str) -> None:
    if len(text) > limit:
        raise ValueError(f"The {what} has {len(text):,} characters, and the limit is {limit:,}.")
