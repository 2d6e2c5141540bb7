"""A small GPT-2 over the turns of a recipe's rows, for the fluency reward where no pretrained one is at hand."""

from collections.abc import Sequence
from random import Random
from typing import Any

from transformers import AutoTokenizer, GPT2Config, GPT2LMHeadModel

from ..data.corpora import Corpora
from ..data.rows import Row
from ..inference.loading import download_error
from .job import Job
from .recipe import Recipe
from .rewards import text_batch

_SIZE = {"n_embd": 256, "n_layer": 4, "n_head": 4, "n_positions": 64}
# The texts are tokenised by `text_batch`, as the reward reads them. The model is too small to need recomputing.
_SFT: dict[str, Any] = {"dataset_kwargs": {"skip_prepare_dataset": True}, "activation_checkpointing": False}


def train_language_model(recipe: Recipe, corpora: Corpora) -> None:
    """Only the tokenizer of `recipe.encoder` is used."""
    # Every run imports this module, and supervised ones need no TRL.
    from datasets import Dataset
    from trl import SFTConfig

    from .sft import LanguageModelTrainer

    job = Job(recipe, corpora, SFTConfig, metric_for_best_model="loss", **_SFT)
    try:
        tokenizer = AutoTokenizer.from_pretrained(recipe.encoder, trust_remote_code=False, do_lower_case=True)
    except OSError as error:
        raise download_error(str(recipe.encoder)) from error
    special = {"bos_token_id": tokenizer.cls_token_id, "eos_token_id": tokenizer.sep_token_id}
    model = GPT2LMHeadModel(GPT2Config(vocab_size=len(tokenizer), **special, **_SIZE))
    job.prepare(model)

    random, rows = Random(recipe.seed), []
    for epoch in range(recipe.epochs):
        texts = _texts(job.mix.epoch(epoch))
        rows += random.sample(texts, len(texts))
    job.arguments.max_steps = recipe.max_steps or -1
    dev = _texts(job.dev)
    trainer = LanguageModelTrainer(
        model,
        job.arguments,
        data_collator=lambda batch: text_batch(tokenizer, [row["utterance"] for row in batch], _SIZE["n_positions"]),
        train_dataset=Dataset.from_list(rows),
        eval_dataset=Dataset.from_list(dev) if dev else None,
        processing_class=tokenizer,
    )
    job.train(trainer, rows)
    job.finish(trainer, model, tokenizer, trainer.scores(dev) if dev else {})


def _texts(rows: Sequence[Row]) -> list[Row]:
    """Each distinct turn, as a row of its own. A rewrite stands in for its utterance."""
    turns = (turn for row in rows for turn in (*row["context"], row.get("rewrite") or row["utterance"]))
    return [{"context": [], "utterance": turn} for turn in dict.fromkeys(turns) if turn.strip()]
