"""TASK: restaurant dialogues, in which a turn has variants with ellipsis and with coreference."""

from collections.abc import Iterator
from pathlib import Path

from .base import NUMBER, TEXT, DialogueBuilder, Row, read_json

_FIRST_TEST_DIALOGUE = 540
_VARIANTS = {
    "ellipsis": "transcript_with_ellipsis",
    "coreference": "transcript_with_coreference",
    "transcript": "transcript",
}


class Task(DialogueBuilder):
    corpus = "task"
    language = "en"
    credit = "Quan et al. 2019, GECOR: An End-to-End Generative Ellipsis and Co-reference Resolution Model"
    licence = "CC BY 4.0"
    url = (
        "https://raw.githubusercontent.com/terryqj0107/GECOR/dc7d9d805b0c34240941e8d359eecc7b75bd7a9e/"
        "CamRest676_for_coreference_and_ellipsis_resolution/"
    )
    files = dict.fromkeys(("train", "test"), ("CamRest676_annotated.json",))
    columns = {"dialogue_id": TEXT, "turn": NUMBER, "variant": TEXT}

    def read(self, path: Path, split: str, part: str) -> Iterator[Row]:
        for dialogue in read_json(path):
            if (dialogue["dialogue_id"] >= _FIRST_TEST_DIALOGUE) != (split == "test"):
                continue
            context: list[str] = []
            for number, turn in enumerate(dialogue["dial"], 1):
                user = turn["usr"]
                variants: dict[str, str] = {}
                for variant, key in _VARIANTS.items():
                    if user[key].strip():
                        variants.setdefault(user[key].strip(), variant)
                # A test turn is its first variant, as in RUN. In training, each variant is a row.
                for utterance, variant in list(variants.items())[: 1 if split == "test" else None]:
                    yield {
                        "context": context,
                        "utterance": utterance,
                        "rewrite": user["transcript_complete"].strip(),
                        "dialogue_id": str(dialogue["dialogue_id"]),
                        "turn": number,
                        "variant": variant,
                    }
                context = [*context, user["transcript"].strip(), turn["sys"]["sent"].strip()]
