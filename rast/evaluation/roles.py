"""Agreement of semantic roles between rewrites and their references (section 6.4 of the RaST paper)."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cache

from ..metrics.rewrite_metric.scoring import tokenize

Labeller = Callable[[str], Iterable[Sequence[str]]]


def role_scores(predictions: Sequence[str], references: Sequence[str], labeller: Labeller) -> dict[str, float]:
    """Micro-averaged precision, recall and F, from 0 to 100. `labeller` gives a text's (predicate, role, argument)s."""

    @cache
    def triples(text: str) -> Counter[tuple[str, ...]]:
        found = list(labeller(text))
        if any(isinstance(triple, str) or len(triple) != 3 for triple in found):
            raise ValueError(f"The labeller must give (predicate, role, argument) triples, not {found!r:.80}.")
        return Counter(tuple(" ".join(tokenize(str(part))) for part in triple) for triple in found)

    pairs = [(triples(ours), triples(gold)) for ours, gold in zip(predictions, references, strict=True)]
    both = sum((ours & gold).total() for ours, gold in pairs)
    predicted, wanted = (sum(pair[side].total() for pair in pairs) for side in (0, 1))
    return dict(zip(("precision", "recall", "f"), overlap_scores(both, predicted, wanted), strict=True))


def overlap_scores(both: int, predicted: int, wanted: int) -> list[float]:
    """Precision, recall and F, from 0 to 100."""
    return [100 * both / whole if both else 0.0 for whole in (predicted, wanted, (predicted + wanted) / 2)]
