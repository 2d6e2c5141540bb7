"""Supervised and reinforcement learning, from recipes or from Python."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .rewards import FluencyReward, RetrievalReward, bleu_reward
    from .rl import RastRLConfig, RastRLTrainer

__all__ = ["FluencyReward", "RastRLConfig", "RastRLTrainer", "RetrievalReward", "bleu_reward"]


def __getattr__(name: str) -> Any:
    # These bring in torch, and a fault in a recipe should show before that.
    if name in __all__:
        return getattr(import_module(".rl" if name.startswith("Rast") else ".rewards", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
