import json

import datasets
from huggingface_hub import DatasetCard
from tiny import write_jsonl

FOLLOWUPS = [
    {"at": 2, "kind": "pronoun", "utterance": "Is it big?", "rewrite": "Is a kite big?", "contains": ["kite"]},
    {"at": 2, "kind": "complete", "utterance": "Where do owls live?"},
]


def test_the_data_commands_take_the_chat_corpus(rast, tmp_path, monkeypatch):
    (batches := tmp_path / "rows/en/train").mkdir(parents=True)
    chat = {"domain": "birds", "turns": ["What is a kite?", "A bird."], "followups": FOLLOWUPS}
    write_jsonl(batches / "tidy-01.jsonl", [chat])
    monkeypatch.setattr("rast.dataset_scripts.chat.ROWS", tmp_path / "rows")

    assert json.loads(rast("data", "stats", "chat:en", "--json").out)["train"]["r_t"] == 50
    assert json.loads(rast("data", "check", "chat:en", "--json").out)["rows"] == 2
    assert rast("data", "export", "chat", tmp_path / "export").status == 0
    assert datasets.load_dataset(str(tmp_path / "export"), "en")["train"][0]["contains"] == ["kite"]
    card = DatasetCard.load(tmp_path / "export/README.md")
    assert (card.data.license, card.data.language) == ("apache-2.0", ["en"])
    assert "Model-written and model-labelled" in card.text
