import math
from random import Random

import pytest

from rast.core.edits_rast import Edit
from rast.core.proposals_rast import Proposal
from rast.training.calibration import fit_calibration


def test_an_overconfident_model_is_brought_to_its_real_accuracy():
    random, proposals, rows = Random(0), [], []
    for _ in range(2000):
        proposals.append(Proposal("is it big", False, (Edit(3, 5, "Oslo"),), 5.0, math.log(0.99)))
        rewrite = random.choices(["is it big", "is Oslo big", "is Bergen big"], [0.2, 0.6, 0.2])[0]
        rows.append({"utterance": "is it big", "rewrite": rewrite})
    calibration = fit_calibration(proposals, rows)
    assert proposals[0].result(0, 0).confidence > 0.98
    assert proposals[0].result(0, 0, calibration).confidence == pytest.approx(0.6, abs=0.03)
    assert proposals[0].result(1, 0, calibration).confidence == pytest.approx(0.2, abs=0.03)


def test_with_no_rows_the_models_own_probabilities_stay():
    assert fit_calibration([], []) == [1, 0, 0, 0, 1, 0]
