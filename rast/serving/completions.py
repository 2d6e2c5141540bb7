"""A result in the form of OpenAI's chat completions."""

import json
import time
import uuid
from typing import Any

from ..core.edits_rast import RewriteResult

# Nothing is generated, but some clients fail without these.
_USAGE = {"prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0}


def completion(model: str, content: str, result: RewriteResult) -> dict[str, Any]:
    choice = {"index": 0, "message": {"role": "assistant", "content": content}, "finish_reason": "stop"}
    return {**_head(model, "chat.completion"), "choices": [choice], "usage": _USAGE, "rast": result.to_dict()}


def event_stream(model: str, content: str, result: RewriteResult, with_usage: bool) -> str:
    """The whole text is known at once, so it is one chunk."""
    chunks: list[dict[str, Any]] = [
        {"choices": [{"index": 0, "delta": {"role": "assistant", "content": content}, "finish_reason": None}]},
        {"choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}], "rast": result.to_dict()},
        *[{"choices": [], "usage": _USAGE}] * with_usage,
    ]
    head = _head(model, "chat.completion.chunk")
    # In ASCII, since some clients also split lines at U+2028.
    return "".join(f"data: {json.dumps(head | chunk)}\n\n" for chunk in chunks) + "data: [DONE]\n\n"


def _head(model: str, kind: str) -> dict[str, Any]:
    return {"id": f"chatcmpl-{uuid.uuid4().hex}", "object": kind, "created": int(time.time()), "model": model}
