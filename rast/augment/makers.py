"""New rows from old ones. A maker returns None for a row that does not suit it."""

from collections.abc import Callable, Sequence
from difflib import SequenceMatcher
from random import Random

from ..core.units_rast import iter_units
from ..data.rows import Row
from .language import language_of

Maker = Callable[[Row, Sequence[Row], Random], Row | None]

_LONGEST_VALUE = 5


def _complete(context: Sequence[str], utterance: str) -> Row:
    return {"context": list(context), "utterance": utterance, "rewrite": utterance}


def _labelled(row: Row, pool: Sequence[Row], random: Random) -> Row:
    return row


def _unchanged(row: Row, pool: Sequence[Row], random: Random) -> Row | None:
    """Only the rows that are labelled complete. More of them make a model more cautious on their kind of dialogue."""
    return row if row["rewrite"] == row["utterance"] else None


def _fed_back(row: Row, pool: Sequence[Row], random: Random) -> Row:
    """The gold rewrite, given as the utterance."""
    return _complete(row["context"], row["rewrite"])


def _new_topic(row: Row, pool: Sequence[Row], random: Random) -> Row | None:
    """A complete turn from another dialogue."""
    other = random.choice(pool)
    turn = other.get("opening") or random.choice([*other["context"][:1], other.get("rewrite", "")])
    return _complete(row["context"], turn) if language_of(other).looks_complete(turn) else None


def _earlier_turn(row: Row, pool: Sequence[Row], random: Random) -> Row | None:
    """A real turn on the same topic that shows no sign of leaning on its context."""
    if len(row["context"]) < 2:
        return None
    index = random.randrange(1, len(row["context"]))
    if not language_of(row).looks_complete(row["context"][index]):
        return None
    # Without a lead-in, a short context would give these rows away.
    lead_in = random.choice(pool)["context"][-1:] if index == 1 and random.random() < 0.8 else []
    return _complete([*lead_in, *row["context"][:index]], row["context"][index])


def _short_reply(row: Row, pool: Sequence[Row], random: Random) -> Row:
    language, context = language_of(row), row["context"]
    if random.random() < 0.3:
        context = [*context[: random.randrange(2)], language.offer(random)]
    return _complete(context[-random.randint(1, 3) :], language.short_reply(random))


def _shortened(row: Row, pool: Sequence[Row], random: Random) -> Row | None:
    """A turn that repeats a name from its context, with a pronoun or nothing in the name's place."""
    turn = row.get("rewrite") or row["utterance"]
    ways = list(language_of(row).shortened(row["context"], turn, random))
    return {"context": row["context"], "utterance": random.choice(ways), "rewrite": turn} if ways else None


def _unshortened(row: Row, pool: Sequence[Row], random: Random) -> Row | None:
    """The same turns as they were said, so that only the missing name tells the two kinds apart."""
    made = _shortened(row, pool, random)
    return made and _fed_back(made, pool, random)


def _substituted(row: Row, pool: Sequence[Row], random: Random) -> Row | None:
    """A complete question, then "how about" with another number, value or opposite for one part of it."""
    language, question = language_of(row), row["rewrite"]
    units = list(iter_units(question))
    options = [
        (i, i + 1, language.OPPOSITES[unit.key]) for i, unit in enumerate(units) if unit.key in language.OPPOSITES
    ]
    for index, unit in enumerate(units):
        if unit.text.isdecimal() and len(unit.text) < 10:
            options.append((index, index + 1, str(abs(int(unit.text) + random.choice([-7, -3, -1, 1, 2, 10])))))
    # Where the rewrite differs from the turn before in one place, the two can trade places.
    previous = "".join(row["context"][-1:])
    old = list(iter_units(previous))
    new_keys, old_keys = ([unit.key for unit in side if unit.text not in "?.？。"] for side in (units, old))
    match [step for step in SequenceMatcher(None, new_keys, old_keys).get_opcodes() if step[0] != "equal"]:
        case [("replace", first, stop, old_first, old_stop)] if old_stop - old_first <= _LONGEST_VALUE:
            options += [(first, stop, previous[old[old_first].start : old[old_stop - 1].end])] * 3
    if not options or not language.looks_complete(question):
        return None
    first, stop, new = random.choice(options)
    start, end = units[first].start, units[stop - 1].end
    # People often repeat a word or two around the new part.
    left = units[max(0, first - random.choice([0, 0, 1, 1, 2]))].start
    right = units[stop].end if stop < len(units) and units[stop].text.isalpha() and random.random() < 0.25 else end
    utterance = language.what_about(question[left:start] + new + question[end:right], random)
    return {"context": [question], "utterance": utterance, "rewrite": question[:start] + new + question[end:]}


MAKERS: dict[str, Maker] = {
    "labelled": _labelled,
    "unchanged": _unchanged,
    "fed_back": _fed_back,
    "new_topic": _new_topic,
    "earlier_turn": _earlier_turn,
    "short_reply": _short_reply,
    "shortened": _shortened,
    "unshortened": _unshortened,
    "substituted": _substituted,
}
