"""Conversational semantic role labelling (Xu et al.), and the baseline that reads its triples (RaST, section 6.1)."""

import json
from pathlib import Path

MODEL_TYPE = "rast_labeller"


def is_labeller(folder: str | Path) -> bool:
    config = Path(folder) / "config.json"
    return config.is_file() and json.loads(config.read_bytes()).get("model_type") == MODEL_TYPE
