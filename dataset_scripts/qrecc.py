"""QReCC: open-domain questions with answers, drawn from QuAC, Natural Questions and TREC CAsT."""

from collections.abc import Iterator
from pathlib import Path

from .base import NUMBER, TEXT, DialogueBuilder, Row, read_json


class Qrecc(DialogueBuilder):
    corpus = "qrecc"
    language = "en"
    credit = "Anantha et al. 2021, Open-Domain Question Answering Goes Conversational via Question Rewriting"
    licence = "CC BY-SA 3.0"
    url = "https://raw.githubusercontent.com/apple/ml-qrecc/main/dataset/qrecc_data.zip"
    files = {"train": ("qrecc_train.json", "sample.json"), "test": ("qrecc_test.json",)}
    columns = {"dialogue_id": TEXT, "turn": NUMBER, "source": TEXT}

    def read(self, path: Path, split: str, part: str) -> Iterator[Row]:
        for row in read_json(path):
            yield {
                "context": row["Context"],
                "utterance": row["Question"],
                "rewrite": row["Rewrite"],
                "dialogue_id": str(row["Conversation_no"]),
                "turn": row["Turn_no"],
                "source": row["Conversation_source"],
            }
