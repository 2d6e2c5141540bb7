"""PEFT LoRA on every linear layer of the encoder, with the heads trained in full."""

from collections.abc import Mapping
from copy import deepcopy
from functools import partial

import torch
from peft import LoraConfig, PeftConfig, PeftModel, get_peft_model, get_peft_model_state_dict, set_peft_model_state_dict
from peft.tuners.lora import Linear

from ..core.modeling_rast import RastModel
from .int8 import Int8Linear
from .recipe import Lora

_PREFIX = "base_model.model."


def with_peft(model: RastModel, config: PeftConfig) -> PeftModel:
    """Unless the config names others, it gets every linear layer of the encoder, and all else trained in full."""
    config = deepcopy(config)
    if getattr(config, "target_modules", None) in (None, "all-linear"):
        layers = model.encoder.named_modules(prefix="encoder")
        config.target_modules = [name for name, layer in layers if isinstance(layer, torch.nn.Linear)]
    if not getattr(config, "modules_to_save", None):
        config.modules_to_save = [name for name, _ in model.named_children() if name != "encoder"]
    return get_peft_model(model, config)


def add_lora(model: RastModel, lora: Lora, weights: Mapping[str, torch.Tensor] | None = None) -> PeftModel:
    """`weights` are those of an adapter whose training goes on."""
    wrapped = with_peft(model, LoraConfig(r=lora.rank, lora_alpha=lora.alpha))
    if weights:
        current = get_peft_model_state_dict(wrapped, save_embedding_layers=False)
        set_peft_model_state_dict(
            wrapped, current | {_PREFIX + name: weights[name] for name in weights if ".lora_" in name}
        )
    return wrapped


def adapter_weights(model: PeftModel) -> dict[str, torch.Tensor]:
    state = get_peft_model_state_dict(model, save_embedding_layers=False)
    return {name.removeprefix(_PREFIX): value.detach().cpu().half().float() for name, value in state.items()}


def fuse_layers(model: PeftModel, dtype: torch.dtype, int8: bool = False) -> None:
    """Cast the frozen weights once instead of at each step. That loses precision, so never merge into them."""
    for layer in model.modules():
        if isinstance(layer, Linear):
            base = Int8Linear(layer.base_layer) if int8 else layer.base_layer.to(dtype)
            layer.forward = partial(_fused_forward, layer, base, dtype)


def _fused_forward(layer: Linear, base: torch.nn.Module, dtype: torch.dtype, inputs: torch.Tensor) -> torch.Tensor:
    """PEFT's forward scales and adds full-width outputs, which on a CPU costs a tenth of a step."""
    flat = inputs.flatten(0, -2).to(dtype)
    output = base(flat)
    if not layer.disable_adapters:
        (name,) = layer.active_adapters
        output.addmm_(layer.lora_A[name](flat) * layer.scaling[name], layer.lora_B[name].weight.to(flat.dtype).T)
    return output.unflatten(0, inputs.shape[:-1])
