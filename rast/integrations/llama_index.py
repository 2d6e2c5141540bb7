"""A LlamaIndex chat engine that condenses the question with rast, not with an LLM."""

import asyncio
from typing import Any

from ..inference.rewriter import AUTO, Rewriter
from ..support.extras import require

require("llamaindex")

from llama_index.core.base.base_query_engine import BaseQueryEngine  # noqa: E402
from llama_index.core.chat_engine import CondenseQuestionChatEngine  # noqa: E402
from llama_index.core.llms import ChatMessage, MockLLM  # noqa: E402

# Other providers' names for the assistant.
_ROLES = {"chatbot": "assistant", "model": "assistant"}


class RastChatEngine(CondenseQuestionChatEngine):
    """Rewrites each message to stand alone, and gives it to a query engine."""

    rewriter: Rewriter
    threshold: float | None

    @classmethod
    def from_defaults(
        cls,
        query_engine: BaseQueryEngine,
        *,
        rewriter: Rewriter | str = AUTO,
        threshold: float | None = None,
        **options: Any,
    ) -> "RastChatEngine":
        """`options` are those of `CondenseQuestionChatEngine`, such as `memory`, `chat_history` and `verbose`."""
        # The base class wants an LLM, but only reads the size of the memory from it.
        engine = super().from_defaults(query_engine, **{"llm": MockLLM(), **options})
        assert isinstance(engine, cls)
        engine.rewriter = rewriter if isinstance(rewriter, Rewriter) else Rewriter.from_pretrained(rewriter)
        engine.threshold = threshold
        return engine

    def _condense_question(self, chat_history: list[ChatMessage], last_message: str) -> str:
        dialogue = [{"role": _ROLES.get(m.role.value, m.role.value), "content": m.content} for m in chat_history]
        dialogue.append({"role": "user", "content": last_message})
        return self.rewriter.rewrite(dialogue, threshold=self.threshold).text

    async def _acondense_question(self, chat_history: list[ChatMessage], last_message: str) -> str:
        return await asyncio.to_thread(self._condense_question, chat_history, last_message)
