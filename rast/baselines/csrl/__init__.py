"""Conversational semantic role labelling (Xu et al.), and the baseline that reads its triples (RaST, section 6.1)."""

from pathlib import Path

from ..stored import model_type

MODEL_TYPE = "rast_labeller"


def is_labeller(folder: str | Path) -> bool:
    return model_type(folder) == MODEL_TYPE
