"""Make the last utterance of a dialogue stand alone, by tagging."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .core.edits_rast import Edit, Piece, RewriteResult
from .hub.registration import register_with_transformers
from .support.extras import require_torch
from .support.old_paths import keep_old_paths

if TYPE_CHECKING:
    from .core.configuration_rast import RastConfig
    from .core.modeling_rast import RastModel
    from .inference.llm_fallback import LlmFallback
    from .inference.rewriter import Rewriter
    from .training import RastRLConfig, RastRLTrainer

__version__ = "0.1.0"
__all__ = [
    "METRIC_PATH",
    "SQL_METRIC_PATH",
    "Edit",
    "LlmFallback",
    "Piece",
    "RastConfig",
    "RastModel",
    "RastRLConfig",
    "RastRLTrainer",
    "RewriteResult",
    "Rewriter",
]

METRIC_PATH = str(Path(__file__).absolute().parent / "metrics" / "rewrite_metric")
SQL_METRIC_PATH = str(Path(METRIC_PATH).with_name("sql_metric"))

# These are slow to import. Those of the model and of its training bring in torch.
_LAZY = {"Rewriter": "inference.rewriter", "RastConfig": "core.configuration_rast", "RastModel": "core.modeling_rast"}
_LAZY |= {"RastRLConfig": "training", "RastRLTrainer": "training", "LlmFallback": "inference.llm_fallback"}


def __getattr__(name: str) -> Any:
    if name in _LAZY:
        if not _LAZY[name].startswith("inference."):
            require_torch(f"rast.{name}")
        return getattr(import_module(f".{_LAZY[name]}", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


keep_old_paths()
register_with_transformers()
