"""Turn an architecture into two ONNX graphs without weights: `encode`, and the heads as they pick the best tags."""

import json
import logging
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import torch
from onnxscript import ir, optimizer
from onnxscript.ir.passes import common as passes
from torch import Tensor, nn

from ...core.hints_rast import hint_shape
from ...core.modeling_rast import RastModel
from ...core.tags_rast import Layout
from ...support.atomic import replacing
from .graphs import FORMAT_VERSION, HEAD_INPUTS, INPUTS, Form, in_int8
from .products import is_linear, leave_outside, multiply_in_int8, multiply_in_place

# The first with operators for attention and rotary positions.
_OPSET = 23
_EXAMPLE_TOKENS = 7


class _Encoder(nn.Module):
    """One dialogue, so there is no padding to mask. Its weights have the names that they have in the model."""

    def __init__(self, model: RastModel) -> None:
        super().__init__()
        self.encoder, self.hints, self.late_hints = model.encoder, model.hints, model.late_hints
        self._encode = model.encode

    def forward(self, input_ids: Tensor, token_type_ids: Tensor, hint_ids: Tensor) -> Tensor:
        return self._encode(input_ids, None, token_type_ids, hint_ids)


class _Heads(nn.Module):
    """Its outputs are those of `RastModel.best_tags`."""

    def __init__(self, model: RastModel) -> None:
        super().__init__()
        self.heads = model.heads

    def forward(self, states: Tensor, slots: Tensor, ends: Tensor, reach: Tensor, texts: Tensor) -> tuple[Tensor, ...]:
        best = self.heads(states, Layout(slots, ends, reach, texts), "best")
        return *best.tags[1:], best.change_logit, best.tag_log_prob


def convert_encoder(model: RastModel, path: Path) -> None:
    """Also writes its twin in int8."""
    example = [
        torch.ones(1, _EXAMPLE_TOKENS, *rest, dtype=torch.long) for rest in ([], [], [hint_shape(model.config)[0]])
    ]
    module = _Encoder(model)
    exported, weights = _export(module, example, INPUTS, model.config.window)
    linear = {name: weight for name, weight in weights.items() if is_linear(weight)}
    _list_weights(module, {name: "linear" if name in linear else "plain" for name in weights}, path)
    multiply_in_place(exported, linear.values())
    # The one that others look for comes last.
    with replacing(path) as draft:
        _save(exported, draft)
        multiply_in_int8(exported, linear.values())
        with replacing(in_int8(path)) as twin:
            _save(exported, twin)


def convert_heads(model: RastModel, path: Path) -> None:
    """They stay in fp32. Their time goes to many small operators, which cost less in a graph than in Python."""
    layout = [torch.ones(1, _EXAMPLE_TOKENS, dtype=dtype) for dtype in (torch.bool, torch.bool, torch.long, torch.long)]
    example = [torch.ones(1, _EXAMPLE_TOKENS, model.heads.key.in_features), *layout]
    module = _Heads(model)
    exported, weights = _export(module, example, HEAD_INPUTS, None)
    _list_weights(module, dict.fromkeys(weights, "plain"), path)
    with replacing(path) as draft:
        _save(exported, draft)


def _export(
    module: nn.Module, example: Sequence[Tensor], names: Sequence[str], window: int | None
) -> tuple[ir.Model, dict[str, ir.Value]]:
    """The graph, and the weights that it uses."""
    with _quiet():
        program = torch.onnx.export(
            module.eval(),
            tuple(example),
            input_names=names,
            dynamic_shapes=[{1: torch.export.Dim("tokens", max=window)}] * len(example),
            opset_version=_OPSET,
            optimize=False,
            verbose=False,
        )
        assert program is not None
        graph = program.model.graph
        # While they are inputs, the optimiser cannot fold this model's weights into the graph.
        weights = {name: graph.initializers.pop(name) for name in module.state_dict() if name in graph.initializers}
        for value in weights.values():
            value.const_value = None
            graph.inputs.append(value)
        optimizer.optimize(program.model)
    for value in weights.values():
        graph.inputs.remove(value)
        if value.uses():
            leave_outside(graph, value)
    return program.model, {name: value for name, value in weights.items() if value.uses()}


def _list_weights(module: nn.Module, forms: Mapping[str, Form], graph: Path) -> None:
    listed = {name: [forms.get(name, "unused"), list(weight.shape)] for name, weight in module.state_dict().items()}
    with replacing(graph.with_suffix(".json")) as draft:
        draft.write_text(json.dumps({"format_version": FORMAT_VERSION, "weights": listed}) + "\n", encoding="utf-8")


def _save(model: ir.Model, path: Path) -> None:
    passes.CommonSubexpressionEliminationPass()(model)
    passes.ClearMetadataAndDocStringPass()(model)  # they name local paths
    outputs = (value for node in model.graph for value in node.outputs)
    for value in (*model.graph.inputs, *model.graph.initializers.values(), *outputs):
        value.metadata_props.clear()
    ir.save(model, path, format="protobuf")


@contextmanager
def _quiet() -> Iterator[None]:
    """The exporter gives advice that is meant for us, not for users."""
    before = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(before)
