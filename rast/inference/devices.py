"""The device that a user names."""

import torch


def find_device(device: str | int | torch.device) -> torch.device:
    try:
        return torch.empty(0, device=device).device
    except (RuntimeError, AssertionError) as error:
        raise ValueError(f"Cannot use the device '{device}': {str(error).splitlines()[0]}") from None
