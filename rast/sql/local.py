"""A parser that runs a `transformers` model on this machine."""

import sqlite3
from collections.abc import Sequence
from contextlib import suppress
from copy import deepcopy
from os.path import commonprefix
from typing import Any

from .prompt import INSTRUCTION, messages
from .replies import extract_sql
from .schema import Schema

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
# Given this start, a small model writes the query and not an essay about it.
_OPENING = "```sql\nSELECT"


class LocalParser:
    """Greedy decoding with a chat model, a plain language model, or an encoder-decoder such as T5.

    A query that `max_new_tokens` cuts off is the empty string.
    """

    def __init__(self, model: str = DEFAULT_MODEL, *, device: str = "cpu", max_new_tokens: int = 128) -> None:
        from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForSeq2SeqLM, AutoTokenizer

        from ..inference.adapter import quiet_transformers
        from ..inference.devices import find_device

        target = find_device(device)
        try:
            config = AutoConfig.from_pretrained(model, trust_remote_code=False)
            loader = AutoModelForSeq2SeqLM if config.is_encoder_decoder else AutoModelForCausalLM
            with quiet_transformers():
                self._model = loader.from_pretrained(model, use_safetensors=True, trust_remote_code=False).to(target)
            self._tokenizer = AutoTokenizer.from_pretrained(model, trust_remote_code=False)
        except (OSError, ValueError) as error:
            raise OSError(
                f"Could not load the parser {model}: give a Hub id or a folder of a text-generating model with "
                "safetensors weights, and check the network."
            ) from error
        self._max_new_tokens = max_new_tokens
        self._pad = self._tokenizer.pad_token_id or self._tokenizer.eos_token_id or 0
        self._prefix: tuple[list[int], Any] = [], None

    def __call__(self, question: str, schema: Schema) -> str:
        return self.batch([question], schema)[0]

    def batch(self, questions: Sequence[str], schema: Schema) -> list[str]:
        """Several questions at once. The schema's tokens are encoded once, and kept until the schema changes."""
        import torch

        causal = not self._model.config.is_encoder_decoder
        prompts = [self._prompt(question, schema) for question in questions]
        width = max(map(len, prompts))
        limit = getattr(self._model.config, "max_position_embeddings", None)
        if limit and width + causal * self._max_new_tokens > limit:
            raise ValueError(f"The schema and the question take {width} tokens, and the parser has room for {limit}.")
        probes: list[Any] = [self._prompt(text, schema) for text in ("a", "?")]
        shared = list(commonprefix([*probes, *prompts]))[:-1] if causal else []  # noqa: RUF071
        # The padding goes between the shared tokens and each question.
        gaps = [width - len(prompt) for prompt in prompts]
        ids = [shared + [self._pad] * gap + prompt[len(shared) :] for prompt, gap in zip(prompts, gaps, strict=True)]
        mask = [[1] * len(shared) + [0] * gap + [1] * (width - len(shared) - gap) for gap in gaps]

        def ended(tokens: torch.Tensor, scores: Any, **_: Any) -> torch.Tensor:
            texts = self._tokenizer.batch_decode(tokens[:, causal * width :])
            return torch.tensor([_is_finished(text) for text in texts], device=tokens.device)

        with torch.no_grad():
            output = self._model.generate(
                input_ids=torch.tensor(ids, device=self._model.device),
                attention_mask=torch.tensor(mask, device=self._model.device),
                cache=self._cache(shared, len(ids)) if shared else None,
                max_new_tokens=self._max_new_tokens,
                do_sample=False,
                pad_token_id=self._pad,
                stopping_criteria=[ended],
            )
        # An encoder-decoder's output opens with its start token.
        return [self._read(tokens, _OPENING * causal) for tokens in output[:, width if causal else 1 :].tolist()]

    def _read(self, tokens: list[int], opening: str) -> str:
        reply = self._tokenizer.decode(tokens, skip_special_tokens=True)
        sql, stops = extract_sql(opening + reply), self._model.generation_config.eos_token_id
        stopped = tokens[-1] in (self._pad, *(stops if isinstance(stops, list) else [stops]))
        cut_off = not (stopped or _is_finished(reply)) and (opening + reply).rstrip(". \n").endswith(sql.rstrip("."))
        return "" if cut_off else sql

    def _prompt(self, question: str, schema: Schema) -> list[int]:
        if self._tokenizer.chat_template:
            text = self._chat(question, schema)
        else:
            text = messages(question, schema, system=False)[0]["content"] + "\n"
        text += _OPENING * (not self._model.config.is_encoder_decoder)
        return self._tokenizer.encode(text, add_special_tokens=not self._tokenizer.chat_template)

    def _chat(self, question: str, schema: Schema) -> str:
        from jinja2 import TemplateError

        # A template without a system role either raises or drops the message.
        for system in (True, False):
            with suppress(TemplateError):
                chat = messages(question, schema, system=system)
                text = self._tokenizer.apply_chat_template(chat, tokenize=False, add_generation_prompt=True)
                if INSTRUCTION in text:
                    return text
        raise ValueError("The parser's chat template does not take a user's message.")

    def _cache(self, shared: list[int], rows: int) -> Any:
        import torch
        from transformers import DynamicCache

        tokens, cache = self._prefix
        if tokens != shared:
            ids = torch.tensor([shared], device=self._model.device)
            cache = DynamicCache(config=self._model.config)
            self._model.base_model(ids, cache=cache, use_cache=True)
            self._prefix = shared, cache
        cache = deepcopy(cache)
        cache.batch_repeat_interleave(rows)
        return cache


def _is_finished(reply: str) -> bool:
    return "```" in reply or sqlite3.complete_statement(reply.replace("\0", " "))
