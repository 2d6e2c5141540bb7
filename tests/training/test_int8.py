"""Training with the frozen weights in int8."""

import pytest
import torch

from rast.training.int8 import Int8Linear
from rast.training.recipe import load_recipe


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_outputs_and_gradients_stay_close_for_every_token(dtype):
    torch.manual_seed(0)
    exact = torch.nn.Linear(64, 96)
    inputs = torch.randn(40, 64)
    inputs[:, 3] *= 30
    # As for padding, and for tokens that the loss hardly depends on.
    upstream = torch.randn(40, 96) * torch.logspace(-9, 0, 40)[:, None]
    upstream[0] = 0

    def passes(layer, dtype):
        given = inputs.to(dtype, copy=True).requires_grad_()
        output = layer(given)
        assert output.dtype == dtype
        return output, torch.autograd.grad(output, given, upstream.to(dtype))[0]

    for found, expected in zip(passes(Int8Linear(exact), dtype), passes(exact, torch.float32), strict=True):
        assert ((found - expected).norm(dim=1) <= 0.03 * expected.norm(dim=1)).all()


def test_it_needs_frozen_weights():
    with pytest.raises(ValueError, match="needs 'lora'"):
        load_recipe("paper", precision="int8")
