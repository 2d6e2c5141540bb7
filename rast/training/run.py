"""A tagger's whole run, supervised, with RL or from a teacher: model, training, threshold, and the saved folder."""

from copy import deepcopy
from dataclasses import replace
from typing import Any

import torch
from accelerate import PartialState
from accelerate.utils import gather_object

from ..core.modeling_rast import RastModel
from ..core.processing_rast import RastProcessor
from ..data.corpora import Corpora
from ..data.predicting import predict
from ..data.rows import Row
from ..inference.adapter import Adapter
from ..inference.rewriter import Rewriter
from .batches import schedule
from .distillation import DistillationTrainer, Teacher, new_student
from .job import Job
from .lora import adapter_weights, add_lora, fuse_layers
from .recipe import Recipe
from .rewards import named_rewards
from .rl import RastRLConfig, RastRLTrainer
from .start import Start, layer_of, start_model
from .threshold import fit_model
from .trainer import RastTrainer


def train(recipe: Recipe, corpora: Corpora | None = None) -> RastModel:
    """Train, or resume, and save the best model in `recipe.output_dir`. Every process returns that model."""
    if recipe.system != "rast":
        raise ValueError(f"This recipe trains a {recipe.system}: run it with `rast train`.")
    if recipe.rl:
        job = Job(recipe, corpora, RastRLConfig, disable_dropout=not recipe.dropout, **recipe.rl.trainer_settings())
    else:
        job = Job(recipe, corpora)
    start = teacher = start_model(recipe, job.mix.labelled())
    if recipe.distil:
        start = new_student(teacher, recipe, job.mix.labelled())
    model, processor = start.model, RastProcessor(start.model.config, start.tokenizer)
    rows = schedule(job.mix, processor)
    if recipe.teacher:
        rows = _taught(rows, recipe.teacher)
    shared = ("head_learning_rate", "occurrences", "metric", "max_needless_edits")
    options: dict[str, Any] = {name: getattr(recipe, name) for name in shared}
    options |= {"args": job.arguments, "train_dataset": rows, "eval_dataset": job.dev or None}
    if recipe.rl:
        rewards = named_rewards(
            recipe.rl, job.arguments.device, job.mix.epoch(0), (corpora or Corpora()).files.encoding
        )
        trainer: RastTrainer = RastRLTrainer(_trainable(start, job), rewards, processing_class=processor, **options)
    elif recipe.distil:
        options |= {"teacher": Teacher(teacher, processor, rows, job.arguments), "processor": processor}
        trainer = DistillationTrainer(_trainable(start, job), state_weight=recipe.distil.state_weight, **options)
    else:
        trainer = RastTrainer(_trainable(start, job), processor=processor, **options)
    job.train(trainer, rows)

    weights = adapter_weights(trainer.model) if recipe.lora else trainer.model.state_dict()
    if recipe.lora:
        Adapter("", None, recipe.lora.rank, recipe.lora.alpha, weights).merge_into(model)
    else:
        model.load_state_dict(job.as_saved(weights))
    scores = {}
    if job.dev:
        fit = fit_model(model.to(job.arguments.device), processor, job.dev, recipe.metric, recipe.max_needless_edits)
        model.config.threshold, model.config.confidence_weight = fit.threshold, fit.confidence_weight
        model.config.calibration = list(fit.calibration)
        scores = fit.scores | {"threshold": fit.threshold}
    if start.adapter and job.arguments.should_save:
        replace(start.adapter, weights=weights).write(job.output / "adapter", model.config, start.tokenizer)
    job.finish(trainer, model, start.tokenizer, scores)
    return model


def _trainable(start: Start, job: Job) -> torch.nn.Module:
    """A copy, so that the start model keeps its exact weights for the merge."""
    model = deepcopy(start.model)
    job.prepare(model)
    trainable: torch.nn.Module = model
    if job.recipe.lora:
        trainable = add_lora(model, job.recipe.lora, start.adapter.weights if start.adapter else None)
        floats = torch.bfloat16 if job.arguments.bf16 else torch.float32
        fuse_layers(trainable, floats, int8=job.recipe.precision == "int8")
    if job.recipe.frozen_layers:
        # With all that lies below them, so that the backward pass stops there.
        for name, parameter in trainable.named_parameters():
            if 0 <= layer_of(name) < job.recipe.frozen_layers or "embeddings." in name or "hints" in name.split("."):
                parameter.requires_grad_(False)
    return trainable


def _taught(rows: list[Row], teacher: str) -> list[Row]:
    """A row without a rewrite gets the teacher's."""
    rewriter = Rewriter.from_pretrained(teacher, backend="torch")
    with PartialState().split_between_processes([row for row in rows if "rewrite" not in row]) as share:
        texts = iter(gather_object([result.text for result in predict(rewriter.rewrite_batch, share)]))
    return [row if "rewrite" in row else {**row, "rewrite": next(texts)} for row in rows]
