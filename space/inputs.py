"""What visitors may send."""

import re
from collections.abc import Callable
from typing import Any

from rast.core.dialogue_rast import Dialogue, parse_dialogue
from rast.core.settings_rast import check_threshold
from rast.core.transcript_rast import parse_transcript

MAX_CHARACTERS, MAX_TURNS, MAX_TAGGED_CHARACTERS = 20_000, 200, 500
MAX_FILE_MB, MAX_ROWS = 2, 2_000
# The File tab's box for each flag that the file readers name.
BOXES = {"encoding": "Encoding", "column": "Columns", "role": "Roles", "prefix": "Prefix"}
_VALUE = r"(?:'[^']*'|[^\s=]+)=[^\s,;:]*[^\s,;:.]|utf-\d+|gbk|cp\d+|\w+_\b"
_FLAG = re.compile(rf"(?<![\w'-])--({'|'.join(BOXES)})\b(?: ({_VALUE}))?")


def read_conversation(text: str) -> Dialogue:
    return checked(read_turns(text))


def read_turns(text: str) -> list[Any]:
    check_length(text, MAX_CHARACTERS, "conversation")
    return parse_transcript(text)


def checked(turns: Any, on_unknown_role: Callable[[str], object] | None = None) -> Dialogue:
    dialogue = parse_dialogue(turns, None, on_unknown_role) if on_unknown_role else parse_dialogue(turns)
    if len(dialogue.context) >= MAX_TURNS:
        raise ValueError(f"The conversation has {len(dialogue.context) + 1:,} turns, and the limit is {MAX_TURNS}.")
    check_length("".join([*dialogue.context, dialogue.utterance]), MAX_CHARACTERS, "conversation")
    return dialogue


def check_length(text: str, limit: int, what: str) -> None:
    if len(text) > limit:
        raise ValueError(f"The {what} has {len(text):,} characters, and the limit is {limit:,}.")


def chosen_threshold(use_own: bool, value: Any) -> float | None:
    """None for the model's own, which an empty box means too."""
    if use_own or value is None:
        return None
    if not isinstance(value, int | float):
        raise ValueError("The threshold must be a number from 0 to 1.")
    return check_threshold(value)


def without_flags(message: str) -> str:
    """A visitor has boxes where the command line has flags."""

    def box(flag: re.Match[str]) -> str:
        value = (flag[2] or "").replace("'", "")
        return f"“{value}” in " * bool(value) + f"the {BOXES[flag[1]]} box"

    return _FLAG.sub(box, message)
