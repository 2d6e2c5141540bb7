"""A model's two graphs, and their names. A name covers all that is in the file, so a stale one is never used."""

import hashlib
import json
import logging
from collections.abc import Iterable
from dataclasses import fields
from pathlib import Path
from typing import Any, Literal, NamedTuple

from ...core.settings_rast import Settings
from ...support.extras import require, require_torch
from ..loading import read_config
from ..stored import ADAPTER_FILE, read_adapter_fields, read_fields, read_json, read_settings

logger = logging.getLogger(__name__)

FORMAT_VERSION = 2
INPUTS = ("input_ids", "token_type_ids", "hint_ids")
HEAD_INPUTS = ("states", "slot_mask", "end_mask", "reach", "text_ids")

Form = Literal["plain", "linear", "unused"]

# Any other setting counts as part of the heads' graph, so a new one is covered from the start.
_IN_ENCODER = {"hints", "late_hints", "window", "window_style"}
_IN_NO_GRAPH = set(
    """allow_repeats calibration confidence_weight format_version lowercase max_context_tokens max_span_units
    min_confidence span_stops threshold turn_share""".split()
)
_OF_NO_EFFECT = ("_name_or_path", "architectures", "dtype", "torch_dtype", "transformers_version")


class Graphs(NamedTuple):
    encoder: Path
    heads: Path

    @property
    def hold_weights(self) -> bool:
        return self.encoder.name.startswith("encoder-v1-")

    def within(self, place: Path) -> "Graphs":
        return Graphs(*(place / path.name for path in self))

    def files(self) -> list[Path]:
        """With the encoder's twin, and the lists of their weights."""
        return [*self, in_int8(self.encoder), *(path.with_suffix(".json") for path in self)]


def in_int8(encoder: Path) -> Path:
    return encoder.with_stem(f"{encoder.stem}-int8")


def name_graphs(folder: Path) -> Graphs:
    """Bare file names. Models that differ only in their weights share them."""
    settings, stored = read_settings(folder, folder), read_fields(folder, folder).get("encoder_config") or {}
    encoder = {key: value for key, value in stored.items() if key not in _OF_NO_EFFECT and "dropout" not in key}
    # Defaults are left out, so that a later setting renames no graph.
    values = {field.name: (getattr(settings, field.name), field.default) for field in fields(Settings)}
    changed = {key: value for key, (value, default) in values.items() if json.dumps(value) != json.dumps(default)}
    in_encoder = {key: value for key, value in changed.items() if key in _IN_ENCODER}
    in_heads = {key: value for key, value in changed.items() if key not in _IN_ENCODER | _IN_NO_GRAPH}
    width = encoder.get("hidden_size") or encoder.get("dim") or encoder
    return Graphs(
        Path(f"encoder-v{FORMAT_VERSION}-{digest(encoder, in_encoder)}.onnx"),
        Path(f"heads-v{FORMAT_VERSION}-{digest(width, in_heads)}.onnx"),
    )


def name_version_1_graphs(folder: Path) -> Graphs | None:
    """These hold their weights. None for a model with settings that version 1 did not have."""
    settings = read_settings(folder, folder)
    if settings.max_edits or settings.window_style != "leading":
        return None
    weights = b"".join(hash_weights(folder))
    decoding = json.dumps([settings.max_spans, settings.connectives, settings.insert_from, settings.length_bonus])
    encoder, heads = (hashlib.sha256(data).hexdigest()[:16] for data in (weights, weights + decoding.encode()))
    return Graphs(Path(f"encoder-v1-{encoder}.onnx"), Path(f"heads-v1-{heads}.onnx"))


def hash_weights(folder: Path) -> Iterable[bytes]:
    files = sorted(folder.glob("*.safetensors"))
    if (adapter := folder / ADAPTER_FILE).is_file():
        # An encoder on the Hub is pinned by its revision, and a local one only by its weights.
        files += [adapter, *sorted(Path(read_adapter_fields(folder)["encoder"]).glob("*.safetensors"))]
    for path in files:
        with path.open("rb") as file:
            yield hashlib.file_digest(file, "sha256").digest()


def digest(*values: Any) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:16]


def wanted_weights(graphs: Graphs) -> dict[str, tuple[Form, list[int]]]:
    """For each of the model's weights: what the graphs do with it, and its shape."""
    encoder, heads = (read_json(path.with_suffix(".json"), ["weights"])["weights"] for path in graphs)
    return encoder | heads


def write_missing(graphs: Graphs, folder: Path) -> None:
    """This reads the folder's config alone."""
    if all(map(Path.is_file, graphs)):
        return
    require_torch(f"{folder} has no ONNX graphs, which `rast export --onnx` adds. Making them")
    require("onnx", "onnxscript")
    logger.info("Converting the model to ONNX, once.")
    import torch

    from ...core.modeling_rast import RastModel
    from .conversion import convert_encoder, convert_heads

    with torch.random.fork_rng([]):
        model = RastModel(read_config(folder, folder)).float()
    for path, convert in zip(graphs, (convert_encoder, convert_heads), strict=True):
        if not path.is_file():
            convert(model, path)
