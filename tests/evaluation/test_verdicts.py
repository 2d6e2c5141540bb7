import json

import pytest
from tiny import write_jsonl

from rast.evaluation.verdicts import sure_share, verdict

ROW = {"context": ["Ferry or train to Tallinn?"], "utterance": "is it slow", "rewrite": "is the night ferry slow"}
COMPLETE = {**ROW, "utterance": "Is fog common?", "rewrite": "Is fog common?"}
HAN = {"context": [], "utterance": "它贵吗", "rewrite": "渡轮贵吗"}


@pytest.mark.parametrize(
    ("row", "output", "expected"),
    [
        (COMPLETE, "is fog common?", "kept"),
        (COMPLETE, "Is fog common in Tallinn?", "needless"),
        (ROW, "Is it slow", "missed"),
        (ROW, "is a Night Ferry slow", "right"),
        (ROW, "is the ferry slow", "wrong"),
        (ROW | {"contains": ["Ferry"]}, "is the ferry slow", "right"),
        (ROW | {"contains": ["ferry"], "lacks": ["train"]}, "is ferry or train slow", "wrong"),
        (ROW, "is the night ferry", "wrong"),
        (ROW, "is the big old red night ferry slow", "right"),
        (ROW, "is the big old red rusty night ferry slow", "wrong"),
        (HAN, "红色夜间大型渡轮贵吗", "right"),
        (HAN, "红色夜间大型客渡轮贵吗", "wrong"),
    ],
)
def test_verdicts(row, output, expected):
    assert verdict(row, output) == expected


def test_the_sure_share_is_the_longest_run_that_is_nine_tenths_good():
    verdicts = ["wrong", *["right"] * 5, *["kept"] * 4, *["missed"] * 10]
    assert sure_share(verdicts, range(20, 0, -1)) == 50
    assert sure_share(verdicts, range(20)) == 0
    assert sure_share(verdicts[1:], [0.5] * 19) == 0  # the order of a file is no confidence


def test_evaluate_reports_them(rast, tmp_path):
    rows = [
        ROW | {"prediction": "is the night ferry slow", "confidence": 0.9},
        ROW | {"prediction": "is it slow", "confidence": 0.2},
        COMPLETE | {"prediction": "Is fog common?", "confidence": 0.8},
        COMPLETE | {"prediction": "Is ferry fog common?", "confidence": 0.1},
    ]
    path = write_jsonl(tmp_path / "rows.jsonl", rows)
    report = json.loads(rast("evaluate", "--predictions", path, "--json").out)
    assert [report[name] for name in ("resolved", "harmful", "sure_share")] == [50, 50, 50]
    assert "Sure share" in rast("evaluate", "--predictions", path).out
