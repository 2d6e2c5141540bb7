"""Turn a model's `encode` into an int8 ONNX graph."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from torch import Tensor, nn

from ..extras import require
from ..modeling_rast import RastModel

INPUTS = ("input_ids", "token_type_ids", "hint_ids")


class _Encoder(nn.Module):
    """One dialogue, so there is no padding to mask."""

    def __init__(self, model: RastModel) -> None:
        super().__init__()
        self.model = model

    def forward(self, input_ids: Tensor, token_type_ids: Tensor, hint_ids: Tensor) -> Tensor:
        return self.model.encode(input_ids, None, token_type_ids, hint_ids)


def convert(model: RastModel, path: Path) -> None:
    """`path` appears whole or not at all. The model is left with plain attention."""
    require("onnx", "onnxscript")
    from onnxruntime.quantization import QuantType, quantize_dynamic
    from onnxscript.ir.passes.common import ClearMetadataAndDocStringPass

    # Fused attention exports with checks for NaN in every layer.
    model.encoder.set_attn_implementation("eager")
    example = tuple(torch.ones(shape, dtype=torch.long) for shape in ((1, 7), (1, 7), (1, 7, 3)))
    tokens = {1: torch.export.Dim("tokens", max=model.config.window)}
    path.parent.mkdir(parents=True, exist_ok=True)
    with _quiet(), TemporaryDirectory(dir=path.parent, prefix=".") as folder:
        program = torch.onnx.export(
            _Encoder(model).eval(), example, input_names=INPUTS, dynamic_shapes=[tokens] * 3, verbose=False
        )
        assert program is not None
        ClearMetadataAndDocStringPass()(program.model)  # they name local paths
        draft = Path(folder) / path.name
        # With all 8 bits, sums saturate on CPUs without VNNI, and the file may be taken to one.
        quantize_dynamic(
            program.model_proto, draft, ["MatMul"], per_channel=True, reduce_range=True, weight_type=QuantType.QInt8
        )
        draft.replace(path)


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
