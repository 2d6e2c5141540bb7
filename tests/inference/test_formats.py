"""What users stored with a release opens in every later one. These samples are never written again."""

import json

import datasets
import pytest
from tiny import FIXTURES
from transformers import AutoModel

from rast import Rewriter
from rast.baselines.csrl.labeller import RoleLabeller
from rast.baselines.systems import run_system
from rast.data.corpora import Corpora

ROWS = [
    {"context": ["Tell me about red kite."], "utterance": "Is it big?", "rewrite": "Is red kite big?"},
    {"context": ["Tell me about old mill."], "utterance": "Who owns old mill?", "rewrite": "Who owns old mill?"},
]


@pytest.mark.parametrize(
    "name", ["model-v1", "model-v2", "adapter-v1", "run-v1", "seq2seq-v1", "trans-pg-v1", "trans-pg-v2"]
)
def test_a_stored_model_gives_what_it_gave(name, monkeypatch):
    monkeypatch.chdir(FIXTURES)  # the adapter names its encoder by a relative path
    expected = json.loads((FIXTURES / "expected.json").read_bytes())[name]
    assert run_system(name, ROWS) == expected["texts"]
    if "scores" in expected:
        scores = [result.score for result in Rewriter.from_pretrained(name).rewrite_batch(ROWS)]
        assert scores == pytest.approx(expected["scores"], abs=1e-4)


def test_a_stored_labeller_gives_what_it_gave():
    labeller = RoleLabeller.from_pretrained(FIXTURES / "trans-pg-v2/labeller")
    assert labeller.model.config.format_version == 1
    assert labeller.label(ROWS)[0][0].triples() == [("Is", "ARG0", "red kite"), ("Is", "ARG1", "big")]


def test_a_stored_model_loads_through_auto_model():
    assert AutoModel.from_pretrained(FIXTURES / "model-v1").config.format_version == 1


def test_a_stored_data_set_opens():
    folder = str(FIXTURES / "dataset-v1")
    assert [{key: row[key] for key in ROWS[0]} for row in Corpora().rows(folder, "train")] == ROWS
    assert datasets.load_dataset(folder)["train"][0]["edits"][0]["text"] == "red kite"
