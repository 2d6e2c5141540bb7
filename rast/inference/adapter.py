"""Adapter folders: LoRA weights and heads, over an encoder that lives on the Hub."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from transformers import AutoModel
from transformers.utils import logging

from ..core.configuration_rast import RastConfig
from ..core.modeling_rast import RastModel
from .stored import ADAPTER_FILE, LORA_A, LORA_B, WEIGHTS_FILE, make_readable, misfit, read_adapter_fields
from .stored import ADAPTER_VERSION as FORMAT_VERSION


@dataclass(frozen=True)
class Adapter:
    """`weights` holds `<layer>.lora_A.weight` and `<layer>.lora_B.weight`, and all that is outside the encoder."""

    encoder: str
    revision: str | None
    rank: int
    alpha: float
    weights: Mapping[str, torch.Tensor]

    @classmethod
    def read(cls, folder: Path) -> "Adapter":
        fields = read_adapter_fields(folder)
        return cls(**fields, weights={name: value.float() for name, value in load_file(folder / WEIGHTS_FILE).items()})

    def write(self, folder: Path, config: RastConfig, tokenizer: Any) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        fields = {"format_version": FORMAT_VERSION, **asdict(self)}
        save_file({name: value.half() for name, value in fields.pop("weights").items()}, folder / WEIGHTS_FILE)
        (folder / ADAPTER_FILE).write_text(json.dumps(fields, indent=2) + "\n", encoding="utf-8")
        # An adapter holds no code for `auto_map` to name.
        settings = {key: value for key, value in json.loads(config.to_json_string()).items() if key != "auto_map"}
        (folder / "config.json").write_text(json.dumps(settings, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")
        tokenizer.save_pretrained(folder)
        make_readable(folder)

    def merge_into(self, model: RastModel) -> None:
        """Add the LoRA weights to the encoder's in fp32, and set the heads."""
        state, unused = model.state_dict(), dict(self.weights)
        layers = [
            f"encoder.{name}" for name, layer in model.encoder.named_modules() if isinstance(layer, torch.nn.Linear)
        ]
        heads = [name for name in state if not name.startswith("encoder.")]
        wanted = {*heads, *(layer + side for layer in layers for side in (LORA_A, LORA_B))}
        if wanted != set(unused):
            raise misfit("The adapter", wanted - set(unused), set(unused) - wanted)
        for layer in layers:
            state[f"{layer}.weight"].addmm_(
                unused[layer + LORA_B], unused[layer + LORA_A], alpha=self.alpha / self.rank
            )
        model.load_state_dict({name: unused[name] for name in heads}, strict=False)


def with_pretrained_encoder(config: RastConfig, encoder: str, **hub: Any) -> RastModel:
    """A model with new heads. The checkpoint may have more layers than the config, but no weight may be missing."""
    with quiet_transformers():
        pretrained, report = AutoModel.from_pretrained(
            encoder,
            config=config.encoder_config,
            dtype=torch.float32,
            use_safetensors=True,
            output_loading_info=True,
            **hub,
        )
    if missing := [name for name in report["missing_keys"] if not name.startswith("pooler.")]:
        raise ValueError(f"The encoder {encoder} lacks weights, such as {missing[0]}.")
    return RastModel(config, pretrained).eval()


@contextmanager
def quiet_transformers() -> Iterator[None]:
    """We check the loading report ourselves; printed, it would alarm users about the unused pre-training head."""
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    # Reading weights takes a moment and needs no bar. A download has its own.
    hook = logging.set_tqdm_hook(lambda bar, args, kwargs: bar(*args, **kwargs | {"disable": True}))
    try:
        yield
    finally:
        logging.set_tqdm_hook(hook)
        logging.set_verbosity(verbosity)
