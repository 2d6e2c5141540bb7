"""From a recipe's sources to the rows of each epoch and of the dev set."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from random import Random
from typing import Any, NamedTuple

from ..augment.makers import MAKERS
from ..augment.noise import NOISES
from ..augment.scenes import scene_rows
from ..data.corpora import Corpora
from ..data.rows import Row
from .recipe import Recipe, Source

_SCENES = "scenes:"
_DEV_STRIDE = 8
_COMPLETE_KINDS = ("fed_back", "new_topic", "short_reply")


class Pool(NamedTuple):
    source: Source
    rows: list[Row]


class Mix:
    """Rows are split before anything is made from them, so nothing made for training comes from a dev row."""

    def __init__(self, recipe: Recipe, corpora: Corpora) -> None:
        self.recipe, self._corpora = recipe, corpora
        self._loaded: dict[tuple[str, str], list[Row]] = {}
        self._dev = [self._pool(source, is_dev=True) for source in recipe.dev]
        self._train = [self._pool(source, is_dev=False) for source in recipe.train]
        if not self._dev and self.labelled():
            self._hold_out()
        for pools in (self._train, self._dev):
            pools += _complete_rows(pools, recipe.complete_share)

    def labelled(self) -> list[Row]:
        """The training rows as their corpora have them."""
        return [row for source, rows in self._train if source.is_gold for row in rows]

    def epoch(self, number: int) -> list[Row]:
        """Each epoch draws its made rows and its noise afresh."""
        if self.recipe.distil:
            number %= self.recipe.distil.draws
        random = Random(f"{self.recipe.seed} {number}")
        return [row for pool in self._train for row in _draw(pool, self.recipe.noise, random)]

    def dev(self) -> list[Row]:
        random = Random(0)
        return [row for pool in self._dev for row in _draw(pool, {}, random)]

    def _pool(self, source: Source, is_dev: bool) -> Pool:
        part = slice(*(int(bound) if bound else None for bound in source.rows.split(":")))
        if source.data.startswith(_SCENES):
            rows = scene_rows(source.data.removeprefix(_SCENES), Random(f"{self.recipe.seed} {is_dev}"))[part]
        elif source.unlabelled:
            rows = [row for dialogue in self._corpora.unlabelled(source.data)[part] for row in dialogue]
        else:
            key = source.data, source.split or ("validation" if is_dev else "train")
            if key not in self._loaded:
                required = () if self.recipe.system == "labeller" else ("rewrite",)
                self._loaded[key] = self._corpora.rows(*key, required)
            rows = _matching(self._loaded[key], source.where or {})[part]
        if source.split_by:
            held = set(sorted(_values(rows, source.split_by))[::_DEV_STRIDE])
            rows = [row for row in rows if (str(row.get(source.split_by)) in held) == is_dev]
        if source.avoid and not is_dev:
            rows = _avoiding(rows, _values([row for pool in self._dev for row in pool.rows], source.avoid))
        if not rows:
            raise ValueError(f"{source.data} gives no rows.")
        return Pool(source, rows)

    def _hold_out(self) -> None:
        """Make a dev set of whole dialogues: rows that open with the same turn stay on one side."""
        openings = sorted({_opening(row) for row in self.labelled()})
        if len(openings) < 2:
            raise ValueError("A dev split needs at least two different dialogues: add rows, or pass --dev-data.")
        count = min(max(1, round(len(openings) * self.recipe.dev_share)), len(openings) - 1)
        held = set(Random(self.recipe.seed).sample(openings, count))

        def side(pools: Sequence[Pool], is_dev: bool) -> list[Pool]:
            split = (Pool(source, [row for row in rows if (_opening(row) in held) == is_dev]) for source, rows in pools)
            return [pool for pool in split if pool.rows]

        whole = [Pool(Source(data=source.data), rows) for source, rows in self._train if source.is_gold]
        self._dev, self._train = side(whole, True), side(self._train, False)


def _values(rows: Sequence[Row], column: str) -> set[str]:
    if not (values := {str(row[column]) for row in rows if column in row}):
        raise ValueError(f"The recipe names the column '{column}', which its rows do not have.")
    return values


def _matching(rows: list[Row], where: dict[str, list[Any]]) -> list[Row]:
    for column, allowed in where.items():
        _values(rows, column)
        rows = [row for row in rows if row.get(column) in allowed]
    return rows


def _avoiding(rows: Sequence[Row], names: set[str]) -> list[Row]:
    """Leave out each dialogue that mentions one of the names. `Hugo (film)` is mentioned as `Hugo`."""
    bare = (re.escape(re.sub(r" \(.*\)$", "", name)) for name in names)
    mention = re.compile(rf"(?<!\w)(?:{'|'.join(bare)})(?!\w)", re.IGNORECASE)
    dialogues = [row.get("dialogue_id", _opening(row)) for row in rows]
    texts = ("\n".join([*row["context"], row["utterance"], row.get("rewrite", "")]) for row in rows)
    dropped = {dialogue for dialogue, text in zip(dialogues, texts, strict=True) if mention.search(text)}
    return [row for dialogue, row in zip(dialogues, rows, strict=True) if dialogue not in dropped]


def _opening(row: Row) -> str:
    return next(filter(None, row["context"]), row["utterance"])


def _complete_rows(pools: Sequence[Pool], share: float) -> list[Pool]:
    """Sources that bring the complete rows among the labelled ones up to `share`."""
    rows = [row for source, rows in pools if source.is_gold for row in rows]
    complete = sum(row["utterance"] == row.get("rewrite") for row in rows)
    size = round((share * len(rows) - complete) / max(1 - share, 0.05) / len(_COMPLETE_KINDS))
    return [Pool(Source(data="", make=kind, size=size), rows) for kind in _COMPLETE_KINDS if size > 0]


def _draw(pool: Pool, default_noise: dict[str, float], random: Random) -> Iterator[Row]:
    source, rows = pool
    noise = {} if source.lacks_rewrites else default_noise if source.noise is None else source.noise
    for row in islice(_made(pool, random), source.size):
        for name, apply in NOISES.items():
            if random.random() < noise.get(name, 0):
                row = apply(row, rows, random)
        yield row


def _made(pool: Pool, random: Random) -> Iterator[Row]:
    """One pass over the pool, or with a `size`, as many as it takes."""
    source, rows = pool
    while True:
        count = 0
        for row in random.sample(rows, len(rows)):
            if made := MAKERS[source.make](row, rows, random):
                count += 1
                yield made
        if not count or source.size is None:
            return
