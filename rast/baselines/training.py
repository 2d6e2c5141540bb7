"""Train a baseline from a recipe, on the rows and in the order that the tagger would get."""

from collections.abc import Sequence
from typing import Any

from ..data.corpora import Corpora
from ..data.rows import Row
from ..metrics.rewrite_metric.scoring import Scores, score
from ..training.base_trainer import RowTrainer
from ..training.batches import schedule
from ..training.job import Job
from ..training.recipe import Recipe
from ..training.start import start_model
from .csrl.feeding import RoleFeeder
from .csrl.labeller import RoleLabeller
from .modeling import LABELLER_FOLDER, BaselineConfig, BaselineModel


class _BaselineTrainer(RowTrainer):
    def scores(self, rows: Sequence[Row]) -> Scores:
        texts = self.model.rewrite(rows, self.processing_class)
        return score(texts, [row["rewrite"] for row in rows], [row["utterance"] for row in rows])


def train_baseline(recipe: Recipe, corpora: Corpora) -> None:
    job = Job(recipe, corpora)
    feeder = None
    if recipe.labeller:
        feeder = RoleFeeder(RoleLabeller.from_pretrained(recipe.labeller, job.arguments.device))
    tagger, tokenizer, _ = start_model(recipe, job.mix.labelled())
    shared = {name: getattr(tagger.config, name) for name in ("encoder_config", "window", "lowercase", "connectives")}
    shared["roles"] = feeder.roles if feeder else ()
    config = BaselineConfig(system=recipe.system, width=tagger.config.head_size, batch_norm=True, **shared)
    model, processor = BaselineModel(config, tagger.encoder), config.processor(tokenizer)
    model.feeder = feeder
    job.prepare(model)

    def collate(rows: Sequence[Row]) -> dict[str, Any]:
        windows = [processor.window(row) for row in rows]
        labels = model.net.labels(windows, [row["rewrite"] for row in rows], processor)
        return {**model.collate(windows, processor), "labels": labels}

    rows = schedule(job.mix, processor)
    if feeder:
        feeder.prepare([*rows, *job.dev])
    trainer = _BaselineTrainer(
        model,
        job.arguments,
        data_collator=collate,
        train_dataset=rows,
        eval_dataset=job.dev,
        processing_class=tokenizer,
        head_learning_rate=recipe.head_learning_rate,
    )
    job.train(trainer, rows)
    if feeder and job.arguments.should_save:
        feeder.labeller.save_pretrained(job.output / LABELLER_FOLDER)
    job.finish(trainer, model, tokenizer, trainer.scores(job.dev))
