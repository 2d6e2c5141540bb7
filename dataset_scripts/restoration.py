"""Restoration-200K: Chinese social chat, in its official layout or as eight tab fields."""

import re
from collections.abc import Iterator
from pathlib import Path

from .base import DialogueBuilder, Row, tab_fields, text_lines


class Restoration(DialogueBuilder):
    corpus = "restoration"
    language = "zh"
    credit = "Pan et al. 2019, Improving Open-Domain Dialogue Systems via Multi-Turn Incomplete Utterance Restoration"
    licence = "none found"
    url = "https://ai.tencent.com/ailab/nlp/en/dialogue/datasets/Restoration-200K.zip"
    files = {
        "train": ("train.sr", "train.txt"),
        "validation": ("valid.sr", "valid.txt"),
        "test": ("test.sr", "test.txt"),
    }

    def read(self, path: Path, split: str, part: str) -> Iterator[Row]:
        return _official(path) if path.suffix == ".sr" else _tabbed(path)


def _tabbed(path: Path) -> Iterator[Row]:
    for *context, utterance, _next_reply, label, rewrite in tab_fields(path, 8):
        yield {"context": context, "utterance": utterance, "rewrite": utterance if label == "0" else rewrite}


def _official(path: Path) -> Iterator[Row]:
    records = list(_records(path))
    targets = path.with_suffix(".tr").read_text(encoding="utf-8-sig").removesuffix("\n").split("\n")
    if len(records) != len(targets):
        raise ValueError(f"{path} has {len(records)} records, but its .tr file has {len(targets)} lines.")
    for (context, utterance), target in zip(records, targets, strict=True):
        turns = [_unspaced(turn) for turn in context.split("<split>")]
        yield {"context": turns, "utterance": _unspaced(utterance), "rewrite": _unspaced(target)}


def _records(path: Path) -> Iterator[tuple[str, str]]:
    """A record is `context || utterance | ...`, and goes on in the next line if it is cut short."""
    pending = ""
    for _, line in text_lines(path):
        pending += line + " "
        if record := re.fullmatch(r"(.*?)\|\|(.*)\|[^|]*", pending):
            yield record[1], record[2]
            pending = ""
    if pending:
        raise ValueError(f"{path} ends in an unfinished record: expected 'context || utterance |'.")


def _unspaced(text: str) -> str:
    return "".join(text.split())
