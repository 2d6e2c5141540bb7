"""Train or run any system by name: the tagger, a baseline, the role labeller, or the language model of a reward."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from ..data.rows import Row
from . import MODEL_TYPE, RULES
from .stored import model_type

if TYPE_CHECKING:
    from ..data.corpora import Corpora
    from ..training.recipe import Recipe


def train_system(recipe: "Recipe", corpora: "Corpora") -> None:
    from ..training.language_model import train_language_model
    from ..training.run import train
    from .csrl.training import train_labeller
    from .training import train_baseline

    trainers = {"rast": train, "language-model": train_language_model, "labeller": train_labeller}
    trainers.get(recipe.system, train_baseline)(recipe, corpora)


class Outputs(NamedTuple):
    texts: list[str]
    confidences: list[float] | None = None  # a baseline has none


def run_system(name: str, rows: Sequence[Row], **options: Any) -> list[str]:
    return system_outputs(name, rows, **options).texts


def system_outputs(name: str, rows: Sequence[Row], *, device: str = "cpu", **options: Any) -> Outputs:
    """The rewrites of a rule, of a trained baseline, or of whatever `Rewriter.from_pretrained` takes with `options`."""
    is_baseline = model_type(name) == MODEL_TYPE
    options = {key: value for key, value in options.items() if value is not None}
    if (name in RULES or is_baseline) and options not in ({}, {"backend": "auto"}, {"backend": "torch"}):
        raise ValueError(f"{name} is a baseline, which has no --threshold, --backend or --fallback.")
    if name in RULES:
        return Outputs([RULES[name](row["context"], row["utterance"]) for row in rows])

    from ..data.predicting import predict
    from ..inference.rewriter import Rewriter

    if is_baseline:
        from .modeling import load_baseline

        model, tokenizer = load_baseline(Path(name), device)
        return Outputs(predict(lambda dialogues: model.rewrite(dialogues, tokenizer), rows))
    results = predict(Rewriter.from_pretrained(name, device=device, **options).rewrite_batch, rows)
    return Outputs([result.text for result in results], [result.confidence for result in results])
