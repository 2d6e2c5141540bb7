"""A whole run: rows, model, training, threshold, and the saved folder."""

import hashlib
import json
import logging
import shutil
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from accelerate import PartialState
from transformers import TrainingArguments, set_seed

from ..adapter import Adapter
from ..data.corpora import Corpora
from ..modeling_rast import RastModel
from ..processing_rast import RastProcessor
from .batches import schedule
from .checkpoints import record_run, resume_point
from .lora import adapter_weights, add_lora, freeze_in_bf16
from .mixing import Mix
from .recipe import Recipe
from .start import Start, start_model
from .threshold import fit_model
from .trainer import RastTrainer

logger = logging.getLogger(__name__)

FORMAT_VERSION = 1


def train(recipe: Recipe, corpora: Corpora | None = None) -> RastModel:
    """Train, or resume, and save the best model in `recipe.output_dir`. Every process returns that model."""
    output = Path(recipe.output_dir)
    checkpoints = output / "checkpoints"
    if (output / "config.json").exists() and not checkpoints.exists():
        raise FileExistsError(f"{output} already holds a model: choose another --output-dir, or delete it.")
    arguments = _arguments(recipe, checkpoints)
    set_seed(recipe.seed)
    mix = Mix(recipe, corpora or Corpora())
    start = start_model(recipe, mix.labelled())
    processor = RastProcessor(start.model.config, start.tokenizer)
    rows, dev = schedule(mix, processor), mix.dev()

    texts = json.dumps([(row["context"], row["utterance"], row["rewrite"]) for row in rows])
    run = recipe.model_dump(mode="json", exclude={"output_dir", "device_batch_size", "precision"})
    run["rows"] = hashlib.sha256(texts.encode()).hexdigest()
    resume_from = resume_point(checkpoints, run)
    if resume_from:
        logger.info("Resuming from %s.", resume_from)
    elif arguments.should_save:
        record_run(checkpoints, run)

    trainer = RastTrainer(
        _trainable(start, recipe, arguments),
        arguments,
        train_dataset=rows,
        eval_dataset=dev,
        processor=processor,
        head_learning_rate=recipe.head_learning_rate,
        occurrences=recipe.occurrences,
        metric=recipe.metric,
        max_needless_edits=recipe.max_needless_edits,
    )
    trainer.train(resume_from_checkpoint=resume_from)

    model, adapter = start.model, start.adapter
    if recipe.lora:
        weights = adapter_weights(trainer.model)
        merged = Adapter("", None, recipe.lora.rank, recipe.lora.alpha, weights)
        merged.merge_into(model)
        adapter = adapter and replace(adapter, weights=weights)
    else:
        model.load_state_dict(trainer.model.state_dict())
    fit = fit_model(model.to(arguments.device), processor, dev, recipe.metric, recipe.max_needless_edits)
    model.config.threshold, model.config.confidence_weight = fit.threshold, fit.confidence_weight

    trainer.accelerator.wait_for_everyone()
    if arguments.should_save:
        model.save_pretrained(output)
        start.tokenizer.save_pretrained(output)
        if adapter:
            adapter.write(output / "adapter", model.config, start.tokenizer)
        report: dict[str, Any] = {"format_version": FORMAT_VERSION, "recipe": recipe.model_dump(exclude={"output_dir"})}
        report |= {"world_size": arguments.world_size, "steps": trainer.state.global_step, "dev_rows": len(dev)}
        report |= {"dev": fit.scores, "log": trainer.state.log_history}
        (output / "training.json").write_text(json.dumps(report, indent=1, ensure_ascii=False), encoding="utf-8")
        shutil.rmtree(checkpoints)
        logger.info(
            "Saved %s: dev %s %.1f at threshold %.2f.", output, recipe.metric, fit.scores[recipe.metric], fit.threshold
        )
    return model


def _trainable(start: Start, recipe: Recipe, arguments: TrainingArguments) -> torch.nn.Module:
    """A copy, so that the start model keeps its exact weights for the merge."""
    model = deepcopy(start.model)
    if arguments.bf16 and arguments.device.type == "cpu":
        # The fused attention's backward pass is several times slower in bf16 on a CPU.
        model.encoder.set_attn_implementation("eager")
    if recipe.dropout is not None:
        for layer in model.modules():
            if isinstance(layer, torch.nn.Dropout):
                layer.p = recipe.dropout
    if not recipe.lora:
        return model
    wrapped = add_lora(model, recipe.lora, start.adapter.weights if start.adapter else None)
    if arguments.bf16:
        freeze_in_bf16(wrapped)
    return wrapped


def _arguments(recipe: Recipe, checkpoints: Path) -> TrainingArguments:
    on_cpu = not torch.accelerator.is_available()
    processes = PartialState(cpu=on_cpu).num_processes
    if recipe.batch_size % processes:
        raise ValueError(f"The batch size of {recipe.batch_size} does not divide among {processes} processes.")
    each = recipe.batch_size // processes
    at_once = max(size for size in range(1, min(each, recipe.device_batch_size) + 1) if each % size == 0)
    return TrainingArguments(
        output_dir=str(checkpoints),
        use_cpu=on_cpu,
        bf16=recipe.precision == "bf16" or (recipe.precision == "auto" and _has_fast_bf16()),
        seed=recipe.seed,
        # `schedule` lays out all epochs as one sequence.
        num_train_epochs=1,
        train_sampling_strategy="sequential",
        per_device_train_batch_size=at_once,
        gradient_accumulation_steps=each // at_once,
        learning_rate=recipe.learning_rate,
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
    return not torch.accelerator.is_available() and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
