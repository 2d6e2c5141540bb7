"""Score a labeller against gold frames. An argument is right if its predicate, its role and its place all are."""

from collections.abc import Sequence, Set
from typing import Any

from ...evaluation.roles import overlap_scores
from .frames import Conversation, Frame, Span
from .labeller import RoleLabeller

Scores = dict[str, float]


def labeller_report(labeller: RoleLabeller, conversations: Sequence[Conversation]) -> dict[str, Any]:
    gold, found = [frames for _, frames in conversations], labeller.label_turns(conversations)
    return {
        "conversations": len(conversations),
        "predicates": _scores(_predicates(found), _predicates(gold)),
        "with_found_predicates": argument_scores(found, gold),
        "with_gold_predicates": argument_scores(labeller.label_turns(conversations, keep_predicates=True), gold),
    }


def argument_scores(found: Sequence[Sequence[Frame]], gold: Sequence[Sequence[Frame]]) -> dict[str, Scores]:
    """Micro-averaged, from 0 to 100. An intra-turn argument is in the turn of its predicate."""
    kinds = {"all": (True, False), "intra_turn": (True,), "cross_turn": (False,)}
    return {name: _scores(_arguments(found, intra), _arguments(gold, intra)) for name, intra in kinds.items()}


def _predicates(conversations: Sequence[Sequence[Frame]]) -> set[tuple[int, Span]]:
    return {(number, frame.predicate) for number, frames in enumerate(conversations) for frame in frames}


def _arguments(conversations: Sequence[Sequence[Frame]], intra: Sequence[bool]) -> set[tuple[int, Span, str, Span]]:
    return {
        (number, frame.predicate, role, span)
        for number, frames in enumerate(conversations)
        for frame in frames
        for role, span in frame.arguments
        if (span.turn == frame.predicate.turn) in intra
    }


def _scores(found: Set[object], gold: Set[object]) -> Scores:
    precision, recall, f1 = overlap_scores(len(found & gold), len(found), len(gold))
    return {"gold": len(gold), "precision": precision, "recall": recall, "f1": f1}
