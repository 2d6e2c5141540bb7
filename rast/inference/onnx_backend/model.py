"""A model that runs on ONNX Runtime. The fp32 encoder is never loaded once its graph exists."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import onnxruntime
import torch
from safetensors import safe_open
from torch import Tensor
from transformers import PreTrainedModel

from ...core.configuration_rast import RastConfig
from ...core.heads_rast import RastHeads
from ...core.modeling_rast import RastModel
from ...core.processing_rast import RastProcessor, Window
from ..loading import find_model, read_config, read_tokenizer
from .conversion import HEAD_INPUTS, INPUTS
from .store import Graphs, find_graphs

_HEADS = "heads."


class OnnxModel(RastModel):
    """Rows run one by one: activations are scaled by their range, which in a batch would depend on the other rows."""

    def __init__(self, config: RastConfig, graphs: Graphs, threads: int | None) -> None:
        PreTrainedModel.__init__(self, config)
        self.heads = RastHeads(config)
        self.encoder_session = _session(graphs.encoder, threads or torch.get_num_threads())
        # Their operators are too small to share between threads.
        self.heads_session = _session(graphs.heads, 1) if graphs.heads.is_file() else None

    def best_tags(self, windows: Sequence[Window], processor: RastProcessor) -> Iterable[Sequence[Any]]:
        if self.heads_session is None:
            yield from super().best_tags(windows, processor)
            return
        for window in windows:
            arrays = processor.arrays([window])
            (arrays["states"],) = self.encoder_session.run(None, {name: arrays[name] for name in INPUTS})
            yield [output[0] for output in self.heads_session.run(None, {name: arrays[name] for name in HEAD_INPUTS})]

    def encode(
        self, input_ids: Tensor, attention_mask: Tensor | None, token_type_ids: Tensor, hint_ids: Tensor | None
    ) -> Tensor:
        assert attention_mask is not None and hint_ids is not None
        arrays = dict(zip(INPUTS, (input_ids.numpy(), token_type_ids.numpy(), hint_ids.numpy()), strict=True))
        states = torch.zeros(*input_ids.shape, self.heads.key.in_features)
        for row, length in enumerate(attention_mask.sum(1).tolist()):
            inputs = {name: array[row : row + 1, :length] for name, array in arrays.items()}
            states.numpy()[row, :length] = self.encoder_session.run(None, inputs)[0][0]
        return states


def load_onnx_model(name: str | Path, revision: str | None, threads: int | None, **hub: Any) -> tuple[OnnxModel, Any]:
    folder = find_model(name, revision, also=["*.onnx"], **hub)
    model = OnnxModel(read_config(folder, name), find_graphs(folder, **hub), threads)
    heads: dict[str, Tensor] = {}
    for path in folder.glob("*.safetensors"):
        with safe_open(path, "pt") as file:
            names = [key for key in file.keys() if key.startswith(_HEADS)]  # noqa: SIM118
            heads |= {key.removeprefix(_HEADS): file.get_tensor(key) for key in names}
    try:
        model.heads.load_state_dict(heads)
    except RuntimeError as error:
        raise ValueError(f"The heads of {name} do not fit its config.") from error
    return model.eval(), read_tokenizer(folder)


def _session(graph: Path, threads: int) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # Threads that went on spinning would take the cores from the caller.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    try:
        return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
    except Exception as error:  # its errors share no base
        raise ValueError(f"ONNX Runtime cannot load {graph}: delete it, and it will be made again.") from error
