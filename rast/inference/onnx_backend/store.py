"""Where a model's graphs are: in the model's folder, or else in a cache."""

import hashlib
import json
import logging
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock
from huggingface_hub import constants

from ...core.modeling_rast import RastModel
from ..adapter import ADAPTER_FILE
from ..loading import load_model, read_config
from .conversion import convert_encoder, convert_heads

logger = logging.getLogger(__name__)

FORMAT_VERSION = 1


class Graphs(NamedTuple):
    encoder: Path
    heads: Path

    def write_missing(self, model: RastModel) -> None:
        for path, convert in ((self.encoder, convert_encoder), (self.heads, convert_heads)):
            if not path.is_file():
                convert(model, path)


def name_graphs(folder: Path) -> Graphs:
    """They are named after the weights and the settings in them, so that another model's are never used."""
    files = sorted(folder.glob("*.safetensors"))
    if (adapter := folder / ADAPTER_FILE).is_file():
        # An encoder on the Hub is pinned by its revision, and a local one only by its weights.
        files += [adapter, *sorted(Path(json.loads(adapter.read_bytes())["encoder"]).glob("*.safetensors"))]
    digest = hashlib.sha256()
    for path in files:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    encoder = folder / f"encoder-v{FORMAT_VERSION}-{digest.hexdigest()[:16]}.onnx"
    config = read_config(folder, folder)
    digest.update(json.dumps([config.max_spans, config.connectives, config.insert_from, config.length_bonus]).encode())
    return Graphs(encoder, folder / f"heads-v{FORMAT_VERSION}-{digest.hexdigest()[:16]}.onnx")


def find_graphs(folder: Path, **hub: Any) -> Graphs:
    """Convert on first need. Of several processes that start at once, one converts and the others wait.

    A folder with the encoder's graph is taken as it is, even without that of the heads: nothing may be writable.
    """
    own = name_graphs(folder)
    if own.encoder.is_file():
        return own
    cache = Path(hub.get("cache_dir") or constants.HF_ASSETS_CACHE).expanduser() / "rast"
    cached = Graphs(*(cache / path.name for path in own))
    if all(map(Path.is_file, cached)):
        return cached
    try:
        cache.mkdir(parents=True, exist_ok=True)
        lock = FileLock(cached.encoder.with_suffix(".lock")).acquire()
    except OSError as error:
        if cached.encoder.is_file():
            return cached
        raise OSError(
            f"Cannot write the ONNX cache {cache}: set HF_ASSETS_CACHE to another folder, or convert ahead "
            "with `rast export --onnx`."
        ) from error
    with lock:
        if not all(map(Path.is_file, cached)):
            logger.info("Converting the model to ONNX, once.")
            cached.write_missing(load_model(folder, **hub)[0])
    return cached
