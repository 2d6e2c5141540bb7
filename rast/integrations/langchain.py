"""A LangChain runnable that takes the place of the LLM in a history-aware retriever."""

from collections.abc import Mapping
from typing import Any

from ..core.dialogue_rast import HISTORY_KEYS, DialogueLike, content_text, find_role
from ..core.edits_rast import RewriteResult
from ..inference.fallback import Fallback
from ..inference.rewriter import AUTO, Rewriter
from ..support.extras import require
from .arguments import as_rewriter

require("langchain")

from langchain_core.messages import BaseMessage, HumanMessage, convert_to_messages  # noqa: E402
from langchain_core.prompt_values import ChatPromptValue, PromptValue  # noqa: E402
from langchain_core.prompts import ChatPromptTemplate, HumanMessagePromptTemplate, MessagesPlaceholder  # noqa: E402
from langchain_core.runnables import Runnable, RunnableConfig  # noqa: E402


class _Input(HumanMessagePromptTemplate):
    """A plain template would write out the Python repr of anything but a string."""

    def format_messages(self, **values: Any) -> list[BaseMessage]:
        return _input_messages(values["input"])

    async def aformat_messages(self, **values: Any) -> list[BaseMessage]:
        return self.format_messages(**values)


HISTORY_PROMPT = ChatPromptTemplate(
    [MessagesPlaceholder("chat_history", optional=True), _Input.from_template("{input}")]
)


class RastRunnable(Runnable[Any, Any]):
    """Gives the last human message, rewritten to stand alone, or with `full_result` the whole `RewriteResult`.

    It takes a chat prompt's value, messages, `{"messages": ...}` or `{"input": ..., "chat_history": ...}`.
    A call, or `bind`, may set `threshold` and `full_result`.
    """

    def __init__(
        self,
        rewriter: Rewriter | str = AUTO,
        *,
        threshold: float | None = None,
        fallback: Fallback | None = None,
        min_confidence: float | None = None,
        full_result: bool = False,
    ) -> None:
        self.rewriter = as_rewriter(rewriter, fallback, min_confidence)
        self.threshold, self.full_result = threshold, full_result

    def invoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        def rewrite(value: Any) -> str | RewriteResult:
            result = self.rewriter.rewrite(_dialogue(value), threshold=kwargs.get("threshold", self.threshold))
            return result if kwargs.get("full_result", self.full_result) else result.text

        # The base class runs this in a thread for `ainvoke`, so the event loop stays free.
        return self._call_with_config(rewrite, input, config)


def _dialogue(value: Any) -> DialogueLike:
    if isinstance(value, ChatPromptValue):
        return value.to_messages()
    if isinstance(value, PromptValue):
        raise ValueError("A text prompt mixes the turns with instructions: use a chat prompt, such as HISTORY_PROMPT.")
    if isinstance(value, Mapping) and "input" in value:
        history = next((value[key] for key in (*HISTORY_KEYS, "messages") if value.get(key)), ())
        if isinstance(history, str):
            raise ValueError("The history must be a list of messages, not one string.")
        return [*history, *_input_messages(value["input"])]
    return [value] if isinstance(value, str) or _is_message(value) else value


def _input_messages(value: Any) -> list[BaseMessage]:
    """`input` is text, a list of parts, a message or several."""
    if _is_message(value):
        return convert_to_messages([value])
    if isinstance(value, list | tuple) and any(map(_is_message, value)):
        return convert_to_messages(value)
    return [HumanMessage(str(value) if isinstance(value, int | float) else content_text(value))]


def _is_message(value: Any) -> bool:
    is_couple = isinstance(value, tuple) and len(value) == 2 and isinstance(value[0], str) and find_role(value[0])
    return bool(is_couple) or isinstance(value, BaseMessage) or (isinstance(value, Mapping) and "role" in value)
