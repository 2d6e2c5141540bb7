"""The Rewrite corpus: 20,000 Chinese dialogues of three turns."""

from collections.abc import Iterator
from pathlib import Path

from .base import DialogueBuilder, Row, tab_fields


class Rewrite(DialogueBuilder):
    corpus = "rewrite"
    language = "zh"
    credit = "Su et al. 2019, Improving Multi-turn Dialogue Modelling with Utterance ReWriter"
    licence = "none stated"
    url = "https://raw.githubusercontent.com/chin-gyou/dialogue-utterance-rewriter/5433e43af1b14d7d3a8d2142f26e46db4322c061/"
    files = dict.fromkeys(("train", "validation", "test"), ("corpus.txt",))

    def read(self, path: Path, split: str, part: str) -> Iterator[Row]:
        lines = list(tab_fields(path, 4, separator="\t\t"))
        # The RaST paper's 18,000, 1,000 and 1,000 lines.
        dev, test = len(lines) * 18 // 20, len(lines) * 19 // 20
        chosen = {"train": lines[:dev], "validation": lines[dev:test], "test": lines[test:]}[split]
        for *context, utterance, rewrite in chosen:
            yield {"context": context, "utterance": utterance, "rewrite": rewrite}
