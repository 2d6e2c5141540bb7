"""The files of a model's folder, as both back ends read them."""

import json
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Any

from safetensors import SafetensorError

from ..core.settings_rast import Settings

ADAPTER_VERSION = 1
ADAPTER_FILE, WEIGHTS_FILE = "rast_adapter.json", "adapter.safetensors"
TOKENIZER_FILE, ONNX_FOLDER = "tokenizer.json", "onnx"
LORA_A, LORA_B = ".lora_A.weight", ".lora_B.weight"
_ADAPTER_FIELDS = ("format_version", "encoder", "revision", "rank", "alpha")
# transformers can also build a tokenizer from one of these.
_VOCABULARIES = ("vocab.*", "*.model")


def read_json(path: Path, required: Iterable[str] = ()) -> dict[str, Any]:
    try:
        value = json.loads(path.read_bytes())
    except ValueError as error:
        raise ValueError(f"{path} is damaged ({error}): mend it, or get it again.") from None
    if not isinstance(value, dict):
        raise ValueError(f"{path} is damaged (it holds no JSON object): mend it, or get it again.")
    if missing := [key for key in required if key not in value]:
        raise ValueError(f"{path} is damaged (it lacks '{missing[0]}'): mend it, or get it again.")
    return value


def read_fields(folder: Path, name: str | Path) -> dict[str, Any]:
    """All of `config.json`. `name` is what the user calls the model."""
    values = read_json(folder / "config.json") if (folder / "config.json").is_file() else {}
    if values.get("model_type") != "rast":
        raise ValueError(f"{name} is not a rast model: `rast train` and `rast export` write folders that are.")
    return values


def read_settings(folder: Path, name: str | Path) -> Settings:
    values = read_fields(folder, name)
    settings = Settings(**{field.name: values[field.name] for field in fields(Settings) if field.name in values})
    settings.check()
    return settings


def read_adapter_fields(folder: Path) -> dict[str, Any]:
    """`encoder`, `revision`, `rank` and `alpha`."""
    if (version := read_json(folder / ADAPTER_FILE).get("format_version", 0)) > ADAPTER_VERSION:
        raise ValueError(f"{folder} has adapter format version {version}: upgrade rast to read it.")
    values = read_json(folder / ADAPTER_FILE, _ADAPTER_FIELDS)
    return {key: values[key] for key in _ADAPTER_FIELDS[1:]}


def check_tokenizer(folder: Path) -> None:
    """Without a vocabulary, transformers would make up a tokenizer of the special tokens alone."""
    if not any(any(folder.glob(pattern)) for pattern in (TOKENIZER_FILE, *_VOCABULARIES)):
        raise FileNotFoundError(f"{folder} lacks {TOKENIZER_FILE}: copy it there, or save the model's tokenizer there.")


def make_readable(folder: Path) -> None:
    """safetensors writes for the owner alone, and a container's user is often someone else."""
    for path in folder.glob("*.safetensors"):
        shutil.copymode(folder / "config.json", path)


@contextmanager
def reading_weights(name: str | Path) -> Iterator[None]:
    try:
        yield
    except SafetensorError as error:
        raise ValueError(f"The weights of {name} are damaged ({error}): get them again.") from error


def misfit(name: str | Path, missing: Iterable[str], unused: Iterable[str]) -> ValueError:
    return ValueError(
        f"{name} does not fit its config: missing weights {sorted(missing)[:3]}, unused {sorted(unused)[:3]}."
    )


def download_error(encoder: str) -> OSError:
    return OSError(
        f"Could not load the encoder {encoder}, which downloads from the Hugging Face Hub on first use: check its name "
        "and the network, or use a folder made by `rast export` on a connected machine."
    )
