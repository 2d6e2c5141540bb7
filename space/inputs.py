"""What visitors may send."""

from typing import Any

from rast.core.dialogue_rast import Dialogue, parse_dialogue
from rast.core.transcript_rast import parse_transcript

MAX_CHARACTERS, MAX_TURNS, MAX_TAGGED_CHARACTERS = 20_000, 200, 500
MAX_FILE_MB, MAX_ROWS = 2, 2_000


def read_conversation(text: str) -> Dialogue:
    return checked(read_turns(text))


def read_turns(text: str) -> list[Any]:
    check_length(text, MAX_CHARACTERS, "conversation")
    return parse_transcript(text)


def checked(turns: Any) -> Dialogue:
    dialogue = parse_dialogue(turns)
    if len(dialogue.context) >= MAX_TURNS:
        raise ValueError(f"The conversation has {len(dialogue.context) + 1:,} turns, and the limit is {MAX_TURNS}.")
    check_length("".join([*dialogue.context, dialogue.utterance]), MAX_CHARACTERS, "conversation")
    return dialogue


def check_length(text: str, limit: int, what: str) -> None:
    if len(text) > limit:
        raise ValueError(f"The {what} has {len(text):,} characters, and the limit is {limit:,}.")
