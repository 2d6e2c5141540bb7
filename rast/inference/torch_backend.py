"""A folder's model on torch."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import safe_open
from transformers import AutoConfig, AutoTokenizer

from ..core.configuration_rast import RastConfig
from ..core.heads_rast import RastHeads
from ..core.modeling_rast import RastModel
from ..core.tags_rast import Layout
from .adapter import Adapter, quiet_transformers, with_pretrained_encoder
from .stored import ADAPTER_FILE, TOKENIZER_FILE, check_tokenizer, download_error, misfit, read_fields, read_json


class HeadsSession:
    """A folder's heads, run like their ONNX graph. The first exports had only the encoder's."""

    def __init__(self, folder: Path) -> None:
        self._heads = RastHeads(read_config(folder, folder)).eval()
        weights: dict[str, torch.Tensor] = {}
        for path in folder.glob("*.safetensors"):
            with safe_open(path, "pt") as file:
                names = [key for key in file.keys() if key.startswith("heads.")]  # noqa: SIM118
                weights |= {key.removeprefix("heads."): file.get_tensor(key) for key in names}
        try:
            self._heads.load_state_dict(weights)
        except RuntimeError as error:
            raise ValueError(f"The heads of {folder} do not fit its config.") from error

    @torch.inference_mode()
    def run(self, outputs: None, arrays: dict[str, np.ndarray]) -> list[np.ndarray]:
        states, *layout = map(torch.from_numpy, arrays.values())
        best = self._heads(states, Layout(*layout), "best")
        return [tensor.numpy() for tensor in (*best.tags[1:], best.change_logit, best.tag_log_prob)]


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
