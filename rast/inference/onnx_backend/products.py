"""Rewrite the linear layers of an exported graph, so that they take their weights as we store them."""

from collections.abc import Iterable

import numpy as np
from onnxscript import ir

from .quantisation import quantise

_DOMAIN = "com.microsoft"


def is_linear(weight: ir.Value) -> bool:
    """Whether all that a graph does with it is `x @ weight.T`."""
    if weight.shape is None or len(weight.shape) != 2 or [node.op_type for node in weight.consumers()] != ["Transpose"]:
        return False
    return all((node.op_type, place) == ("MatMul", 1) for node, place in weight.consumers()[0].outputs[0].uses())


def multiply_in_place(model: ir.Model, weights: Iterable[ir.Value]) -> None:
    """ONNX Runtime would otherwise keep a transposed copy of each weight."""
    model.opset_imports[_DOMAIN] = 1
    for weight in weights:
        (turn,) = weight.consumers()
        for node in turn.outputs[0].consumers():
            _replace(
                model.graph, node, [ir.node("FusedMatMul", [node.inputs[0], weight], {"transB": 1}, domain=_DOMAIN)]
            )
        model.graph.remove(turn, safe=True)


def multiply_in_int8(model: ir.Model, weights: Iterable[ir.Value]) -> None:
    """After `multiply_in_place`. Each token gets its own scale: a few have huge activations, which under one scale
    for all would double the error."""
    graph = model.graph
    axis = ir.val("last_axis", const_value=ir.tensor([-1], ir.DataType.INT64))
    least = ir.val("least_scale", const_value=ir.tensor(1e-12, ir.DataType.FLOAT))
    graph.register_initializer(axis)
    graph.register_initializer(least)
    for weight in weights:
        assert weight.name and weight.shape is not None
        arrays = quantise(weight.name, np.zeros(weight.shape.numpy(), np.float32))
        parts = [ir.val(name, ir.DataType.from_numpy(array.dtype), array.shape) for name, array in arrays.items()]
        for part in parts:
            leave_outside(graph, part)
        for node in weight.consumers():
            sizes = ir.node("Abs", [node.inputs[0]])
            largest = ir.node("ReduceMax", [*sizes.outputs, axis])
            scales = ir.node("Max", [*largest.outputs, least])
            scaled = ir.node("Div", [node.inputs[0], *scales.outputs])
            product = ir.node("DynamicQuantizeMatMul", [*scaled.outputs, *parts], domain=_DOMAIN)
            restored = ir.node("Mul", [*product.outputs, *scales.outputs])
            _replace(graph, node, [sizes, largest, scales, scaled, product, restored])
        del graph.initializers[weight.name]


def leave_outside(graph: ir.Graph, value: ir.Value) -> None:
    """Make it a constant that is not in the graph. A session is handed the array as a file of its own name."""
    assert value.name and value.dtype and value.shape is not None
    value.const_value = ir.ExternalTensor(value.name, None, None, value.dtype, shape=value.shape, name=value.name)
    graph.register_initializer(value)


def _replace(graph: ir.Graph, old: ir.Node, new: list[ir.Node]) -> None:
    ir.convenience.replace_nodes_and_values(graph, old, [old], new, old.outputs, new[-1].outputs)
