"""Products with frozen weights in 8-bit integers, forward and backward."""

from collections.abc import Callable
from functools import cache
from typing import Any

import torch
from torch import Tensor

_LARGEST = 127
# Without VNNI, sums of products with larger weights would saturate.
_LARGEST_FOR_AVX2 = 63
_TINY = 1e-20

Product = Callable[[Tensor], Tensor]


class Int8Linear(torch.nn.Module):
    """Gives gradients to its input alone."""

    def __init__(self, layer: torch.nn.Linear) -> None:
        super().__init__()
        self._forth, self._back = _Matrix(layer.weight, layer.bias), _Matrix(layer.weight.T, None)

    def forward(self, inputs: Tensor) -> Tensor:
        return _Product.apply(inputs, self._forth, self._back)


class _Matrix:
    """A few features are far larger than the rest, and would take all 8 bits.

    So the first batch sets a factor for each, which moves part of its size into the weights (SmoothQuant).
    """

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        self._weight = weight.detach()
        self._bias = self._weight.new_zeros(len(weight)) if bias is None else bias.detach()
        self._ready: tuple[Tensor, Product, Tensor] | None = None

    def times(self, inputs: Tensor) -> Tensor:
        if self._ready is None:
            sizes = torch.nn.functional.normalize(inputs.float(), eps=_TINY).square().mean(0).sqrt()
            factors = (sizes + sizes.mean()).clamp_min(_TINY).rsqrt()
            self._ready = factors, *_integer_product(self._weight.contiguous(), 1 / factors)
        factors, product, columns = self._ready
        values, rows = _compiled(_rounded)(inputs.detach().contiguous(), factors)
        return _compiled(_scaled)(product(values), rows, columns, self._bias, inputs.dtype)


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, inputs: Tensor, forth: _Matrix, back: _Matrix) -> Tensor:
        context.back = back
        return forth.times(inputs)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None]:  # type: ignore[override]
        return context.back.times(gradient), None, None


def _integer_product(weight: Tensor, factors: Tensor) -> tuple[Product, Tensor]:
    """With the scale of each output. On AVX2 alone, `_int_mm` is a plain loop, 50 times as slow as oneDNN."""
    cpu = torch.cpu.get_capabilities()
    if not weight.is_cpu or not cpu.get("avx2") or cpu.get("avx512_vnni"):
        integers, scales = _rounded(weight, factors)
        return lambda values: torch._int_mm(values, integers.T), scales.flatten()
    integers, scales = _rounded(weight, factors, _LARGEST_FOR_AVX2)
    unscaled = (
        torch.ops.onednn.qlinear_prepack(integers, None),
        torch.ones(len(weight)),
        torch.zeros(len(weight)).long(),
    )

    def product(values: Tensor) -> Tensor:
        return torch.ops.onednn.qlinear_pointwise(
            values, 1.0, 0, *unscaled, None, 1.0, 0, torch.float32, "none", [], ""
        )

    return product, scales.flatten()


def _rounded(matrix: Tensor, factors: Tensor, largest: int = _LARGEST) -> tuple[Tensor, Tensor]:
    """Integers, and a scale for each row: the gradients of two tokens can differ by orders of magnitude."""
    matrix = matrix * factors
    scales = matrix.abs().amax(1, keepdim=True).clamp_min(_TINY) / largest
    return (matrix * (1 / scales)).round().to(torch.int8), scales


def _scaled(sums: Tensor, rows: Tensor, columns: Tensor, bias: Tensor, dtype: torch.dtype) -> Tensor:
    return (sums.float() * rows * columns + bias).to(dtype)


@cache
def _compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """One pass over memory, where each operation would make its own."""
    return torch.compile(function, dynamic=True)
