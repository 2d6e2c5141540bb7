"""`transformers.Trainer`, with a learning rate for new layers, timed checkpoints, and scores on text."""

import atexit
import time
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from transformers import Trainer, TrainerCallback, TrainerControl

from ..data.rows import Row

_CHECKPOINT_SECONDS = 600
_LOGGED = (
    "em",
    "bleu4",
    "right",
    "resolved",
    "harmful",
    "needless_edits",
    "missed_edits",
    "threshold",
    "confidence_weight",
    "f1",
    "loss",
)


@atexit.register
def _leave_process_group() -> None:
    """Gloo's threads abort a process that exits under them, though its run has succeeded."""
    if torch.distributed.is_available() and torch.distributed.is_initialized():
        torch.distributed.destroy_process_group()


class RowTrainer(Trainer):
    """`head_learning_rate` is for everything outside the encoder."""

    optimizer: Any
    control: TrainerControl

    def __init__(self, *args: Any, head_learning_rate: float | None = None, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.args.remove_unused_columns = False
        self.model_accepts_loss_kwargs = False
        self.head_learning_rate = head_learning_rate
        self.add_callback(_TimedCheckpoints(self))

    def scores(self, rows: Sequence[Row]) -> Mapping[str, float | None]:
        raise NotImplementedError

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
        """Every process gets the scores of the whole dev set, so that all agree on the best checkpoint."""
        with self.accelerator.autocast():
            scores = self.scores(list(self.eval_dataset if eval_dataset is None else eval_dataset))
        metrics = {f"{metric_key_prefix}_{name}": value for name in _LOGGED if (value := scores.get(name)) is not None}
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
