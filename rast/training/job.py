"""What every kind of run shares: its folder, its rows, its `TrainingArguments`, resuming and the report."""

import hashlib
import json
import logging
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from accelerate import PartialState
from transformers import IntervalStrategy, PreTrainedModel, Trainer, TrainingArguments, set_seed

from ..data.corpora import Corpora
from ..data.rows import Row
from ..inference.stored import make_readable
from .checkpoints import record_run, resume_point
from .mixing import Mix
from .recipe import Recipe

logger = logging.getLogger(__name__)

FORMAT_VERSION = 1
_SHOWN = ("em", "bleu4", "resolved", "harmful", "f1", "threshold", "loss")


class Job:
    """`settings` go to `kind`, over those that follow from the recipe."""

    def __init__(
        self,
        recipe: Recipe,
        corpora: Corpora | None,
        kind: type[TrainingArguments] = TrainingArguments,
        **settings: Any,
    ) -> None:
        self.recipe, self.output = recipe, Path(recipe.output_dir)
        self._checkpoints = self.output / "checkpoints"
        if (self.output / "config.json").exists() and not self._checkpoints.exists():
            raise FileExistsError(f"{self.output} already holds a model: choose another --output-dir, or delete it.")
        self.mix = Mix(recipe, corpora or Corpora())
        self.dev = self.mix.dev()
        if not self.dev:
            settings |= {"eval_strategy": "no", "load_best_model_at_end": False, "metric_for_best_model": None}
        self.arguments = kind(output_dir=str(self._checkpoints), **_settings(recipe) | settings)
        set_seed(recipe.seed)

    def prepare(self, model: PreTrainedModel) -> None:
        if self.arguments.bf16 and self.arguments.device.type == "cpu":
            # The fused attention's backward pass is several times slower in bf16 on a CPU.
            for part in model.modules():
                if isinstance(part, PreTrainedModel):
                    part.config._attn_implementation = "eager"
        for layer in model.modules() if self.recipe.dropout is not None else ():
            if isinstance(layer, torch.nn.Dropout):
                layer.p = self.recipe.dropout or 0.0

    def train(self, trainer: Trainer, rows: Sequence[Row]) -> None:
        """Resume if the folder holds checkpoints of this recipe and these rows."""
        texts = json.dumps([(row["context"], row["utterance"], row.get("rewrite")) for row in rows])
        run = self.recipe.model_dump(mode="json", exclude={"output_dir", "device_batch_size", "precision"})
        run["rows"] = hashlib.sha256(texts.encode()).hexdigest()
        if resume_from := resume_point(self._checkpoints, run):
            logger.info("Resuming from %s.", resume_from)
        elif self.arguments.should_save:
            record_run(self._checkpoints, run)
        if len(rows) <= self.recipe.eval_steps * self.recipe.batch_size:
            # The last checkpoint would be the only one to choose from, and it is scored at the end anyway.
            trainer.args.eval_strategy = IntervalStrategy.NO
            trainer.args.load_best_model_at_end, trainer.args.metric_for_best_model = False, None
        trainer.train(resume_from_checkpoint=resume_from)

    def as_saved(self, weights: Mapping[str, torch.Tensor]) -> dict[str, torch.Tensor]:
        """A student is stored in fp16, for its size. Its config has it loaded in fp32."""
        return {name: value.half() if self.recipe.distil else value for name, value in weights.items()}

    def finish(self, trainer: Trainer, model: PreTrainedModel, tokenizer: Any, scores: Mapping[str, Any]) -> None:
        """The checkpoints go last, so a folder without them is whole."""
        trainer.accelerator.wait_for_everyone()
        if not self.arguments.should_save:
            return
        model.save_pretrained(self.output, state_dict=self.as_saved(model.state_dict()))
        tokenizer.save_pretrained(self.output)
        report = {
            "format_version": FORMAT_VERSION,
            "recipe": self.recipe.model_dump(exclude={"output_dir"}),
            "world_size": self.arguments.world_size,
            "steps": trainer.state.global_step,
            "dev_rows": len(self.dev),
            "dev": scores,
            "log": trainer.state.log_history,
        }
        (self.output / "training.json").write_text(json.dumps(report, indent=1, ensure_ascii=False), encoding="utf-8")
        shutil.rmtree(self._checkpoints)
        make_readable(self.output)
        shown = (f"{name} {scores[name]:.2f}" for name in _SHOWN if scores.get(name) is not None)
        logger.info("Saved %s. Dev: %s.", self.output, ", ".join(shown) or "no labelled rows")


def _settings(recipe: Recipe) -> dict[str, Any]:
    on_cpu = not torch.accelerator.is_available()
    processes = PartialState(cpu=on_cpu).num_processes
    if recipe.batch_size % processes:
        raise ValueError(f"The batch size of {recipe.batch_size} does not divide among {processes} processes.")
    each = recipe.batch_size // processes
    at_once = max(size for size in range(1, min(each, recipe.device_batch_size) + 1) if each % size == 0)
    return dict(  # noqa: C408
        use_cpu=on_cpu,
        bf16=recipe.precision == "bf16" or (recipe.precision != "fp32" and _has_fast_bf16()),
        seed=recipe.seed,
        # `schedule` lays out all epochs as one sequence.
        num_train_epochs=1,
        train_sampling_strategy="sequential",
        per_device_train_batch_size=at_once,
        gradient_accumulation_steps=each // at_once,
        learning_rate=recipe.learning_rate,
        lr_scheduler_type="constant_with_warmup" if recipe.keep_rate else "linear",
        warmup_steps=recipe.warmup,
        weight_decay=recipe.weight_decay,
        eval_strategy="steps",
        eval_steps=recipe.eval_steps,
        save_steps=recipe.eval_steps,
        save_total_limit=3,
        load_best_model_at_end=True,
        metric_for_best_model=recipe.metric,
        logging_steps=min(50, recipe.eval_steps),
        disable_tqdm=False,
        report_to="none",
        dataloader_pin_memory=not on_cpu,
        # A batch of complete rows leaves the span heads unused.
        ddp_find_unused_parameters=True,
    )


def _has_fast_bf16() -> bool:
    if torch.cuda.is_available():
        return torch.cuda.is_bf16_supported(including_emulation=False)
    cpu = torch.cpu.get_capabilities()
    # Without AMX, Intel's bf16 instructions are slower than its fp32 ones.
    fast = cpu.get("amx_bf16") or (cpu.get("avx512_bf16") and "AMD" in cpu["cpu_name"])
    return not torch.accelerator.is_available() and bool(fast)
