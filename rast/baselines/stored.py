"""The folders that baselines and the role labeller are saved in."""

import json
from pathlib import Path
from typing import Any


def model_type(folder: str | Path) -> str | None:
    config = Path(folder) / "config.json"
    return json.loads(config.read_bytes()).get("model_type") if config.is_file() else None


def load_whole(model_class: Any, folder: str | Path) -> Any:
    """transformers would make up missing weights, and drop unused ones."""
    model, report = model_class.from_pretrained(folder, use_safetensors=True, output_loading_info=True)
    if wrong := sorted([*report["missing_keys"], *report["unexpected_keys"]]):
        raise ValueError(f"{folder} does not fit its config: missing or unused weights {wrong[:3]}.")
    return model
