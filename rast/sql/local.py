"""A parser that runs a `transformers` model on this machine."""

from collections.abc import Sequence
from copy import deepcopy
from os.path import commonprefix
from typing import Any

from .prompt import extract_sql, messages
from .schema import Schema

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
# Given this start, a small model writes the query and not an essay about it.
_OPENING = "```sql\nSELECT"


class LocalParser:
    """Greedy decoding with a chat model, a plain language model, or an encoder-decoder such as T5."""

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
            return torch.tensor(["```" in text or text.endswith(";") for text in texts], device=tokens.device)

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
        replies = self._tokenizer.batch_decode(output[:, causal * width :], skip_special_tokens=True)
        return [extract_sql(_OPENING * causal + reply) for reply in replies]

    def _prompt(self, question: str, schema: Schema) -> list[int]:
        chat = messages(question, schema)
        if self._tokenizer.chat_template:
            text = self._tokenizer.apply_chat_template(chat, tokenize=False, add_generation_prompt=True)
        else:
            text = f"{chat[0]['content']}\n\nQuestion: {question}\n"
        text += _OPENING * (not self._model.config.is_encoder_decoder)
        return self._tokenizer.encode(text, add_special_tokens=not self._tokenizer.chat_template)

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
