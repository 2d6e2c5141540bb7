"""Train or run any system by name: the tagger, a baseline, or the language model of a reward."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import MODEL_TYPE, RULES

if TYPE_CHECKING:
    from ..data.corpora import Corpora
    from ..training.recipe import Recipe


def train_system(recipe: "Recipe", corpora: "Corpora") -> None:
    from ..training.language_model import train_language_model
    from ..training.run import train
    from .training import train_baseline

    {"rast": train, "language-model": train_language_model}.get(recipe.system, train_baseline)(recipe, corpora)


def run_system(
    name: str,
    rows: Sequence[dict[str, Any]],
    *,
    threshold: float | None = None,
    device: str = "cpu",
    backend: str = "torch",
) -> list[str]:
    """The rewrites of a rule, of a trained baseline, or of whatever `Rewriter.from_pretrained` takes."""
    config = Path(name) / "config.json"
    is_baseline = config.is_file() and json.loads(config.read_bytes()).get("model_type") == MODEL_TYPE
    if (threshold is not None or backend != "torch") and (name in RULES or is_baseline):
        raise ValueError(f"{name} is a baseline, which has no --threshold or --backend.")
    if name in RULES:
        return [RULES[name](row["context"], row["utterance"]) for row in rows]

    from ..data.predicting import predict
    from ..inference.rewriter import Rewriter
    from .modeling import load_baseline

    if is_baseline:
        model, tokenizer = load_baseline(Path(name))
        return predict(lambda dialogues: model.to(device).rewrite(dialogues, tokenizer), rows)
    rewriter = Rewriter.from_pretrained(name, threshold=threshold, device=device, backend=backend)
    return [result.text for result in predict(rewriter.rewrite_batch, rows)]
