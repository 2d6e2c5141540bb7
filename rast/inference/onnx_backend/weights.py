"""A folder's weights as the graphs take them: merged and quantised in NumPy."""

import json
import mmap
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import safe_open

from ...support.extras import is_installed
from ..loading import load_model
from ..stored import ADAPTER_FILE, LORA_A, LORA_B, WEIGHTS_FILE, download_error, misfit, read_adapter_fields
from .graphs import Form
from .quantisation import quantise

Arrays = dict[str, np.ndarray]
# Each weight is made when it is asked for, so that a quantised encoder is never in memory in fp32.
_Sources = dict[str, Callable[[], np.ndarray]]

# NumPy has no bfloat16, so that is read as its bits.
_TYPES = {"F64": "<f8", "F32": "<f4", "F16": "<f2", "BF16": "<u2", "I64": "<i8", "I8": "i1"}
_OLD_NAMES = {"LayerNorm.gamma": "LayerNorm.weight", "LayerNorm.beta": "LayerNorm.bias"}


def map_arrays(path: Path) -> Arrays:
    """A safetensors file's arrays, mapped where the library would copy: embeddings that no text uses cost no memory."""
    with safe_open(path, "numpy"), path.open("rb") as file:  # the library checks the file
        data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    start = 8 + int.from_bytes(data[:8], "little")
    body = np.frombuffer(data, np.uint8, offset=start)
    return {
        name: body[slice(*entry["data_offsets"])].view(_TYPES[entry["dtype"]]).reshape(entry["shape"])
        for name, entry in json.loads(data[8:start]).items()
        if entry.get("dtype") in _TYPES
    }


def release_pages(arrays: Arrays) -> None:
    """Let go of what has been read of mapped arrays. What is needed again is read again."""
    views: list[Any] = [array.base.base for array in arrays.values() if isinstance(array.base, np.ndarray)]
    for data in {view.obj for view in views if isinstance(view, memoryview)}:
        if isinstance(data, mmap.mmap) and hasattr(mmap, "MADV_DONTNEED"):
            data.madvise(mmap.MADV_DONTNEED)


def pack(folder: Path, wanted: Mapping[str, tuple[Form, list[int]]], int8: bool, **hub: Any) -> Arrays:
    """A whole model in fp32 stays in its file."""
    sources = _merged(folder, wanted, hub) if (folder / ADAPTER_FILE).is_file() else _whole(folder)
    if sources.keys() != wanted.keys() and is_installed("torch", "transformers"):
        # transformers renames some encoders' weights as it loads them.
        state = load_model(folder, **hub)[0].state_dict()
        sources = {name: weight.numpy for name, weight in state.items()}
    if sources.keys() != wanted.keys():
        raise misfit(folder, wanted.keys() - sources.keys(), sources.keys() - wanted.keys())
    packed: Arrays = {}
    for name, (form, shape) in wanted.items():
        weight = sources[name]()
        if list(weight.shape) != shape:
            raise ValueError(f"{folder} does not fit its config: {name} has shape {list(weight.shape)}, not {shape}.")
        if form != "unused":
            packed |= quantise(name, weight) if int8 and form == "linear" else {name: weight}
    return packed


def _whole(folder: Path) -> _Sources:
    files = folder.glob("model*.safetensors")
    return {_renamed(name): partial(_widened, array) for path in files for name, array in map_arrays(path).items()}


def _merged(folder: Path, wanted: Mapping[str, Any], hub: Mapping[str, Any]) -> _Sources:
    fields = read_adapter_fields(folder)
    base = _whole(_encoder_folder(fields["encoder"], fields["revision"], hub))
    # A checkpoint with a pre-training head keeps the encoder under a prefix, such as `bert.`.
    base = {name.partition(".")[2]: source for name, source in base.items()} | base
    own = {name: partial(_widened, array) for name, array in map_arrays(folder / WEIGHTS_FILE).items()}

    def with_lora(weight: Callable[[], np.ndarray], a: Callable[[], np.ndarray], b: Callable[[], np.ndarray]) -> Any:
        return weight() + fields["alpha"] / fields["rank"] * (b() @ a())

    sources: _Sources = {}
    for name in wanted:
        layer, inner = name.removesuffix(".weight"), name.removeprefix("encoder.")
        if inner == name or inner not in base:
            continue
        if layer + LORA_A in own and layer + LORA_B in own:
            sources[name] = partial(with_lora, base[inner], own.pop(layer + LORA_A), own.pop(layer + LORA_B))
        elif wanted[name][0] != "linear":
            sources[name] = base[inner]
    return sources | own


def _encoder_folder(encoder: str, revision: str | None, hub: Mapping[str, Any]) -> Path:
    if Path(encoder).is_dir():
        return Path(encoder)
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(encoder, "model.safetensors", revision=revision, **hub)).parent
    except Exception as error:  # the Hub client's errors and those of its HTTP library share no base
        raise download_error(encoder) from error


def _renamed(name: str) -> str:
    for old, new in _OLD_NAMES.items():
        name = name.replace(old, new)
    return name


def _widened(array: np.ndarray) -> np.ndarray:
    if array.dtype == np.uint16:
        return (array.astype(np.uint32) << 16).view(np.float32)
    return array.astype(np.float32, copy=False) if array.dtype.kind == "f" else array
