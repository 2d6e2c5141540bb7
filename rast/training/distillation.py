"""Shrink a model: a small student learns the tags, and the hidden states of its teacher."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers import ModernBertConfig, TrainingArguments

from ..core.configuration_rast import RastConfig
from ..core.modeling_rast import RastModel, length_batches
from ..core.processing_rast import RastProcessor, Window
from ..data.rows import Row
from ..tagging import choose_connectives
from .batches import RastCollator, window_of
from .recipe import HEAD_WIDTH, Recipe
from .start import Start
from .trainer import RastTrainer

_SAMPLE_ROWS = 512
_EMBEDDING_SIZE = 0.1


def new_student(teacher: Start, recipe: Recipe, rows: Sequence[Row]) -> Start:
    """A new encoder over the teacher's vocabulary. Its embeddings are the teacher's, narrowed."""
    assert recipe.distil
    old, width = teacher.model.config, recipe.distil.width
    embeddings = teacher.model.get_input_embeddings().weight.detach()
    settings = old.to_dict() | recipe.model.model_dump(exclude_none=True)
    if width > embeddings.shape[1] or settings["window"] > old.window:
        raise ValueError(f"A student's width may be at most {embeddings.shape[1]}, and its window {old.window}.")
    # From random weights, rotary positions and narrow attention find a token's neighbours sooner than BERT does.
    settings["encoder_config"] = ModernBertConfig(
        vocab_size=len(embeddings),
        hidden_size=width,
        intermediate_size=2 * width,
        num_hidden_layers=recipe.distil.layers,
        num_attention_heads=width // HEAD_WIDTH,
        layer_types=[("sliding_attention", "full_attention")[layer % 2] for layer in range(recipe.distil.layers)],
        local_attention=8,
        rope_parameters={
            kind: {"rope_type": "default", "rope_theta": theta}
            for kind, theta in (("sliding_attention", 100.0), ("full_attention", 1000.0))
        },
        **{f"{name}_token_id": None for name in ("pad", "bos", "eos", "cls", "sep")},
    )
    settings["connectives"] = choose_connectives(rows, recipe.model.connectives, old.connectives)
    student = RastModel(RastConfig.from_dict(settings))
    torch.nn.init.normal_(student.heads.special_keys.weight, std=0.5)
    processor = RastProcessor(old, teacher.tokenizer)
    used = sorted({token for row in rows for token in processor.window(row).input_ids})
    narrow = _principal_axes(embeddings[used] if len(used) > width else embeddings, width)
    # Frozen, a token that training never sees keeps its place among those that it does.
    student.get_input_embeddings().requires_grad_(False).weight.copy_(_EMBEDDING_SIZE * narrow(embeddings))
    return Start(student, teacher.tokenizer, None)


class Teacher:
    """Its answers are kept, as it costs far more than the student."""

    def __init__(self, start: Start, student: RastProcessor, rows: Sequence[Row], arguments: TrainingArguments) -> None:
        assert isinstance(student.config, RastConfig)
        self._model, self._student = start.model.to(arguments.device), student
        if arguments.bf16:
            self._model.narrow_encoder(torch.bfloat16)
        self._processor = RastProcessor(start.model.config, start.tokenizer)
        self._rewrite = cache(self._rewrite_once)
        self._states: dict[tuple[int, ...], Tensor] = {}
        sample = [student.window(row) for row in rows[:: 1 + len(rows) // _SAMPLE_ROWS]]
        states = [part for batch in length_batches(sample) for part in self._encode([sample[i] for i in batch])]
        self._narrow = _principal_axes(torch.cat(states), student.config.encoder_config.hidden_size)

    def labelled(self, row: Row) -> Row:
        return row if "rewrite" in row else {**row, "rewrite": self._rewrite(*row["context"], row["utterance"])}

    def states(self, windows: Sequence[Window]) -> Tensor:
        """[batch, tokens, the student's width]."""
        if new := [window for window in windows if tuple(window.input_ids) not in self._states]:
            for window, states in zip(new, self._encode(new), strict=True):
                self._states[tuple(window.input_ids)] = self._narrow(states).half()
        return pad_sequence([self._states[tuple(window.input_ids)] for window in windows], batch_first=True).float()

    def _rewrite_once(self, *turns: str) -> str:
        return self._model.rewrite([turns], self._processor)[0].text

    @torch.no_grad()
    def _encode(self, windows: Sequence[Window]) -> list[Tensor]:
        inputs = self._student.collate(windows)
        names = ("input_ids", "attention_mask", "token_type_ids", "hint_ids")
        states = self._model.encode(*(inputs[name].to(self._model.device) for name in names)).float().cpu()
        return [row[: len(window.input_ids)] for row, window in zip(states, windows, strict=True)]


@dataclass
class DistillationCollator:
    collator: RastCollator
    teacher: Teacher

    def __call__(self, rows: Sequence[Row]) -> dict[str, Any]:
        states = self.teacher.states([window_of(row, self.collator.processor) for row in rows])
        return self.collator([self.teacher.labelled(row) for row in rows]) | {"teacher_states": states}


class DistillationTrainer(RastTrainer):
    """`state_weight` is that of the mean squared distance from the teacher's states, beside the tags' loss."""

    def __init__(self, *args: Any, teacher: Teacher, state_weight: float, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.data_collator = DistillationCollator(self.data_collator, teacher)  # type: ignore[has-type]
        self.state_weight = state_weight

    def compute_loss(
        self, model: Any, inputs: dict[str, Any], return_outputs: bool = False, num_items_in_batch: Any = None
    ) -> Any:
        target, real = inputs.pop("teacher_states"), inputs["attention_mask"]
        output = model(**inputs)
        distances = (output.last_hidden_state - target).square().mean(2)
        loss = output.loss + self.state_weight * ((distances * real).sum(1) / real.sum(1)).mean()
        return (loss, output) if return_outputs else loss


def _principal_axes(vectors: Tensor, width: int) -> Callable[[Tensor], Tensor]:
    """The projection that keeps the most of their variance, scaled to a mean variance of one."""
    mean = vectors.mean(0)
    variances, axes = torch.linalg.eigh(vectors.T.cov())
    axes = axes[:, -width:]
    # An axis and its opposite are both valid, and a resumed run has to choose as before.
    axes = axes * axes.sum(0).sign() / variances[-width:].mean().sqrt()
    return lambda given: (given - mean) @ axes
