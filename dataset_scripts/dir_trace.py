"""DIR's tokens and its annotators' actions."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

Action = Mapping[str, Any]

# The Treebank's tokens for a double quote.
_QUOTES = {"``": '"', "''": '"'}
_CLINGS_LEFT = re.compile(r"[.,;:!?%)\]}]+|''|(?:n['’]t|['’](?:s|re|ve|ll|d|m)?)", re.IGNORECASE)
_CLINGS_RIGHT = re.compile(r"[(\[{$#]|``")


def replay(actions: Sequence[Action], turns: Sequence[Sequence[str]]) -> list[str] | None:
    """Apply the actions to the last of the tokenised turns. None if one of them cannot be read."""
    slots = [[token] for token in turns[-1]] + [[]]
    inserted: list[list[str]] = [[] for _ in slots]
    try:
        for action in actions:
            replaced = action.get("substitutionPack") or []
            words = [_word(item, turns) for item in action.get("contextPack") or []]
            if replaced or words:
                inserted[_index(min(replaced) if replaced else action["insertBefore"])] += words
            for index in replaced:
                slots[_index(index)] = []
    except (LookupError, TypeError):
        return None
    return [token for new, old in zip(inserted, slots, strict=True) for token in new + old]


def trace_spans(actions: Sequence[Action], turn: int) -> list[dict[str, int]]:
    """Runs of neighbouring tokens that the actions take from turns before `turn`, as half-open token ranges."""
    spans: list[dict[str, int]] = []
    for action in actions:
        expected = None
        for item in action.get("contextPack") or []:
            place = _place(item)
            if place is None or place[0] >= turn:
                expected = None
                continue
            if place == expected:
                spans[-1]["end"] += 1
            else:
                spans.append({"turn": place[0], "start": place[1], "end": place[1] + 1})
            expected = place[0], place[1] + 1
    return spans


def spaced(tokens: Sequence[str], texts: Sequence[str], turns: Sequence[Sequence[str]]) -> str:
    """Join tokens as the raw turns do where two are neighbours there, and otherwise by English custom."""
    gaps: dict[tuple[str, str], str] = {}
    for text, turn in zip(texts, turns, strict=True):
        gaps |= _gaps(text, turn)
    # Straight quotes open and close by turns.
    marked = list(tokens)
    for quote in "\"'":
        places = [index for index, token in enumerate(tokens) if token == quote]
        for opening, closing in zip(places[::2], places[1::2], strict=False):
            marked[opening], marked[closing] = "``", "''"
    text = "".join(_QUOTES.get(token, token) for token in tokens[:1])
    for pair, (left, right) in zip(pairwise(tokens), pairwise(marked), strict=True):
        gap = "" if _CLINGS_LEFT.fullmatch(right) or _CLINGS_RIGHT.fullmatch(left) else " "
        text += gaps.get(pair, gap) + _QUOTES.get(pair[1], pair[1])
    return text


def _gaps(text: str, tokens: Sequence[str]) -> dict[tuple[str, str], str]:
    gaps, done, previous = {}, 0, None
    for token in tokens:
        found = re.compile(f"{re.escape(token)}|{re.escape(_QUOTES.get(token, token))}", re.IGNORECASE).search(
            text, done
        )
        if found and previous is not None:
            gaps[previous, token] = " " * (found.start() > done)
        done, previous = (found.end(), token) if found else (done, None)
    return gaps


def _place(item: Any) -> tuple[int, int] | None:
    turn, token = (item.get("turnId"), item.get("tokId")) if isinstance(item, Mapping) else (None, None)
    return (turn, token) if isinstance(turn, int) and isinstance(token, int) and min(turn, token) >= 0 else None


def _word(item: Any, turns: Sequence[Sequence[str]]) -> str:
    """The form of a keyword is not documented: we take it where it is spelt out."""
    if place := _place(item):
        return turns[place[0]][place[1]]
    spelt = [value for value in (item.values() if isinstance(item, Mapping) else [item]) if isinstance(value, str)]
    return spelt[-1]


def _index(value: Any) -> int:
    if not isinstance(value, int) or value < 0:
        raise IndexError(value)
    return value
