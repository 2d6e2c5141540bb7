"""DIR: the questions of SParC and CoSQL, rewritten by clicking, with the trace of the clicks."""

import json
from collections.abc import Iterator
from pathlib import Path

from datasets import List, Value

from .base import NUMBER, TEXT, DialogueBuilder, Row, read_json
from .dir_trace import replay, spaced, trace_spans

_PARTS = ("sparc", "cosql")


class Dir(DialogueBuilder):
    corpus = "dir"
    language = "en"
    credit = "Li et al. 2023, DIR: A Large-Scale Dialogue Rewrite Dataset for Cross-Domain Conversational Text-to-SQL"
    licence = "see the source; built on SParC and CoSQL, which are CC BY-SA 4.0"
    url = "https://media.githubusercontent.com/media/Auracion/DIR/b0946f099a0d478f27ee3153ca8ab70e907c0010/"
    parts = {part: {"train": (f"{part}_train.json",), "validation": (f"{part}_dev.json",)} for part in _PARTS}
    checksums = {
        "sparc_train.json": "61aabebec4bdcfe5492ce5e099aaddaa6dab3ef84c971ac7e640b9e09c928b15",
        "sparc_dev.json": "1587e5abb16dda273275775404f76924e4f7d799b24de82acb54dae0bac4cee9",
        "cosql_train.json": "d2aa005cb5aca817b13d3c5efca11868fcdf6ca47a5be6502e156476da375c81",
        "cosql_dev.json": "e408c5cde463b2e54f163011d10770934a360fa132a2264b2ec28de443c312e9",
    }
    columns = {
        "dialogue_id": TEXT,
        "turn": NUMBER,
        "source": TEXT,
        "db_id": TEXT,
        "query": TEXT,
        "categories": List(TEXT),
        "hand_input": Value("bool"),
        # As JSON, so that whatever an action holds is carried through.
        "trace": TEXT,
        "trace_spans": List({"turn": NUMBER, "start": NUMBER, "end": NUMBER}),
        "trace_matches": Value("bool"),
    }

    def read(self, path: Path, split: str, part: str) -> Iterator[Row]:
        for dialogue in read_json(path):
            for row in dialogue_rows(dialogue):
                yield row | {"dialogue_id": f"{part}-{split}-{row['dialogue_id']}", "source": part}


def dialogue_rows(dialogue: Row) -> Iterator[Row]:
    # DIR's own files have no version, and those of `rast annotate` do.
    if (version := dialogue.get("format_version", 1)) > 1:
        raise ValueError(f"format version {version} needs a newer rast")
    turns = dialogue["rewrite_turn"]
    texts, tokens = [turn["raw_utt"] for turn in turns], [turn["raw_utt_tok"] for turn in turns]
    for index, turn in enumerate(turns):
        # `rast annotate` writes turns that are only context, too.
        if not turn.get("annotated", True):
            continue
        actions, rewritten, said = turn.get("action") or [], turn["is_rewritten"], tokens[: index + 1]
        gold = turn["re_utt_tok"] if rewritten else tokens[index]
        yield {
            "context": texts[:index],
            "utterance": texts[index],
            "rewrite": turn.get("re_utt") or (spaced(gold, texts[: index + 1], said) if rewritten else texts[index]),
            "dialogue_id": str(dialogue["dialog_idx"]),
            "turn": index + 1,
            "db_id": turn["db_id"],
            "query": turn["query"],
            "categories": list(dict.fromkeys(str(a["type"]) for a in actions if a.get("type") is not None)),
            "hand_input": bool(turn.get("useHandInput")),
            "trace": json.dumps(actions, ensure_ascii=False),
            "trace_spans": trace_spans(actions, index) if actions or not rewritten else None,
            "trace_matches": replay(actions, said) == gold,
        }
