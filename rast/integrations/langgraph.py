"""A LangGraph node that adds the stand-alone query to a graph's state."""

from collections.abc import Mapping
from typing import Any

from ..inference.fallback import Fallback
from ..inference.rewriter import AUTO, Rewriter
from .arguments import as_rewriter


class RastNode:
    """Rewrites the last human message of the state's `messages_key`, and leaves the messages as they are.

    The text goes to `output_key`. The whole result goes to `result_key`, as a dict, which any checkpointer can store.
    """

    def __init__(
        self,
        rewriter: Rewriter | str = AUTO,
        *,
        threshold: float | None = None,
        fallback: Fallback | None = None,
        min_confidence: float | None = None,
        messages_key: str = "messages",
        output_key: str = "query",
        result_key: str | None = None,
    ) -> None:
        self.rewriter, self.threshold = as_rewriter(rewriter, fallback, min_confidence), threshold
        self.messages_key, self.output_key, self.result_key = messages_key, output_key, result_key

    def __call__(self, state: Any) -> dict[str, Any]:
        key = self.messages_key
        if (messages := state.get(key) if isinstance(state, Mapping) else getattr(state, key, None)) is None:
            raise ValueError(f"The state has no '{key}': name its list of messages with messages_key.")
        result = self.rewriter.rewrite(messages, threshold=self.threshold)
        return {self.output_key: result.text} | ({self.result_key: result.to_dict()} if self.result_key else {})
