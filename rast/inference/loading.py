"""The one loader: a bundled name, a folder or a Hub id, whether it holds a whole model or an adapter."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import snapshot_download
from safetensors import SafetensorError
from transformers import AutoConfig, AutoTokenizer

from ..core.configuration_rast import RastConfig
from ..core.modeling_rast import RastModel
from .adapter import ADAPTER_FILE, Adapter, quiet_transformers, with_pretrained_encoder

BUNDLED = Path(__file__).parents[1] / "models"
_MODEL_FILES = ["*.json", "*.safetensors", "*.txt", "*.model"]


def bundled_names() -> list[str]:
    return sorted(path.parent.name for path in BUNDLED.glob("*/config.json"))


def find_model(name: str | Path, revision: str | None = None, *, also: Sequence[str] = (), **hub: Any) -> Path:
    """A bundled name wins over a folder of that name, which can be given as `./name`. `also` are files to download."""
    if name in bundled_names():
        return BUNDLED / name
    if Path(name).is_dir():
        return Path(name)
    unknown = f"Unknown model '{name}': give a bundled name ({', '.join(bundled_names())}), a folder or a Hub id"
    if not isinstance(name, str) or name.count("/") != 1 or name.startswith((".", "/", "~")):
        raise FileNotFoundError(f"{unknown} (org/name).")
    try:
        return Path(snapshot_download(name, revision=revision, allow_patterns=[*_MODEL_FILES, *also], **hub))
    except Exception as error:  # the Hub client's errors and those of its HTTP library share no base
        raise OSError(f"{unknown}. It could not be fetched from the Hub: check the name, token and network.") from error


def load_model(name: str | Path, revision: str | None = None, **hub: Any) -> tuple[RastModel, Any]:
    """The model, merged and in fp32, and its tokenizer. `hub` is `token`, `cache_dir` and `local_files_only`."""
    folder = find_model(name, revision, **hub)
    config = read_config(folder, name)
    try:
        model = _from_adapter(folder, config, hub) if (folder / ADAPTER_FILE).is_file() else _whole(folder, config)
    except SafetensorError as error:
        raise ValueError(f"The weights of {name} are damaged ({error}): get them again.") from error
    return model, read_tokenizer(folder)


def read_config(folder: Path, name: str | Path) -> RastConfig:
    config = AutoConfig.from_pretrained(folder, trust_remote_code=False) if (folder / "config.json").is_file() else None
    if not isinstance(config, RastConfig):
        raise ValueError(f"{name} is not a rast model: `rast train` and `rast export` write folders that are.")
    return config


def read_tokenizer(folder: Path) -> Any:
    return AutoTokenizer.from_pretrained(folder, trust_remote_code=False)


def download_error(encoder: str) -> OSError:
    return OSError(
        f"Could not load the encoder {encoder}, which downloads from the Hugging Face Hub on first use: check its name "
        "and the network, or use a folder made by `rast export` on a connected machine."
    )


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
        raise ValueError(f"{folder} does not fit its config: missing weights {missing[:3]}, unused {unused[:3]}.")
    return model
