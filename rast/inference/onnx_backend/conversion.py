"""Turn a model into two ONNX graphs: its `encode` in int8, and its heads as they pick the best tags."""

import logging
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from ...core.hints_rast import hint_shape
from ...core.modeling_rast import RastModel
from ...core.tags_rast import Layout
from ...support.atomic import replacing
from ...support.extras import require

INPUTS = ("input_ids", "token_type_ids", "hint_ids")
HEAD_INPUTS = ("states", *Layout._fields)
# The first with operators for attention and rotary positions.
_OPSET = 23
_EXAMPLE_TOKENS = 7


class _Encoder(nn.Module):
    """One dialogue, so there is no padding to mask."""

    def __init__(self, model: RastModel) -> None:
        super().__init__()
        self.model = model

    def forward(self, input_ids: Tensor, token_type_ids: Tensor, hint_ids: Tensor) -> Tensor:
        return self.model.encode(input_ids, None, token_type_ids, hint_ids)


class _Heads(nn.Module):
    """Its outputs are those of `RastModel.best_tags`."""

    def __init__(self, model: RastModel) -> None:
        super().__init__()
        self.heads = model.heads

    def forward(self, states: Tensor, slots: Tensor, ends: Tensor, reach: Tensor, texts: Tensor) -> tuple[Tensor, ...]:
        best = self.heads(states, Layout(slots, ends, reach, texts), "best")
        return *best.tags[1:], best.change_logit, best.tag_log_prob


def convert_encoder(model: RastModel, path: Path) -> None:
    require("onnx", "onnxscript")
    from .quantisation import quantise

    example = [
        torch.ones(1, _EXAMPLE_TOKENS, *rest, dtype=torch.long) for rest in ([], [], [hint_shape(model.config)[0]])
    ]
    with _quiet(), replacing(path) as draft:
        graph = _export(_Encoder(model), example, INPUTS, model.config.window).model_proto
        quantise(graph, model.config.encoder_config.hidden_size, draft)


def convert_heads(model: RastModel, path: Path) -> None:
    """They stay in fp32. Their time goes to many small operators, which cost less in a graph than in Python."""
    require("onnx", "onnxscript")
    layout = [torch.ones(1, _EXAMPLE_TOKENS, dtype=dtype) for dtype in (torch.bool, torch.bool, torch.long, torch.long)]
    example = [torch.ones(1, _EXAMPLE_TOKENS, model.heads.key.in_features), *layout]
    with _quiet(), replacing(path) as draft:
        _export(_Heads(model), example, HEAD_INPUTS, model.config.window).save(draft)


def _export(module: nn.Module, example: Sequence[Tensor], names: Sequence[str], window: int) -> Any:
    from onnxscript.ir.passes.common import ClearMetadataAndDocStringPass

    shapes = [{1: torch.export.Dim("tokens", max=window)}] * len(example)
    program = torch.onnx.export(
        module.eval(), tuple(example), input_names=names, dynamic_shapes=shapes, opset_version=_OPSET, verbose=False
    )
    assert program is not None
    ClearMetadataAndDocStringPass()(program.model)  # they name local paths
    return program


@contextmanager
def _quiet() -> Iterator[None]:
    """The exporter and the quantiser give advice that is meant for us, not for users."""
    before = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(before)
