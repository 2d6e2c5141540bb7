"""A folder's model on torch."""

from pathlib import Path
from typing import Any

import torch
from transformers import AutoConfig, AutoTokenizer

from ..core.configuration_rast import RastConfig
from ..core.modeling_rast import RastModel
from .adapter import Adapter, quiet_transformers, with_pretrained_encoder
from .stored import ADAPTER_FILE, TOKENIZER_FILE, check_tokenizer, download_error, misfit, read_fields, read_json


def read_config(folder: Path, name: str | Path) -> RastConfig:
    read_fields(folder, name)
    return AutoConfig.from_pretrained(folder, trust_remote_code=False)


def read_tokenizer(folder: Path) -> Any:
    check_tokenizer(folder)
    try:
        return AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
    except Exception as error:  # the tokenizers library raises the bare class
        for path in folder.glob("*.json"):
            read_json(path)
        raise ValueError(f"Cannot read the tokenizer, {folder / TOKENIZER_FILE} ({error}): get it again.") from error


def read_model(folder: Path, config: RastConfig, **hub: Any) -> RastModel:
    return _from_adapter(folder, config, hub) if (folder / ADAPTER_FILE).is_file() else _whole(folder, config)


def _from_adapter(folder: Path, config: RastConfig, hub: dict[str, Any]) -> RastModel:
    adapter = Adapter.read(folder)
    try:
        model = with_pretrained_encoder(config, adapter.encoder, revision=adapter.revision, **hub)
    except OSError as error:
        raise download_error(adapter.encoder) from error
    adapter.merge_into(model)
    return model


def _whole(folder: Path, config: RastConfig) -> RastModel:
    with quiet_transformers():
        model, report = RastModel.from_pretrained(
            folder, config=config, dtype=torch.float32, use_safetensors=True, output_loading_info=True
        )
    missing, unused = sorted(report["missing_keys"]), sorted(report["unexpected_keys"])
    if missing or unused:
        raise misfit(folder, missing, unused)
    return model
