"""A model that runs on ONNX Runtime."""

import os
import threading
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import onnxruntime

from ...core.dialogue_rast import DialogueLike
from ...core.edits_rast import RewriteResult
from ...core.processing_rast import RastProcessor
from ...core.proposals_rast import Proposer
from ...core.settings_rast import Settings
from ...core.window_rast import Window
from ...support.extras import require_torch
from ..loading import find_model
from ..stored import read_settings, reading_weights
from .graphs import HEAD_INPUTS, INPUTS, Graphs, in_int8
from .store import find_graphs, find_weights
from .tokenizer import find_tokenizer
from .weights import Arrays, release_pages

# From this many rows for each thread, each takes whole rows. That needs a second session, and its memory.
_ROWS_A_THREAD = 4
# The fused operator is not vectorised, and the plain layer norm is.
_SLOWER_FUSIONS = ["SkipLayerNormFusion"]


class OnnxModel(Proposer):
    """Rows run one by one, so none is padded. `heads` stands in for the session of a graph that is missing."""

    def __init__(
        self, config: Settings, graphs: Graphs, threads: int | None, weights: Arrays | None = None, heads: Any = None
    ) -> None:
        self.config, self.threads, self._graphs, self._weights = config, threads or _cores(), graphs, weights or {}
        self.heads_session = heads or _open_heads(graphs.heads, self._weights)
        self._encoders: dict[int, onnxruntime.InferenceSession] = {}
        self._one_thread: OnnxModel | None = None
        self._lock = threading.Lock()
        _ = self.encoder_session

    @property
    def encoder_session(self) -> onnxruntime.InferenceSession:
        """A forked process opens its own, as it lacks the threads of its parent's."""
        process = os.getpid() if self.threads > 1 else 0
        if process not in self._encoders:
            self._encoders[process] = open_session(self._graphs.encoder, self._weights, self.threads)
            # The session has copied the matrices into a layout of its own.
            release_pages(self._weights)
        return self._encoders[process]

    def best_tags(self, windows: Sequence[Window], processor: RastProcessor) -> Iterable[Sequence[Any]]:
        for window in windows:
            arrays = processor.arrays([window])
            (arrays["states"],) = self.encoder_session.run(None, {name: arrays[name] for name in INPUTS})
            yield [output[0] for output in self.heads_session.run(None, {name: arrays[name] for name in HEAD_INPUTS})]

    def rewrite(
        self, dialogues: Iterable[DialogueLike], tokenizer: Any, *, threshold: float | None = None
    ) -> list[RewriteResult]:
        """Threads that take a row each never wait for one another, as they do when they share a row."""
        dialogues = list(dialogues)
        if self.threads == 1 or len(dialogues) < _ROWS_A_THREAD * self.threads:
            return super().rewrite(dialogues, tokenizer, threshold=threshold)
        processor = tokenizer if isinstance(tokenizer, RastProcessor) else RastProcessor(self.config, tokenizer)
        with self._lock:
            model = self._one_thread or OnnxModel(self.config, self._graphs, 1, self._weights, self.heads_session)
            self._one_thread = model
        with ThreadPoolExecutor(self.threads) as pool:
            return list(pool.map(lambda row: model.rewrite([row], processor, threshold=threshold)[0], dialogues))


def load_onnx_model(
    name: str | Path, revision: str | None, threads: int | None, int8: bool = False, **hub: Any
) -> tuple[OnnxModel, Any]:
    folder = find_model(name, revision, also=["*.onnx"], **hub)
    settings, tokenizer, graphs = read_settings(folder, name), find_tokenizer(folder), find_graphs(folder, **hub)
    with reading_weights(name):
        if graphs.hold_weights:
            return OnnxModel(settings, graphs, threads, heads=_torch_heads(folder, graphs)), tokenizer
        weights = find_weights(folder, graphs, int8, **hub)
    chosen = graphs._replace(encoder=in_int8(graphs.encoder)) if int8 else graphs
    return OnnxModel(settings, chosen, threads, weights), tokenizer


def open_session(
    graph: Path, weights: Arrays, threads: int, options: onnxruntime.SessionOptions | None = None
) -> onnxruntime.InferenceSession:
    """The session reads `weights` in place, so they must outlive it."""
    options = options or onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # Threads that went on spinning would take the cores from the caller.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    options.add_session_config_entry("session.use_external_initializer_file_buffers_directly", "1")
    if weights:
        sizes = [array.nbytes for array in weights.values()]
        options.add_external_initializers_from_files_in_memory(list(weights), list(weights.values()), sizes)
    try:
        return onnxruntime.InferenceSession(
            graph.read_bytes(), options, ["CPUExecutionProvider"], disabled_optimizers=_SLOWER_FUSIONS
        )
    except Exception as error:  # its errors share no base
        raise ValueError(f"ONNX Runtime cannot load {graph}: delete it, and it will be made again.") from error


def _open_heads(graph: Path, weights: Arrays) -> onnxruntime.InferenceSession:
    """Their many operators are too small to share between threads, and optimising them would be a third of a start."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return open_session(graph, weights, 1, options)


def _torch_heads(folder: Path, graphs: Graphs) -> Any:
    if graphs.heads.is_file():
        return None
    require_torch(f"{folder} lacks the graph of its heads, which `rast export --onnx` adds. Doing without it")
    from ..torch_backend import HeadsSession

    return HeadsSession(folder)


def _cores() -> int:
    """OMP_NUM_THREADS holds for both back ends, and it is how Ray and others give a worker its share."""
    if (given := os.environ.get("OMP_NUM_THREADS", "")).isdecimal() and int(given):
        return int(given)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
