"""A linear layer's weights in int8."""

import numpy as np

INT8, SCALES = ".int8", ".scales"
# With all 8 bits, the sums would saturate on CPUs without VNNI.
_LEVELS = 63


def quantise(name: str, weight: np.ndarray) -> dict[str, np.ndarray]:
    """[outputs, inputs] to [inputs, outputs], with a scale for each output."""
    scales = np.abs(weight).max(1).clip(min=1e-12) / _LEVELS
    return {name + INT8: np.rint(weight / scales[:, None]).astype(np.int8).T.copy(), name + SCALES: scales}
