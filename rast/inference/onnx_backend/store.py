"""Where a model's graphs are: in its folder, in the package, or else in a cache, which also keeps prepared weights."""

import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from safetensors.numpy import save_file

from ...support.atomic import replacing
from ...support.extras import MissingExtraError
from ..stored import ADAPTER_FILE, ONNX_FOLDER
from .graphs import (
    FORMAT_VERSION,
    Graphs,
    digest,
    hash_weights,
    name_graphs,
    name_version_1_graphs,
    wanted_weights,
    write_missing,
)
from .weights import Arrays, map_arrays, pack

logger = logging.getLogger(__name__)

BUNDLED_GRAPHS = Path(__file__).parent / "bundled"


def find_graphs(folder: Path, **hub: Any) -> Graphs:
    """Convert on first need. Graphs of version 1 serve if the folder has no others, or if none can be made."""
    names, cache = name_graphs(folder), _cache(hub)
    own = names.within(folder / ONNX_FOLDER)
    if not all(map(Path.is_file, own)) and (old := _version_1(folder, folder)):
        return old
    places = zip(own, names.within(BUNDLED_GRAPHS), names.within(cache), strict=True)
    graphs = Graphs(*(next(filter(Path.is_file, paths), paths[-1]) for paths in places))
    if all(map(Path.is_file, graphs)):
        return graphs
    try:
        with _taking_turns(cache / "graphs"):
            write_missing(graphs, folder)
    except (_UnwritableError, MissingExtraError):
        if old := _version_1(folder, cache):
            return old
        raise
    return graphs


def find_weights(folder: Path, graphs: Graphs, int8: bool = False, **hub: Any) -> Arrays:
    """Merge and quantise on first need, into the cache."""
    wanted = wanted_weights(graphs)
    if not int8 and not (folder / ADAPTER_FILE).is_file():
        return pack(folder, wanted, int8, **hub)
    hashes = [each.hex() for each in hash_weights(folder)]
    path = _cache(hub) / f"weights-v{FORMAT_VERSION}-{digest(hashes, wanted, int8)}.safetensors"
    if not path.is_file():
        try:
            with _taking_turns(path):
                if not path.is_file():
                    logger.info("Preparing the model for ONNX Runtime, once.")
                    _write_weights(pack(folder, wanted, int8, **hub), path)
        except _UnwritableError as error:
            logger.warning("%s Until then, each start takes longer.", error)
            return pack(folder, wanted, int8, **hub)
    try:
        return map_arrays(path)
    except SafetensorError as error:
        raise ValueError(f"{path} is damaged: delete it, and it will be made again.") from error


def add_graphs(folder: Path) -> None:
    """With them, a whole model runs without torch, and needs nothing writable."""
    found = find_graphs(folder).files()
    (folder / ONNX_FOLDER).mkdir()
    for path in found:
        shutil.copyfile(path, folder / ONNX_FOLDER / path.name)


class _UnwritableError(OSError):
    def __init__(self, cache: Path) -> None:
        super().__init__(
            f"Cannot write the ONNX cache {cache}: set HF_ASSETS_CACHE to another folder, or convert ahead "
            "with `rast export --onnx`."
        )


def _cache(hub: dict[str, Any]) -> Path:
    from huggingface_hub import constants

    return Path(hub.get("cache_dir") or constants.HF_ASSETS_CACHE).expanduser() / "rast"


@contextmanager
def _taking_turns(path: Path) -> Iterator[None]:
    """Of several processes that start at once, one writes and the others wait."""
    from filelock import FileLock

    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(path.with_suffix(".lock")).acquire()
    except OSError as error:
        raise _UnwritableError(path.parent) from error
    with lock:
        yield


def _version_1(folder: Path, place: Path) -> Graphs | None:
    """The heads' graph may be missing."""
    names = name_version_1_graphs(folder) if any(place.glob("encoder-v1-*.onnx")) else None
    return names.within(place) if names and (place / names.encoder).is_file() else None


def _write_weights(arrays: Arrays, path: Path) -> None:
    try:
        with replacing(path) as draft:
            mode = draft.stat().st_mode
            save_file(arrays, draft)
            draft.chmod(mode)  # safetensors writes for the owner alone
    except (OSError, SafetensorError) as error:
        raise _UnwritableError(path.parent) from error
