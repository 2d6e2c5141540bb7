"""The model that a run starts from."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import torch
from huggingface_hub import hf_hub_download
from transformers import AutoConfig, AutoTokenizer

from ..core.configuration_rast import RastConfig
from ..core.dialogue_rast import parse_dialogue
from ..core.modeling_rast import RastModel
from ..core.settings_rast import FORMAT_VERSION
from ..data.rows import Row
from ..inference.adapter import ADAPTER_FILE, Adapter, with_pretrained_encoder
from ..inference.loading import download_error, find_model, load_model
from ..inference.rewriter import AUTO
from ..inference.routing import choose_language
from ..tagging import choose_connectives
from .recipe import Recipe

# The shapes of trained weights, or what they expect as input, depend on these.
_FIXED = ("head_size", "hints", "change_head", "lowercase")


class Start(NamedTuple):
    """`adapter` is set if the result can be saved as one. Its LoRA weights, if any, are not yet in `model`."""

    model: RastModel
    tokenizer: Any
    adapter: Adapter | None


def start_model(recipe: Recipe, rows: Sequence[Row]) -> Start:
    """For a distillation, this is the teacher."""
    settings = recipe.model.model_dump(exclude_none=True)
    if recipe.encoder:
        settings["connectives"] = choose_connectives(rows, recipe.model.connectives)
        return _from_encoder(recipe, recipe.encoder, settings)
    name = _bundled_for(rows) if recipe.start_from == AUTO else str(recipe.start_from)
    return Start(*load_model(name), None) if recipe.distil else _from_model(recipe, name, settings, rows)


def layer_of(name: str) -> int:
    """The encoder layer that a weight belongs to, or -1."""
    found = re.search(r"encoder\.(?:.*\.)?layers?\.(\d+)\.", name)
    return int(found[1]) if found else -1


def _bundled_for(rows: Sequence[Row]) -> str:
    languages = Counter(filter(None, (choose_language(parse_dialogue(row)) for row in rows)))
    if not languages:
        raise ValueError("No bundled model suits these rows: name one with --model, or start from an --encoder.")
    return languages.most_common(1)[0][0]


def _from_encoder(recipe: Recipe, encoder: str, settings: dict[str, Any]) -> Start:
    is_local = Path(encoder).is_dir()
    try:
        # The Hub's cache names a snapshot's folder after its commit.
        revision = None if is_local else Path(hf_hub_download(encoder, "config.json")).parent.name
        encoder_config = AutoConfig.from_pretrained(encoder, revision=revision, trust_remote_code=False)
        encoder_config.num_hidden_layers = recipe.encoder_layers or encoder_config.num_hidden_layers
        tokenizer = AutoTokenizer.from_pretrained(encoder, revision=revision, trust_remote_code=False)
        settings.setdefault("window", min(RastConfig.window, encoder_config.max_position_embeddings - 2))
        model = with_pretrained_encoder(
            RastConfig(encoder_config=encoder_config, **settings), encoder, revision=revision
        )
    except OSError as error:
        raise download_error(encoder) from error
    # As large as the keys that they compete with.
    torch.nn.init.normal_(model.heads.special_keys.weight, std=0.5)
    _silence_hints(model)
    name = str(Path(encoder).absolute()) if is_local else encoder
    adapter = Adapter(name, revision, recipe.lora.rank, recipe.lora.alpha, {}) if recipe.lora else None
    return Start(model, tokenizer, adapter)


def _from_model(recipe: Recipe, name: str, settings: dict[str, Any], rows: Sequence[Row]) -> Start:
    folder = find_model(name)
    trained, tokenizer = load_model(folder)
    old = trained.config
    for key in _FIXED:
        if settings.get(key, getattr(old, key)) != getattr(old, key):
            raise ValueError(f"'{key}' is {getattr(old, key)} in {name}, and cannot change in a trained model.")
    settings["connectives"] = choose_connectives(rows, recipe.model.connectives, old.connectives)
    config = RastConfig.from_dict(old.to_dict() | settings | {"format_version": FORMAT_VERSION})

    depth = config.encoder_config.num_hidden_layers
    if (recipe.encoder_layers or depth) > depth:
        raise ValueError(f"'encoder_layers' may be at most {depth}, as in {name}.")
    config.encoder_config.num_hidden_layers = depth = recipe.encoder_layers or depth

    adapter = Adapter.read(folder) if recipe.lora and (folder / ADAPTER_FILE).is_file() else None
    if adapter and recipe.lora and adapter.rank == recipe.lora.rank and adapter.alpha == recipe.lora.alpha:
        model = with_pretrained_encoder(config, adapter.encoder, revision=adapter.revision)
        adapter = replace(
            adapter, weights={key: value for key, value in adapter.weights.items() if layer_of(key) < depth}
        )
    else:
        model, adapter = RastModel(config), None
        model.encoder.load_state_dict(trained.encoder.state_dict(), strict=False)
    _silence_hints(model)
    # New connectives and hints are new rows at the end of a table; all else has its old shape.
    state = model.state_dict()
    for key, value in trained.state_dict().items():
        if not key.startswith("encoder.") and key in state:
            state[key][: len(value)] = value[: len(state[key])]
    return Start(model, tokenizer, adapter)


def _silence_hints(model: RastModel) -> None:
    """So that the encoder starts out as it was trained."""
    for table in filter(None, (model.hints, model.late_hints)):
        torch.nn.init.zeros_(table.weight)
