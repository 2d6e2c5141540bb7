"""Rewards with TRL's signature: `f(prompts=, completions=, **columns)` gives a number or None for each completion."""

from collections.abc import Callable, Coroutine, Sequence
from pathlib import Path
from typing import Any

import torch
from sacrebleu.metrics import BLEU
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModelForCausalLM, AutoTokenizer

from ..data.rows import Row
from ..evaluation.retrieval import cell_ids, ranking_scores
from ..evaluation.retrievers import Passages, named_retriever, read_passages
from ..metrics.rewrite_metric.scoring import tokenize
from ..support.user_code import find_function
from .recipe import Reinforcement

RewardFunc = Callable[..., Sequence[float | None] | Coroutine[Any, Any, Sequence[float | None]]]
Completions = Sequence[str | Sequence[dict[str, str]]]

# sacrebleu's `exp` is smoothing 3 of Chen and Cherry (2014).
_SENTENCE_BLEU = BLEU(tokenize="none", smooth_method="exp", effective_order=True)
_LONGEST, _BATCH = 128, 16


def bleu_reward(
    completions: Completions, rewrite: Sequence[str | None] | None = None, **columns: Any
) -> list[float | None]:
    """Sentence BLEU-4 from 0 to 1, over the scoring tokens. None for a row without a gold rewrite."""

    def bleu(text: str, gold: str) -> float:
        return _SENTENCE_BLEU.sentence_score(" ".join(tokenize(text)), [" ".join(tokenize(gold))]).score / 100

    golds = rewrite or [None] * len(completions)
    return [bleu(text, gold) if gold else None for text, gold in zip(_texts(completions), golds, strict=True)]


class FluencyReward:
    """ppl(utterance) / (ppl(utterance) + ppl(rewrite)) under a frozen causal language model.

    It lies between 0 and 1, and is 0.5 for an unchanged utterance, so one absurd sample cannot swamp a batch and a
    hard row counts no more than an easy one. Perplexity is per token, with the end of the text as a token, so that
    neither a short rewrite nor an unfinished one is favoured.
    """

    __name__ = "fluency"

    def __init__(self, model: str | Path | Any, tokenizer: Any = None, *, device: str | torch.device = "cpu") -> None:
        """`model` is a Hub id, a folder, or a loaded model with its `tokenizer`."""
        if isinstance(model, str | Path):
            try:
                tokenizer = tokenizer or AutoTokenizer.from_pretrained(model, trust_remote_code=False)
                model = AutoModelForCausalLM.from_pretrained(model, use_safetensors=True, trust_remote_code=False)
            except OSError as error:
                raise OSError(
                    f"Could not load the language model {model}: train one with `rast train zh-lm`, "
                    "or give a Hub id with safetensors weights as --language-model."
                ) from error
        self._model, self._tokenizer, self._device = model.eval().requires_grad_(False).to(device), tokenizer, device

    def __call__(self, completions: Completions, utterance: Sequence[str], **columns: Any) -> list[float]:
        rewrites = _texts(completions)
        texts = sorted({*rewrites, *utterance}, key=lambda text: (len(text), text))
        batches = (texts[start : start + _BATCH] for start in range(0, len(texts), _BATCH))
        losses = dict(zip(texts, (loss for batch in batches for loss in self._log_perplexities(batch)), strict=True))
        return [(losses[old] - losses[new]).sigmoid().item() for old, new in zip(utterance, rewrites, strict=True)]

    @torch.no_grad()
    def _log_perplexities(self, texts: Sequence[str]) -> torch.Tensor:
        longest = min(_LONGEST, getattr(self._model.config, "max_position_embeddings", _LONGEST))
        batch = {name: ids.to(self._device) for name, ids in text_batch(self._tokenizer, texts, longest).items()}
        labels = batch.pop("labels")[:, 1:]
        logits = self._model(**batch).logits[:, :-1].float()
        losses = torch.nn.functional.cross_entropy(logits.flatten(0, 1), labels.flatten(), reduction="none")
        return losses.view_as(labels).sum(1) / (labels >= 0).sum(1)


class RetrievalReward:
    """nDCG@10 from 0 to 1, with the rewrite as the query. None for a row without `relevant` ids."""

    __name__ = "retrieval"

    def __init__(
        self, corpus: str | Path | Passages, retriever: str = "bm25", *, device: str | torch.device = "cpu"
    ) -> None:
        """`corpus` is a file of passages, or their texts by id. `retriever` is as in `rast evaluate`."""
        self._passages = read_passages(str(corpus)) if isinstance(corpus, str | Path) else corpus
        self._search = named_retriever(retriever, self._passages, str(device))

    def __call__(
        self, completions: Completions, relevant: Sequence[Any] | None = None, **columns: Any
    ) -> list[float | None]:
        answers = [_relevant(cell, self._passages) for cell in relevant or [None] * len(completions)]
        pairs = list(zip(_texts(completions), answers, strict=True))
        # A row's samples are often alike.
        queries = sorted({text for text, ids in pairs if ids})
        found = dict(zip(queries, self._search(queries), strict=True)) if queries else {}
        return [float(ranking_scores(found[text], ids)[0]) / 100 if ids else None for text, ids in pairs]


def text_batch(tokenizer: Any, texts: Sequence[str], longest: int) -> dict[str, torch.Tensor]:
    """A causal model's inputs, each text between an opening and a closing token."""
    # Chinese GPT-2 models use BERT's tokenizer, and some others have no opening token of their own.
    closing = tokenizer.eos_token_id if tokenizer.sep_token_id is None else tokenizer.sep_token_id
    opening = next(token for token in (tokenizer.cls_token_id, tokenizer.bos_token_id, closing) if token is not None)
    encoded = tokenizer(list(texts), add_special_tokens=False, split_special_tokens=True)["input_ids"]
    rows = [torch.tensor([opening, *ids[: longest - 2], closing]) for ids in encoded]
    labels = pad_sequence(rows, batch_first=True, padding_value=-100)
    return {"input_ids": labels.clamp(min=0), "attention_mask": (labels >= 0).long(), "labels": labels}


def named_rewards(
    settings: Reinforcement, device: torch.device, rows: Sequence[Row] = (), encoding: str = "utf-8"
) -> list[RewardFunc]:
    """`rows` are checked against the corpus, so that a wrong id shows before training."""

    def find(name: str) -> RewardFunc:
        if name == "retrieval":
            if not settings.corpus:
                raise ValueError("The retrieval reward needs the passages: give --corpus.")
            passages = read_passages(settings.corpus, encoding)
            if rows and not sum(len(_relevant(row.get("relevant"), passages)) for row in rows):
                raise ValueError("The retrieval reward needs --data with a column 'relevant': the ids of passages.")
            return RetrievalReward(passages, settings.retriever or "bm25", device=device)
        if name != "fluency":
            return bleu_reward if name == "bleu" else find_function(name)
        if not settings.language_model:
            raise ValueError("The fluency reward needs a --language-model, such as gpt2.")
        return FluencyReward(settings.language_model, device=device)

    return [find(name) for name in settings.rewards]


def _texts(completions: Completions) -> list[str]:
    return [each if isinstance(each, str) else each[0]["content"] for each in completions]


def _relevant(cell: Any, passages: Passages) -> set[str]:
    ids = cell_ids(cell)
    if missing := sorted(name for name in ids if name not in passages):
        raise ValueError(f"A row has the relevant id '{missing[0]}', which the corpus lacks.")
    return ids
