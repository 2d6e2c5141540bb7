"""CANARD: questions about a Wikipedia section. The context opens with the article's and the section's title."""

from collections.abc import Iterator
from pathlib import Path

from .base import NUMBER, TEXT, DialogueBuilder, Row, read_json, text_lines


class Canard(DialogueBuilder):
    corpus = "canard"
    language = "en"
    credit = "Elgohary et al. 2019, Can You Unpack That? Learning to Rewrite Questions-in-Context"
    licence = "CC BY-SA 4.0"
    url = "https://obj.umiacs.umd.edu/elgohary/CANARD_Release.zip"
    files = {"train": ("train.json",), "validation": ("dev.json",), "test": ("test.json", "test.txt")}
    columns = {"dialogue_id": TEXT, "turn": NUMBER, "title": TEXT}

    def read(self, path: Path, split: str, part: str) -> Iterator[Row]:
        if path.suffix == ".json":
            for row in read_json(path):
                yield _row(row["QuAC_dialog_id"], row["History"], row["Question"], row["Rewrite"])
            return
        dialogue = 0
        for number, line in text_lines(path):
            fields = line.split("\t")
            if len(fields) < 4:
                raise ValueError(f"{path}, line {number}: expected title, section, turns, question and rewrite.")
            dialogue += len(fields) == 4
            yield _row(str(dialogue), fields[:-2], *fields[-2:])


def _row(dialogue_id: str, history: list[str], question: str, rewrite: str) -> Row:
    columns = {"dialogue_id": dialogue_id, "turn": len(history) // 2, "title": history[0]}
    return {"context": history, "utterance": question, "rewrite": rewrite, **columns}
