"""A LlamaIndex chat engine that condenses the question with rast, not with an LLM."""

import asyncio
from typing import Any

from ..core.edits_rast import RewriteResult
from ..inference.fallback import Fallback
from ..inference.rewriter import AUTO, Rewriter
from ..support.extras import require
from .arguments import as_rewriter

require("llamaindex")

from llama_index.core.base.base_query_engine import BaseQueryEngine  # noqa: E402
from llama_index.core.chat_engine import CondenseQuestionChatEngine  # noqa: E402
from llama_index.core.llms import ChatMessage, MockLLM  # noqa: E402


class RastChatEngine(CondenseQuestionChatEngine):
    """Rewrites each message to stand alone, and gives it to a query engine. `last_result` is the newest rewrite."""

    rewriter: Rewriter
    threshold: float | None
    last_result: RewriteResult | None = None

    @classmethod
    def from_defaults(
        cls,
        query_engine: BaseQueryEngine,
        *,
        rewriter: Rewriter | str = AUTO,
        threshold: float | None = None,
        fallback: Fallback | None = None,
        min_confidence: float | None = None,
        **options: Any,
    ) -> "RastChatEngine":
        """`options` are those of `CondenseQuestionChatEngine`, such as `memory`, `chat_history` and `verbose`."""
        # The base class wants an LLM, but only reads the size of the memory from it.
        engine = super().from_defaults(query_engine, **{"llm": MockLLM(), **options})
        assert isinstance(engine, cls)
        engine.rewriter = as_rewriter(rewriter, fallback, min_confidence)
        engine.threshold = threshold
        return engine

    def reset(self) -> None:
        super().reset()
        self.last_result = None

    def _condense_question(self, chat_history: list[ChatMessage], last_message: str) -> str:
        dialogue = {"context": chat_history, "utterance": last_message}
        self.last_result = result = self.rewriter.rewrite(dialogue, threshold=self.threshold)
        return result.text

    async def _acondense_question(self, chat_history: list[ChatMessage], last_message: str) -> str:
        return await asyncio.to_thread(self._condense_question, chat_history, last_message)
