"""Products with frozen weights in 8-bit integers, forward and backward. A CPU with VNNI runs them much faster."""

from collections.abc import Callable
from functools import cache
from typing import Any

import torch
from torch import Tensor

_LARGEST = 127
_TINY = 1e-20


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
        self._ready: tuple[Tensor, Tensor, Tensor] | None = None

    def times(self, inputs: Tensor) -> Tensor:
        if self._ready is None:
            sizes = torch.nn.functional.normalize(inputs.float(), eps=_TINY).square().mean(0).sqrt()
            factors = (sizes + sizes.mean()).clamp_min(_TINY).rsqrt()
            weights, scales = _rounded(self._weight.contiguous(), 1 / factors)
            self._ready = factors, weights, scales.flatten()
        factors, weights, columns = self._ready
        values, rows = _compiled(_rounded)(inputs.detach().contiguous(), factors)
        return _compiled(_scaled)(torch._int_mm(values, weights.T), rows, columns, self._bias, inputs.dtype)


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, inputs: Tensor, forth: _Matrix, back: _Matrix) -> Tensor:
        context.back = back
        return forth.times(inputs)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None]:  # type: ignore[override]
        return context.back.times(gradient), None, None


def _rounded(matrix: Tensor, factors: Tensor) -> tuple[Tensor, Tensor]:
    """Integers, and a scale for each row: the gradients of two tokens can differ by orders of magnitude."""
    matrix = matrix * factors
    scales = matrix.abs().amax(1, keepdim=True).clamp_min(_TINY) / _LARGEST
    return (matrix * (1 / scales)).round().to(torch.int8), scales


def _scaled(sums: Tensor, rows: Tensor, columns: Tensor, bias: Tensor, dtype: torch.dtype) -> Tensor:
    return (sums.float() * rows * columns + bias).to(dtype)


@cache
def _compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """One pass over memory, where each operation would make its own."""
    return torch.compile(function, dynamic=True)
