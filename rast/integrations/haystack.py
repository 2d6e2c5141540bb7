"""A Haystack component that gives a retriever the stand-alone query."""

import asyncio
from dataclasses import asdict
from typing import Any

from ..core.edits_rast import RewriteResult
from ..inference.fallback import Fallback
from ..inference.llm_fallback import LlmFallback
from ..inference.rewriter import AUTO, Rewriter
from ..support.extras import require
from .arguments import as_rewriter

require("haystack")

from haystack import component, default_to_dict  # noqa: E402
from haystack.core.errors import SerializationError  # noqa: E402
from haystack.dataclasses import ChatMessage  # noqa: E402
from haystack.utils import deserialize_callable, serialize_callable  # noqa: E402


@component
class RastQueryRewriter:
    """Rewrites `query` given the earlier `messages`, or without one, the last user message among them."""

    def __init__(
        self,
        rewriter: Rewriter | str = AUTO,
        *,
        threshold: float | None = None,
        fallback: Fallback | None = None,
        min_confidence: float | None = None,
    ) -> None:
        self._given, self._fallback, self._min_confidence = rewriter, fallback, min_confidence
        self.threshold = threshold
        self._rewriter: Rewriter | None = None

    def warm_up(self) -> None:
        self._rewriter = self._rewriter or as_rewriter(self._given, self._fallback, self._min_confidence)

    @component.output_types(query=str, result=RewriteResult)
    def run(
        self, messages: list[ChatMessage], query: str | None = None, threshold: float | None = None
    ) -> dict[str, Any]:
        self.warm_up()
        assert self._rewriter
        turns = [{"role": m.role.value, "content": m.texts} if isinstance(m, ChatMessage) else m for m in messages]
        dialogue: Any = turns if query is None else {"context": turns, "utterance": query}
        result = self._rewriter.rewrite(dialogue, threshold=self.threshold if threshold is None else threshold)
        return {"query": result.text, "result": result}

    @component.output_types(query=str, result=RewriteResult)
    async def run_async(
        self, messages: list[ChatMessage], query: str | None = None, threshold: float | None = None
    ) -> dict[str, Any]:
        return await asyncio.to_thread(self.run, messages, query, threshold)

    def to_dict(self) -> dict[str, Any]:
        if isinstance(self._given, Rewriter):
            raise SerializationError("To save the pipeline, give RastQueryRewriter a model's name, not a Rewriter.")
        settings = {"threshold": self.threshold, "min_confidence": self._min_confidence}
        return default_to_dict(self, rewriter=str(self._given), fallback=_saved(self._fallback), **settings)

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> "RastQueryRewriter":
        settings = dict(data.get("init_parameters", {}))
        if saved := settings.get("fallback"):
            settings["fallback"] = LlmFallback(**saved) if isinstance(saved, dict) else deserialize_callable(saved)
        return cls(**settings)


def _saved(fallback: Fallback | None) -> dict[str, Any] | str | None:
    if not isinstance(fallback, LlmFallback):
        return fallback and serialize_callable(fallback)
    if fallback.api_key:
        raise SerializationError("A saved pipeline would hold the fallback's key: put it in RAST_API_KEY instead.")
    return asdict(fallback)
