"""A model whose `encode` runs on ONNX Runtime. The fp32 encoder is never loaded once the graph exists."""

from pathlib import Path
from typing import Any

import onnxruntime
import torch
from safetensors import safe_open
from torch import Tensor
from transformers import PreTrainedModel

from ..configuration_rast import RastConfig
from ..heads_rast import RastHeads
from ..loading import find_model, read_config, read_tokenizer
from ..modeling_rast import RastModel
from .conversion import INPUTS
from .store import find_graph

_HEADS = "heads."


class OnnxModel(RastModel):
    def __init__(self, config: RastConfig, graph: Path, threads: int | None) -> None:
        PreTrainedModel.__init__(self, config)
        self.heads = RastHeads(config)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads or torch.get_num_threads()
        # Threads that went on spinning would take the cores from the heads.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        try:
            self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        except Exception as error:  # its errors share no base
            raise ValueError(f"ONNX Runtime cannot load {graph}: delete it, and it will be made again.") from error

    def encode(
        self, input_ids: Tensor, attention_mask: Tensor | None, token_type_ids: Tensor, hint_ids: Tensor | None
    ) -> Tensor:
        """Row by row: activations are scaled by their range, which in a batch would depend on the other rows."""
        assert attention_mask is not None and hint_ids is not None
        arrays = dict(zip(INPUTS, (input_ids.numpy(), token_type_ids.numpy(), hint_ids.numpy()), strict=True))
        states = torch.zeros(*input_ids.shape, self.heads.key.in_features)
        for row, length in enumerate(attention_mask.sum(1).tolist()):
            (output,) = self._session.run(None, {name: array[row : row + 1, :length] for name, array in arrays.items()})
            states.numpy()[row, :length] = output[0]
        return states


def load_onnx_model(name: str | Path, revision: str | None, threads: int | None, **hub: Any) -> tuple[OnnxModel, Any]:
    folder = find_model(name, revision, also=["*.onnx"], **hub)
    model = OnnxModel(read_config(folder, name), find_graph(folder, **hub), threads)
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
