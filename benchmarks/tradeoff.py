"""The share of turns that are right, against the share sent to an LLM."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rast import Rewriter
from rast.data.rows import Row
from rast.evaluation.verdicts import GOOD, verdict


class Point(NamedTuple):
    """Shares of all turns, from 0 to 100."""

    sent: float
    right: float


class Tradeoff:
    """A turn that is sent counts as right, as its gold rewrite stands in for the LLM. Others get their verdict."""

    def __init__(self, model: str, rows: Sequence[Row]) -> None:
        rewriter = Rewriter.from_pretrained(model)
        pairs = list(zip(rows, rewriter.rewrite_batch(rows), strict=True))
        self.is_right = np.array([verdict(row, result.text) in GOOD for row, result in pairs])
        # A turn that is taken for another language is sent whatever its confidence.
        always = [rewriter.is_unsure(row, replace(result, confidence=1)) for row, result in pairs]
        self.confidences = np.where(always, -1, [result.confidence for _, result in pairs])
        if rewriter.min_confidence is None:
            raise ValueError("Name one model, not auto.")
        self.default = rewriter.min_confidence

    def at(self, min_confidence: float) -> Point:
        sent = self.confidences < min_confidence
        return Point(100 * sent.mean(), 100 * (sent | self.is_right).mean())

    def curve(self) -> list[Point]:
        """One point for each `min_confidence` that makes a difference, from the lowest."""
        return [self.at(least) for least in np.unique([0, *self.confidences[self.confidences >= 0], np.inf])]

    def sent_for(self, right: float) -> float:
        """The smallest share to send for this share to be right."""
        return next(point.sent for point in self.curve() if point.right >= right - 1e-9)
