"""Find the dialogue among a user's columns."""

import ast
import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

from ..core.dialogue_rast import Dialogue, parse_dialogue

_SYNONYMS = {
    "conversation_id": ("conversation", "dialogue_id", "dialog_id", "session_id", "chat_id", "conv_id"),
    "role": ("speaker",),
    "text": ("content", "message"),
}
_NAMES: tuple[str, ...] = ("context", "utterance", "rewrite", "prediction", "messages", *_SYNONYMS)
_NAMES += ("db_id", "query", "gold", "predicted", "interaction", "split")
_NUMBERED = re.compile(r"context_?(\d+)")
_LOOKS_LIKE_A_LIST = re.compile(r"""\s*\[\s*(?:["'{]|\]\s*$)""")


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
            if other := next((name for name in (ours, *others) if name in self._theirs), None):
                self._theirs[ours] = self._theirs[other]
        numbered = sorted((int(match[1]), name) for name in self._theirs if (match := _NUMBERED.fullmatch(name)))
        self._turns = [name for _, name in numbered]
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
        return fields[first]

    def text(self, fields: Mapping[str, Any], name: str, null: str | None = None) -> str:
        value = self.value(fields, name)
        value = null if value is None else value
        if not isinstance(value, str):
            raise ValueError(f"the {name} must be text, not {json.dumps(value):.40}")
        return value

    def dialogue(self, fields: Mapping[str, Any]) -> Dialogue:
        if "utterance" not in self:
            return parse_dialogue(_turns(self.value(fields, "messages"), "messages"))
        if self._turns:
            context = [self.text(fields, name, null="") for name in self._turns]
        else:
            column = next((name for name in ("context", "messages") if name in self), None)
            context = _turns(self.value(fields, column), column) if column else []
        return parse_dialogue({"context": context, "utterance": self.text(fields, "utterance")})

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


def _turns(cell: Any, column: str) -> Any:
    """A cell holds a JSON list, a list as pandas writes it, or one turn."""
    if not isinstance(cell, str):
        return cell
    if not _LOOKS_LIKE_A_LIST.match(cell):
        if column == "messages":
            raise ValueError("the messages must be a JSON list")
        return [cell] if cell.strip() else []
    try:
        return json.loads(cell, strict=False)
    except (ValueError, RecursionError) as error:
        problem = f"the {column} starts like a JSON list but is not one ({error})"
    try:
        turns = ast.literal_eval(cell.strip())
    except (ValueError, SyntaxError, RecursionError):
        raise ValueError(problem) from None
    # Python would join the turns of `['a' 'b']` into one.
    if repr(turns) != cell.strip():
        raise ValueError(problem)
    return turns
