"""Turn a graph's matrix products into int8."""

from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper
from onnxruntime.quantization import QuantType, quantize_dynamic

_BLOCK = 256
_WIDE = 768
_DOMAIN = "com.microsoft"


def quantise(model: onnx.ModelProto, width: int, path: Path) -> None:
    """One scale for all of a product's activations is fastest. But a wide encoder has a few huge ones, which would
    leave the others little precision, so there each block of a token's activations gets its own."""
    if width >= _WIDE:
        _by_blocks(model)
    # This takes the remaining products. With all 8 bits, its sums would saturate on CPUs without VNNI.
    settings = {"per_channel": True, "reduce_range": True, "extra_options": {"DefaultTensorType": 1}}
    quantize_dynamic(model, path, ["MatMul"], weight_type=QuantType.QInt8, **settings)


def _by_blocks(model: onnx.ModelProto) -> None:
    """ONNX Runtime's own tool for this reconfigures the program's logging when it is imported."""
    graph = model.graph
    weights = {tensor.name: tensor for tensor in graph.initializer}
    for node in graph.node:
        weight = weights.get(node.input[1]) if node.op_type == "MatMul" else None
        if weight is None or weight.dims[0] % _BLOCK:
            continue
        inputs, outputs = weight.dims
        blocks = numpy_helper.to_array(weight).T.reshape(outputs, -1, _BLOCK)
        scales = np.abs(blocks).max(2).clip(min=1e-12) / 127
        arrays = (np.rint(blocks / scales[..., None]) + 128).astype(np.uint8), scales
        names = [f"{node.name}.{part}" for part in ("weights", "scales")]
        graph.initializer.extend(map(numpy_helper.from_array, arrays, names))
        sizes = {"K": inputs, "N": outputs, "bits": 8, "block_size": _BLOCK, "accuracy_level": 4}
        node.CopyFrom(helper.make_node("MatMulNBits", [node.input[0], *names], node.output, domain=_DOMAIN, **sizes))
    used = {name for node in graph.node for name in node.input}
    for name in weights.keys() - used:
        graph.initializer.remove(weights[name])
    model.opset_import.append(helper.make_opsetid(_DOMAIN, 1))
