"""Find the dialogue among a user's columns."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

from ..core.dialogue_rast import HISTORY_KEYS, MESSAGES_KEYS, Dialogue, DialogueLike, Roles, parse_dialogue
from ..core.transcript_rast import parse_transcript
from .list_cells import list_cell, strings_cell

LIST_COLUMNS = ("contains", "lacks", "relevant")
_SYNONYMS = {
    "conversation_id": ("conversation", "dialogue_id", "dialog_id", "session_id", "chat_id", "conv_id", "thread_id"),
    "role": ("speaker",),
    "text": ("content", "message", "parts"),
    "timestamp": ("created_at", "create_time", "sent_at", "datetime", "date_time", "ts", "time", "date", "时间"),
}
_NAMES: tuple[str, ...] = ("context", "utterance", "rewrite", "prediction", "messages", *_SYNONYMS, *LIST_COLUMNS)
_NAMES += ("db_id", "query", "gold", "predicted", "interaction", "split")
OUR_NAMES = {*_NAMES, *HISTORY_KEYS, *MESSAGES_KEYS, *(name for names in _SYNONYMS.values() for name in names)}
_NUMBERED = re.compile(r"context_?(\d+)")


def plain_name(name: str) -> str:
    return re.sub(r"[\s-]+", "_", name.strip().lower())


def is_dialogue_column(name: str) -> bool:
    plain = plain_name(name)
    return plain in ("context", "utterance", "messages") or bool(_NUMBERED.fullmatch(plain))


def parse_renames(pairs: Iterable[str]) -> dict[str, str]:
    """Read `--column ours=theirs` flags."""
    renames = {}
    for pair in pairs:
        ours, _, theirs = pair.partition("=")
        ours = plain_name(ours)
        if not theirs or not (ours in _NAMES or _NUMBERED.fullmatch(ours)):
            raise ValueError(
                f"--column {pair}: expected NAME=YOUR_COLUMN, with NAME among {', '.join(_NAMES)}, context_1, ..."
            )
        renames[ours] = theirs
    return renames


class Columns:
    """Maps our column names to a record's own, whatever their case."""

    def __init__(self, found: Iterable[str], renames: Mapping[str, str], required: Iterable[str]) -> None:
        self._found = list(found)
        self._theirs: dict[str, list[str]] = {}
        for name in self._found:
            self._theirs.setdefault(plain_name(name), []).append(name)
        chosen = {ours: [self._named(theirs, ours)] for ours, theirs in renames.items()}
        # A column that was given one job does not keep the job of its own name too.
        self._theirs = {ours: names for ours, names in self._theirs.items() if names not in chosen.values()} | chosen
        for ours, others in _SYNONYMS.items():
            self._stand_in(ours, others)
        numbered = sorted((int(match[1]), name) for name in self._theirs if (match := _NUMBERED.fullmatch(name)))
        self._turns = [name for _, name in numbered]
        # These names have other uses, so they count only where a layout would lack a column.
        if "utterance" not in self:
            self._stand_in("role", ("from", "sender", "author"))
            self._stand_in("text", ("value",))
        if not (self.is_chat_log or "messages" in self or "context" in self or self._turns):
            self._stand_in("context", HISTORY_KEYS)
        if not (self.is_chat_log or "utterance" in self):
            self._stand_in("messages", (*MESSAGES_KEYS, "transcript"))
        for name in required:
            self._require(name)

    def __contains__(self, name: str) -> bool:
        return name in self._theirs

    @property
    def is_chat_log(self) -> bool:
        has_context = "context" in self or "messages" in self or self._turns
        return not has_context and "role" in self and ("text" in self or "utterance" in self)

    def check_layout(self, needs_context: bool) -> None:
        if self.is_chat_log:
            self._require("conversation_id")
        elif "messages" not in self:
            if not ("utterance" in self or "context" in self or self._turns):
                if "role" in self:
                    self._require("text")
                raise ValueError(
                    f"no 'utterance' column; found {self._listed()}. Map yours with --column utterance=NAME and "
                    "context=NAME, with messages=NAME, or for a chat log with conversation_id=, role= and text=NAME"
                )
            self._require("utterance")
            if needs_context and not self._turns:
                self._require("context")
        if self._turns and "context" in self:
            raise ValueError("there is both a 'context' column and numbered ones; keep one kind")

    def value(self, fields: Mapping[str, Any], name: str) -> Any:
        first, *others = self._theirs[name]
        if others:
            raise ValueError(
                f"'{first}' and '{others[0]}' could both be the {name}; choose with --column {name}={first}"
            )
        # A column without a name is left out of the rows in which it is empty.
        return fields.get(first, "")

    def text(self, fields: Mapping[str, Any], name: str, null: str | None = None) -> str:
        value = self.value(fields, name)
        value = null if value is None else value
        if not isinstance(value, str):
            raise ValueError(f"the {name} must be text, not {json.dumps(value, default=str):.40}")
        return str(value)

    def strings(self, fields: Mapping[str, Any], name: str) -> Any:
        value = self.value(fields, name)
        return strings_cell(value, name) if isinstance(value, str) else value

    def timestamp(self, fields: Mapping[str, Any]) -> Any:
        """A number under `time` is as likely a duration."""
        theirs = self._theirs["timestamp"][0] if "timestamp" in self else ""
        value = fields.get(theirs)
        return None if plain_name(theirs) == "time" and re.fullmatch(r"\d{1,8}(?:\.\d+)?", str(value)) else value

    def dialogue(self, fields: Mapping[str, Any]) -> Dialogue:
        return parse_dialogue(self.turns(fields, {}))

    def turns(self, fields: Mapping[str, Any], roles: Roles) -> DialogueLike:
        """What `parse_dialogue` takes."""
        if "utterance" not in self:
            return _turns(self.value(fields, "messages"), "messages", roles)
        if self._turns:
            context = [self.text(fields, name, null="") for name in self._turns]
        else:
            column = next((name for name in ("context", "messages") if name in self), None)
            context = _turns(self.value(fields, column), column, roles) if column else []
        return {"context": context, "utterance": self.text(fields, "utterance")}

    def _stand_in(self, ours: str, others: Iterable[str]) -> None:
        if other := next((name for name in (ours, *others) if name in self), None):
            self._theirs[ours] = self._theirs[other]

    def _named(self, theirs: str, ours: str) -> str:
        if theirs in self._found:
            return theirs
        if plain_name(theirs) not in self._theirs:
            raise ValueError(f"no column '{theirs}' for --column {ours}; found {self._listed()}")
        return self._theirs[plain_name(theirs)][0]

    def _require(self, name: str) -> None:
        if name not in self:
            raise ValueError(f"no '{name}' column; found {self._listed()}. Map yours with --column {name}=NAME")

    def _listed(self) -> str:
        return ", ".join(f"'{name:.40}'" for name in self._found[:30]) or "none"


def _turns(cell: Any, column: str, roles: Roles) -> Any:
    """A cell holds a list, or else one turn of context or a transcript of messages."""
    if not isinstance(cell, str):
        return cell
    if (turns := list_cell(cell, column)) is not None:
        return turns
    if column != "messages":
        return [str(cell)] if cell.strip() else []
    turns = parse_transcript(cell, roles)
    if all(isinstance(turn, str) for turn in turns):
        raise ValueError("the messages must be a JSON list, or turns that open with a speaker such as 'User:'")
    return turns
