"""chat: assistant chats with follow-ups, written and labelled by a language model for this project."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from datasets import List

from .base import NUMBER, TEXT, DialogueBuilder, Row, text_lines

ROWS = Path(__file__).parent / "chat_rows"
_FOLDERS = {"train": "train", "validation": "dev", "test": "test"}


class Chat(DialogueBuilder):
    """Its files ship with rast, so there is nothing to download. Each holds one batch of dialogues."""

    corpus = "chat"
    language = "en, zh"
    credit = "The rast project. Model-written and model-labelled"
    licence = "Apache-2.0"
    url = "rast/dataset_scripts/chat_rows"
    parts = {
        language: {split: (f"{language}/{folder}",) for split, folder in _FOLDERS.items()} for language in ("en", "zh")
    }
    columns = {
        **dict.fromkeys(("dialogue_id", "batch", "style", "domain", "kind", "category"), TEXT),
        **{"turn": NUMBER, "contains": List(TEXT), "lacks": List(TEXT)},
    }

    def __init__(self, *args: Any, data_dir: str | Path | None = None, **kwargs: Any) -> None:
        super().__init__(*args, data_dir=ROWS, **kwargs)

    def read(self, path: Path, split: str, part: str) -> Iterator[Row]:
        for batch in sorted(path.glob("*.jsonl")):
            style = batch.stem.removeprefix(f"{path.name}-").partition("-")[0]
            for number, line in text_lines(batch):
                dialogue = json.loads(line)
                for followup in dialogue["followups"]:
                    yield {
                        "context": dialogue["turns"][: followup["at"]],
                        "utterance": followup["utterance"],
                        "rewrite": followup.get("rewrite", followup["utterance"]),
                        "dialogue_id": f"{part}-{batch.stem}-{number}",
                        "batch": batch.stem,
                        "style": style,
                        "domain": dialogue["domain"],
                        "kind": followup["kind"],
                        "category": followup.get("category"),
                        "turn": followup["at"] // 2,
                        "contains": followup.get("contains", []),
                        "lacks": followup.get("lacks", []),
                    }
