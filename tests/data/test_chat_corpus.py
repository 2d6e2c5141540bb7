import json
import re

import datasets
import pytest
from huggingface_hub import DatasetCard
from tiny import write_jsonl

from rast.dataset_scripts.chat import ROWS
from rast.tagging.lexicon import FUNCTION_WORDS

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


def dialogues(language, split):
    batches = sorted((ROWS / language / split).glob("*.jsonl"))
    return [json.loads(line) for batch in batches for line in batch.read_bytes().splitlines()]


@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_shipped_rows_keep_the_rules(language):
    splits = {split: dialogues(language, split) for split in ("train", "dev", "test")}
    invented = []
    for split, chats in splits.items():
        for chat in chats:
            for row in (row for row in chat["followups"] if "rewrite" in row):
                assert split == "train" or row["contains"]
                said = " ".join([*chat["turns"][: row["at"]], row["utterance"]]).lower()
                words = set(re.findall(r"[a-z0-9]+|\w", row["rewrite"].lower())) - FUNCTION_WORDS - {"if", "under"}
                if any(word not in said for word in words):
                    invented.append(row["rewrite"])
    assert invented == []
    openings = [{tuple(chat["turns"][:2]) for chat in chats} for chats in splits.values()]
    assert len(set().union(*openings)) == sum(map(len, openings))
