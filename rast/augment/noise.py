"""Changes to a row that leave its answer the same. Complete and incomplete rows get them alike."""

from collections.abc import Callable, Sequence
from random import Random

from ..data.rows import Row
from ..tagging import tag
from ..tagging.lexicon import content_words
from .language import language_of

Noise = Callable[[Row, Sequence[Row], Random], Row]


def _untitle(row: Row, pool: Sequence[Row], random: Random) -> Row:
    """Someone brings the topic up, in place of CANARD's two title lines."""
    if row["context"][:1] != [row.get("title")]:
        return row
    return {**row, "context": [language_of(row).introduction(row["title"], random), "", *row["context"][2:]]}


def _drop_answers(row: Row, pool: Sequence[Row], random: Random) -> Row:
    """Keep only the user's side of an alternating dialogue, if the rewrite takes nothing from the other."""
    context = row["context"][::2]
    needed = content_words([row["rewrite"]]) & content_words(row["context"])
    if len(row["context"]) % 2 or needed - content_words([*context, row["utterance"]]):
        return row
    return {**row, "context": context}


def _drop_turn(row: Row, pool: Sequence[Row], random: Random) -> Row:
    """Leave out the first or the last turn, if the rewrite takes nothing from it."""
    context = row["context"][1:] if random.random() < 0.5 else row["context"][:-1]
    if context and tag(context, row["utterance"], row["rewrite"], max_spans=1).covered:
        return {**row, "context": context}
    return row


def _interrupt(row: Row, pool: Sequence[Row], random: Random) -> Row:
    """Small talk pushes the topic further back."""
    place = random.randint(min(1, len(row["context"])), len(row["context"]))
    filler = [language_of(row).short_reply(random) for _ in range(random.randint(1, 2))]
    return {**row, "context": [*row["context"][:place], *filler, *row["context"][place:]]}


def _ramble(row: Row, pool: Sequence[Row], random: Random) -> Row:
    """The last turn goes on about other things."""
    if len(row["context"]) < 2:
        return row
    more = [turn for _ in range(random.randint(2, 5)) for turn in random.choice(pool)["context"][-1:]]
    return {**row, "context": [*row["context"][:-1], language_of(row).long_answer(row["context"][-1], more, random)]}


def _lengthen(row: Row, pool: Sequence[Row], random: Random) -> Row:
    """Turns of other dialogues come first."""
    count = random.choice([1, 2, 2, 3, 4, 4, 4, 6])
    earlier: list[str] = []
    while len(earlier) < count:
        other = random.choice(pool)
        earlier += [*other["context"], other["utterance"]][: random.randint(2, 4)]
    return {**row, "context": [*earlier[:count], *row["context"]]}


def _restyle(row: Row, pool: Sequence[Row], random: Random) -> Row:
    return language_of(row).restyle(row, random)


# In the order in which they apply.
NOISES: dict[str, Noise] = {
    "untitle": _untitle,
    "drop_answers": _drop_answers,
    "drop_turn": _drop_turn,
    "interrupt": _interrupt,
    "ramble": _ramble,
    "lengthen": _lengthen,
    "restyle": _restyle,
}
