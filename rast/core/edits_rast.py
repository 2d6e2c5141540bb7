"""What a rewrite is made of."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any, Literal

Reason = Literal["no_context", "language", "too_long"]


@dataclass(frozen=True)
class Piece:
    """Inserted text and its source: `dialogue[turn][start:end]`, or a connective if `turn` is None."""

    text: str
    turn: int | None = None
    start: int | None = None
    end: int | None = None


@dataclass(frozen=True)
class Edit:
    """Replaces `utterance[start:end]` with `text`, which is `pieces` with joining spaces and sentence case."""

    start: int
    end: int
    text: str
    pieces: tuple[Piece, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        return {**vars(self), "pieces": [asdict(piece) for piece in self.pieces]}


@dataclass(frozen=True)
class RewriteResult:
    text: str
    changed: bool
    score: float
    truncated: bool
    edits: tuple[Edit, ...] = ()
    confidence: float = 0.0
    source: Literal["model", "fallback"] = "model"
    reason: Reason | None = None

    def to_dict(self) -> dict[str, Any]:
        return {**vars(self), "edits": [edit.to_dict() for edit in self.edits]}


def apply_edits(utterance: str, edits: Iterable[Edit]) -> str:
    """Apply sorted, disjoint edits."""
    parts, done = [], 0
    for edit in edits:
        parts += [utterance[done : edit.start], edit.text]
        done = edit.end
    return "".join(parts) + utterance[done:]
