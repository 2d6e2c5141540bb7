"""TREC CAsT 2021 and 2022: search conversations, in which the answers are passages."""

from collections.abc import Iterator
from pathlib import Path

from .base import NUMBER, TEXT, DialogueBuilder, Row, read_json


class Cast(DialogueBuilder):
    corpus = "cast"
    language = "en"
    credit = "the organisers of the TREC Conversational Assistance Track, 2021 and 2022"
    licence = "MIT"
    url = "https://raw.githubusercontent.com/daltonj/treccastweb/master/"
    parts = {
        "2021": {"train": ("2021/2021_manual_evaluation_topics_v1.0.json", "2021.json")},
        "2022": {"train": ("2022/2022_evaluation_topics_flattened_duplicated_v1.0.json", "2022.json")},
    }
    columns = {"dialogue_id": TEXT, "turn": NUMBER}

    def read(self, path: Path, split: str, part: str) -> Iterator[Row]:
        # A 2022 topic is a tree, and each path through it repeats the turns that it shares.
        seen = set()
        for topic in read_json(path):
            context: list[str] = []
            for number, turn in enumerate(topic["turn"], 1):
                utterance = turn.get("raw_utterance") or turn["utterance"]
                if (topic["number"], turn["number"]) not in seen:
                    seen.add((topic["number"], turn["number"]))
                    texts = {"context": context, "utterance": utterance, "rewrite": turn["manual_rewritten_utterance"]}
                    yield {**texts, "dialogue_id": str(topic["number"]), "turn": number}
                context = [*context, utterance, turn.get("passage") or turn.get("response") or ""]
