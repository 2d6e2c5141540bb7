"""Fit `confidence` on dev rows."""

from collections.abc import Sequence

import numpy as np

from ..core.proposals_rast import Proposal
from ..core.settings_rast import Settings
from ..data.rows import Row
from ..evaluation.verdicts import verdict

# Draws the weights to the model's own probabilities, which a few rows should not overrule.
_PRIOR = 3.0
_STEPS = 200


def fit_calibration(proposals: Sequence[Proposal], rows: Sequence[Row]) -> list[float]:
    """Two logistic regressions: whether a row needs a change, and on those that do, whether ours is right."""
    ran = [(proposal, row) for proposal, row in zip(proposals, rows, strict=True) if not proposal.reason]
    evidence = np.array([proposal.evidence() for proposal, _ in ran]).reshape(-1, 3)
    verdicts = np.array([verdict(row, proposal.result(0, 0).text) for proposal, row in ran], str)
    needed, start = ~np.isin(verdicts, ("kept", "needless")), np.array(Settings.calibration)
    weights = _regress(evidence, needed, start[:3]), _regress(evidence[needed], verdicts[needed] == "right", start[3:])
    return np.concatenate(weights).round(4).tolist()


def _regress(inputs: np.ndarray, outcomes: np.ndarray, start: np.ndarray) -> np.ndarray:
    # Newton's steps under the largest curvature that the loss can have, so none overshoots.
    curvature, weights = inputs.T @ inputs / 4 + _PRIOR * np.eye(len(start)), start
    for _ in range(_STEPS):
        errors = (1 + np.tanh(inputs @ weights / 2)) / 2 - outcomes
        weights = weights - np.linalg.solve(curvature, inputs.T @ errors + _PRIOR * (weights - start))
    return weights
