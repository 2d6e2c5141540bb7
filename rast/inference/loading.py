"""The one loader: a bundled name, a folder or a Hub id, whether it holds a whole model or an adapter.

Importing this needs no torch.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..support.extras import require_torch
from .stored import ONNX_FOLDER, download_error, reading_weights  # noqa: F401

if TYPE_CHECKING:
    from ..core.configuration_rast import RastConfig
    from ..core.modeling_rast import RastModel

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
    from huggingface_hub import snapshot_download

    files: dict[str, Any] = {
        "allow_patterns": [*_MODEL_FILES, *also],
        "ignore_patterns": None if also else f"{ONNX_FOLDER}/*",
    }
    try:
        return Path(snapshot_download(name, revision=revision, **files, **hub))
    except Exception as error:  # the Hub client's errors and those of its HTTP library share no base
        raise OSError(f"{unknown}. It could not be fetched from the Hub: check the name, token and network.") from error


def load_model(name: str | Path, revision: str | None = None, **hub: Any) -> tuple["RastModel", Any]:
    """The model, merged and in fp32, and its tokenizer. `hub` is `token`, `cache_dir` and `local_files_only`."""
    folder = find_model(name, revision, **hub)
    config, tokenizer = read_config(folder, name), read_tokenizer(folder)
    with reading_weights(name):
        return _torch_backend().read_model(folder, config, **hub), tokenizer


def read_config(folder: Path, name: str | Path) -> "RastConfig":
    return _torch_backend().read_config(folder, name)


def read_tokenizer(folder: Path) -> Any:
    return _torch_backend().read_tokenizer(folder)


def _torch_backend() -> Any:
    require_torch("The torch backend")
    from . import torch_backend

    return torch_backend
