"""CSRL on DuConv: the predicates of Chinese chats about films, with their arguments in any turn. It has no rewrites."""

import gzip
import json
import zlib
from collections.abc import Iterator
from pathlib import Path

from datasets import List, Value

from .base import NUMBER, TEXT, DialogueBuilder, Files, Row

_ARGUMENT = {"role": TEXT, "text": TEXT, "turn": NUMBER, "start": NUMBER, "speaker": Value("bool")}


class Csrl(DialogueBuilder):
    corpus = "csrl"
    language = "zh"
    credit = "Xu et al. 2021, Conversational Semantic Role Labeling"
    licence = "Apache-2.0"
    url = "https://github.com/syxu828/CSRL_dataset"
    files = {"validation": ("dev.jsonl.gz", "dev.jsonl"), "test": ("test.jsonl.gz", "test.jsonl")}
    columns = {"conversation_id": TEXT, "arguments": List(_ARGUMENT)}
    has_rewrites = False

    def read(self, path: Path, split: str, part: str) -> Iterator[Row]:
        try:
            content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise ValueError(f"{path} is not a whole gzip file.") from error
        for row in map(json.loads, filter(bytes.strip, content.splitlines())):
            yield {
                "context": row["context"],
                "utterance": row["utterance"],
                "conversation_id": str(row["conversation_id"]),
                "arguments": [{"turn": None, "start": None, "speaker": False, **found} for found in row["arguments"]],
            }

    def _download(self, files: Files) -> dict[str, Path]:
        raise FileNotFoundError(
            f"csrl is not downloaded: put the annotations of {self.url} in dev.jsonl and test.jsonl, "
            "in the layout of docs/data.md, and name their folder with --data-dir."
        )
