"""Predicates with their arguments, and how the rows of the `csrl` corpus give them."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ...data.rows import Row

logger = logging.getLogger(__name__)

PREDICATE = "V"


@dataclass(frozen=True)
class Span:
    """`text` is `turns[turn][start:end]`, where the turns are the context and then the utterance."""

    text: str
    turn: int
    start: int
    end: int


@dataclass(frozen=True)
class Frame:
    """A predicate and its (role, argument)s."""

    predicate: Span
    arguments: tuple[tuple[str, Span], ...] = ()

    def triples(self) -> list[tuple[str, str, str]]:
        return [(self.predicate.text, role, span.text) for role, span in self.arguments]


class Conversation(NamedTuple):
    """A turn in which no frame has its predicate is taken to have none."""

    turns: tuple[str, ...]
    frames: tuple[Frame, ...] = ()


def conversations(rows: Iterable[Row]) -> list[Conversation]:
    """A row has one predicate. It joins the longest row of its `conversation_id` that opens with all of its turns."""
    found: dict[tuple[str, ...], list[Frame]] = {}
    longest: dict[tuple[str, ...], tuple[str, ...]] = {}
    skipped = 0
    for row in sorted(rows, key=lambda row: -len(row["context"])):
        key = (str(row.get("conversation_id")), *row["context"], row["utterance"])
        if key not in longest:
            longest |= {key[:length]: key for length in range(2, len(key) + 1) if key[:length] not in longest}
        frames = found.setdefault(longest[key], [])
        if frame := _frame(row, key[1:]):
            frames.append(frame)
        else:
            skipped += 1
    if not any(found.values()):
        raise ValueError(f"No row has a predicate: an argument of role '{PREDICATE}', at its offset in the utterance.")
    if skipped:
        logger.warning("Rows left out, with no predicate in the utterance or a text not at its offset: %d.", skipped)
    return [Conversation(key[1:], tuple(frames)) for key, frames in found.items()]


def _frame(row: Row, turns: Sequence[str]) -> Frame | None:
    try:
        # A speaker has no place in the text, and the rows do not say whose a turn is.
        spans = [(str(found["role"]), _span(found)) for found in row["arguments"] if not found.get("speaker")]
    except (KeyError, TypeError, AttributeError, ValueError):
        raise ValueError(
            "A labeller needs rows whose 'arguments' each have a role, a text, a turn and a start, as in the corpus "
            f"csrl. The row of {row['utterance']!r:.60} does not."
        ) from None
    predicates = [span for role, span in spans if role == PREDICATE]
    if len(predicates) != 1 or predicates[0].turn != len(turns) - 1:
        return None
    if not all(_is_in(span, turns) for _, span in spans):
        return None
    return Frame(predicates[0], tuple((role, span) for role, span in spans if role != PREDICATE))


def _span(argument: dict[str, Any]) -> Span:
    text, start = argument["text"], int(argument["start"])
    return Span(text, int(argument["turn"]), start, start + len(text))


def _is_in(span: Span, turns: Sequence[str]) -> bool:
    is_placed = 0 <= span.turn < len(turns) and span.start >= 0
    return is_placed and turns[span.turn][span.start : span.end] == span.text and bool(span.text.strip())
