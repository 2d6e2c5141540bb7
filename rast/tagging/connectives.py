"""Choose a model's connectives from its training rows."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ..core.units_rast import has_han
from .lexicon import FUNCTION_WORDS
from .tagger import AlignedRow


def choose_connectives(rows: Iterable[Mapping[str, Any]], count: int, existing: Sequence[str] = ()) -> list[str]:
    """Extend `existing` to at most `count` with the function words that rewrites most often add from nowhere."""
    if count <= len(existing):
        return list(existing)
    wanted: Counter[str] = Counter()
    for row in rows:
        aligner = AlignedRow(row["context"], row["utterance"], row["rewrite"], 1, existing).aligner
        missing = (aligner.new_keys[index] for gap in aligner.gaps() for index in aligner.split(gap)[1])
        # In a Chinese row, `a` is a letter and no article.
        wanted.update(word for word in missing if has_han(word) == has_han(row["rewrite"]))
    found = [word for word, _ in wanted.most_common() if word in FUNCTION_WORDS]
    return [*existing, *found][:count]
