"""A LangChain runnable that takes the place of the LLM in a history-aware retriever."""

from collections.abc import Mapping
from typing import Any

from ..inference.rewriter import AUTO, Rewriter
from ..support.extras import require

require("langchain")

from langchain_core.messages import AIMessage, BaseMessage, ChatMessage, HumanMessage, convert_to_messages  # noqa: E402
from langchain_core.prompt_values import ChatPromptValue, PromptValue  # noqa: E402
from langchain_core.prompts import ChatPromptTemplate, MessagesPlaceholder  # noqa: E402
from langchain_core.runnables import Runnable, RunnableConfig  # noqa: E402

HISTORY_PROMPT = ChatPromptTemplate([MessagesPlaceholder("chat_history", optional=True), ("human", "{input}")])


class RastRunnable(Runnable[Any, str]):
    """Gives the last human message, rewritten to stand alone.

    It takes a chat prompt's value, a list of messages, or `{"input": ..., "chat_history": ...}`.
    """

    def __init__(self, rewriter: Rewriter | str = AUTO, *, threshold: float | None = None) -> None:
        self.rewriter = rewriter if isinstance(rewriter, Rewriter) else Rewriter.from_pretrained(rewriter)
        self.threshold = threshold

    def invoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> str:
        # The base class runs this in a thread for `ainvoke`, so the event loop stays free.
        return self._call_with_config(self._rewrite, input, config)

    def _rewrite(self, value: Any) -> str:
        dialogue = [{"role": _role(message), "content": message.text} for message in _messages(value)]
        return self.rewriter.rewrite(dialogue, threshold=self.threshold).text


def _messages(value: Any) -> list[BaseMessage]:
    if isinstance(value, ChatPromptValue):
        return value.to_messages()
    if isinstance(value, PromptValue):
        raise ValueError("A text prompt mixes the turns with instructions: use a chat prompt, such as HISTORY_PROMPT.")
    if isinstance(value, Mapping):
        if "input" not in value:
            raise ValueError(f"Expected the keys 'input' and 'chat_history'; found {list(value)}.")
        return HISTORY_PROMPT.format_messages(input=value["input"], chat_history=value.get("chat_history") or [])
    return convert_to_messages([value] if isinstance(value, str | BaseMessage) else value)


def _role(message: BaseMessage) -> str:
    if isinstance(message, ChatMessage):
        return {"human": "user", "ai": "assistant"}.get(message.role, message.role)
    return "user" if isinstance(message, HumanMessage) else "assistant" if isinstance(message, AIMessage) else "system"
