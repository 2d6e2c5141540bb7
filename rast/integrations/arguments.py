"""The arguments that every integration takes."""

from ..inference.fallback import Fallback
from ..inference.rewriter import Rewriter


def as_rewriter(rewriter: Rewriter | str, fallback: Fallback | None, min_confidence: float | None) -> Rewriter:
    if not isinstance(rewriter, Rewriter):
        return Rewriter.from_pretrained(rewriter, fallback=fallback, min_confidence=min_confidence)
    if fallback is not None or min_confidence is not None:
        raise ValueError("Give fallback and min_confidence to Rewriter.from_pretrained, or pass a model's name here.")
    return rewriter
