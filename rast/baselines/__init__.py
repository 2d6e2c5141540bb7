"""The systems that the papers compare with. None of them gives the tagger's guarantees."""

from collections.abc import Callable, Sequence

MODEL_TYPE = "rast_baseline"


def copy(context: Sequence[str], utterance: str) -> str:
    return utterance


def concat(context: Sequence[str], utterance: str) -> str:
    return " ".join(filter(None, [*context, utterance]))


RULES: dict[str, Callable[[Sequence[str], str], str]] = {"copy": copy, "concat": concat}
