"""`transformers.Trainer`, with a learning rate for the heads and evaluation on rewritten text."""

import time
from typing import Any

import torch
from transformers import Trainer, TrainerCallback, TrainerControl

from ..processing_rast import RastProcessor
from .batches import RastCollator
from .threshold import fit_model

_CHECKPOINT_SECONDS = 600


class RastTrainer(Trainer):
    """Trains on rows of `context`, `utterance` and `rewrite`. Training rows must have a context.

    Args:
        processor: The model's `RastProcessor`.
        head_learning_rate: For everything outside the encoder.
        occurrences: How many places of a span's text share its probability. The paper takes the nearest.
        metric: `em` or `bleu4`. Evaluation reports scores at the threshold that is best by it.
        max_needless_edits: The most needless edits, in percent, that this threshold may make.
    """

    def __init__(
        self,
        *args: Any,
        processor: RastProcessor,
        head_learning_rate: float | None = None,
        occurrences: int = 4,
        metric: str = "em",
        max_needless_edits: float = 100,
        **kwargs: Any,
    ) -> None:
        kwargs.setdefault("data_collator", RastCollator(processor, occurrences))
        super().__init__(*args, **kwargs)
        self.args.remove_unused_columns = False
        self.model_accepts_loss_kwargs = False
        self.processor, self.head_learning_rate = processor, head_learning_rate
        self.metric, self.max_needless_edits = metric, max_needless_edits
        self.add_callback(_TimedCheckpoints(self))

    def create_optimizer(self, model: Any = None) -> torch.optim.Optimizer:
        if self.optimizer is None:
            model = model or self.model
            decayed = set(self.get_decay_parameter_names(model))
            groups: dict[tuple[float, float], list[torch.nn.Parameter]] = {}
            for name, parameter in model.named_parameters():
                if parameter.requires_grad:
                    rate = ("encoder." not in name and self.head_learning_rate) or self.args.learning_rate
                    groups.setdefault((rate, self.args.weight_decay * (name in decayed)), []).append(parameter)
            optimizer, settings = self.get_optimizer_cls_and_kwargs(self.args, model)
            self.optimizer = optimizer(
                [{"params": group, "lr": rate, "weight_decay": decay} for (rate, decay), group in groups.items()],
                **settings,
            )
        return self.optimizer

    def evaluate(
        self, eval_dataset: Any = None, ignore_keys: Any = None, metric_key_prefix: str = "eval"
    ) -> dict[str, float]:
        """Every process rewrites the whole dev set, so that all agree on the best checkpoint."""
        rows = list(self.eval_dataset if eval_dataset is None else eval_dataset)
        with self.accelerator.autocast():
            fit = fit_model(self.model, self.processor, rows, self.metric, self.max_needless_edits)
        shown = {name: fit.scores[name] for name in ("em", "bleu4", "needless_edits", "missed_edits")}
        shown |= {"threshold": fit.threshold, "confidence_weight": fit.confidence_weight}
        metrics = {f"{metric_key_prefix}_{name}": value for name, value in shown.items() if value is not None}
        self.log(metrics)
        self.control = self.callback_handler.on_evaluate(self.args, self.state, self.control, metrics)
        return metrics


class _TimedCheckpoints(TrainerCallback):
    """A kill costs ten minutes at most, however slow the steps are."""

    def __init__(self, trainer: Trainer) -> None:
        self._accelerator, self._saved = trainer.accelerator, time.monotonic()

    def on_step_end(self, args: Any, state: Any, control: TrainerControl, **kwargs: Any) -> None:
        due = torch.tensor(float(time.monotonic() - self._saved > _CHECKPOINT_SECONDS), device=args.device)
        # Clocks differ, and all processes have to save together.
        if self._accelerator.reduce(due, "sum") > 0:
            control.should_save = True

    def on_save(self, args: Any, state: Any, control: TrainerControl, **kwargs: Any) -> None:
        self._saved = time.monotonic()
