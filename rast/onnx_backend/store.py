"""Where a model's graph is: in the model's folder, or else in a cache."""

import hashlib
import json
import logging
from pathlib import Path
from typing import Any

from filelock import FileLock
from huggingface_hub import constants

from ..adapter import ADAPTER_FILE
from ..loading import load_model
from .conversion import convert

logger = logging.getLogger(__name__)

FORMAT_VERSION = 1


def graph_name(folder: Path) -> str:
    """It is named after the weights, so that a graph of other weights is never used."""
    files = sorted(folder.glob("*.safetensors"))
    if (adapter := folder / ADAPTER_FILE).is_file():
        # An encoder on the Hub is pinned by its revision, and a local one only by its weights.
        files += [adapter, *sorted(Path(json.loads(adapter.read_bytes())["encoder"]).glob("*.safetensors"))]
    digest = hashlib.sha256()
    for path in files:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return f"encoder-v{FORMAT_VERSION}-{digest.hexdigest()[:16]}.onnx"


def find_graph(folder: Path, **hub: Any) -> Path:
    """Convert on first need. Of several processes that start at once, one converts and the others wait."""
    name = graph_name(folder)
    cached = Path(hub.get("cache_dir") or constants.HF_ASSETS_CACHE).expanduser() / "rast" / name
    if found := next(filter(Path.is_file, (folder / name, cached)), None):
        return found
    try:
        cached.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(cached.with_suffix(".lock")).acquire()
    except OSError as error:
        raise OSError(
            f"Cannot write the ONNX cache {cached.parent}: set HF_ASSETS_CACHE to another folder, or convert ahead "
            "with `rast export --onnx`."
        ) from error
    with lock:
        if not cached.is_file():
            logger.info("Converting the encoder to ONNX, once.")
            convert(load_model(folder, **hub)[0], cached)
    return cached
