"""Train the role labeller from a recipe. A row of a batch is a whole conversation."""

from collections.abc import Sequence
from functools import partial
from itertools import count
from random import Random

import torch
from torch import Tensor

from ...core.processing_rast import RastProcessor
from ...data.corpora import Corpora
from ...data.rows import Row
from ...training.base_trainer import RowTrainer
from ...training.job import Job
from ...training.recipe import Recipe
from ...training.start import start_model
from ..generation import IGNORED
from .frames import Conversation, conversations
from .labeller import RoleLabeller, gold_frames
from .layout import collate, layouts
from .modeling import BEGINS, INSIDE, OUTSIDE, LabellerConfig, LabellerModel
from .scoring import Scores, argument_scores

# Rewrite and Restoration have next to no punctuation, so this share of conversations is seen without theirs.
_UNPUNCTUATED = 0.3
_SORTED_BATCHES = 10


class _LabellerTrainer(RowTrainer):
    def scores(self, rows: Sequence[Row]) -> Scores:
        gold = conversations(rows)
        found = RoleLabeller(self.model, self.processing_class).label_turns(gold)
        return argument_scores(found, [frames for _, frames in gold])["all"]


def train_labeller(recipe: Recipe, corpora: Corpora) -> None:
    # `rast train --data` calls a file without rewrites unlabelled, but these labels are roles.
    sources = [source.model_copy(update={"unlabelled": False}) for source in recipe.train]
    job = Job(recipe.model_copy(update={"train": sources}), corpora, metric_for_best_model="f1")
    gold = conversations(job.mix.labelled())
    roles = sorted({role for _, frames in gold for frame in frames for role, _ in frame.arguments})
    if not roles:
        raise ValueError("No predicate of the training rows has an argument.")
    tagger, tokenizer, _ = start_model(recipe, [])
    shared = {name: getattr(tagger.config, name) for name in ("encoder_config", "window", "lowercase")}
    model = LabellerModel(LabellerConfig(roles=roles, width=tagger.config.head_size, **shared), tagger.encoder)
    # A few hundred conversations hold few of the words that it will meet, and the table is costly to update.
    model.encoder.get_input_embeddings().requires_grad_(False)
    job.prepare(model)

    rows = _schedule(gold, recipe)
    trainer = _LabellerTrainer(
        model,
        job.arguments,
        data_collator=partial(_collate, processor=RoleLabeller(model, tokenizer).processor, roles=roles),
        train_dataset=rows,
        eval_dataset=job.dev,
        processing_class=tokenizer,
        head_learning_rate=recipe.head_learning_rate,
    )
    job.train(trainer, rows)
    job.finish(trainer, model, tokenizer, trainer.scores(job.dev))


def _schedule(gold: Sequence[Conversation], recipe: Recipe) -> list[Row]:
    """Every row of the run, in batches of like length."""
    random, size = Random(recipe.seed), recipe.batch_size
    order: list[Conversation] = []
    for _ in count() if recipe.max_steps else range(recipe.epochs):
        drawn = random.sample(gold, len(gold)) + random.choices(gold, k=-len(gold) % size)
        chunks = (drawn[i : i + size * _SORTED_BATCHES] for i in range(0, len(drawn), size * _SORTED_BATCHES))
        drawn = [one for chunk in chunks for one in sorted(chunk, key=lambda one: sum(map(len, one.turns)))]
        batches = [drawn[i : i + size] for i in range(0, len(drawn), size)]
        order += [one for batch in random.sample(batches, len(batches)) for one in batch]
        if recipe.max_steps and len(order) >= recipe.max_steps * size:
            del order[recipe.max_steps * size :]
            break
    return [
        {"context": context, "utterance": last, "frames": frames, "punctuation": random.random() >= _UNPUNCTUATED}
        for (*context, last), frames in order
    ]


def _collate(rows: Sequence[Row], processor: RastProcessor, roles: Sequence[str]) -> dict[str, Tensor]:
    parts = [
        (layout, row["frames"])
        for row in rows
        for layout in layouts([*row["context"], row["utterance"]], processor, row["punctuation"])
    ]
    batch = collate([layout for layout, _ in parts])
    labels = torch.full_like(batch["unit_turns"], IGNORED)
    predicates, pointers = [], []
    for row, (layout, frames) in enumerate(parts):
        labels[row, batch["unit_turns"][row] >= layout.first_labelled] = OUTSIDE
        for (first, last), frame in gold_frames(layout, frames).items():
            labels[row, first], labels[row, first + 1 : last + 1] = BEGINS, INSIDE
            places = {role: layout.places(span) for role, span in frame.arguments}
            predicates.append((row, first, last))
            pointers.append([places.get(role) or (0, 0) for role in roles])
    return batch | {
        "labels": labels,
        "predicates": labels.new_tensor(predicates).view(-1, 3),
        "pointers": labels.new_tensor(pointers).view(-1, len(roles), 2),
    }
