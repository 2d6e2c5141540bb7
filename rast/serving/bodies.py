"""Read a request's body, and name what is wrong with it."""

import asyncio
import json
import logging
from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from starlette.requests import ClientDisconnect, Request

from ..core.dialogue_rast import parse_dialogue
from .errors import RequestError
from .prompts import Reply, read_prompt
from .schemas import MAX_BATCH, MAX_BODY_BYTES, BatchRequest, ChatRequest, RewriteRequest
from .service import Asked

logger = logging.getLogger(__name__)

Body = TypeVar("Body", bound=BaseModel)
Parsed = TypeVar("Parsed")

# A body above this is read in a thread, so that other requests go on meanwhile.
_LARGE_BYTES = 2**16


async def read_body(request: Request, parse: Callable[[Any], Parsed]) -> Parsed:
    """The body is JSON whatever its content type, as `curl -d` sends a wrong one."""
    if "origin" in request.headers and not request.headers.get("content-type", "").startswith("application/json"):
        # A browser lets any site post other types, and so spend the fallback and write to the log.
        raise RequestError(415, "content_type", "From a web page, the content type must be application/json.")
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_BODY_BYTES:
                raise RequestError(413, "too_large", f"The body is larger than {MAX_BODY_BYTES // 2**20} MiB.")
    except ClientDisconnect:
        raise RequestError(400, "incomplete", "The body ended early.") from None
    return await asyncio.to_thread(_parsed, body, parse) if len(body) > _LARGE_BYTES else _parsed(body, parse)


def rewrite_request(value: Any) -> tuple[RewriteRequest, Asked]:
    return _checked(RewriteRequest, value), _asked(value)


def batch_request(value: Any) -> tuple[BatchRequest, list[Asked]]:
    body, asked = _checked(BatchRequest, value), []
    if len(body.dialogues) > MAX_BATCH:
        raise ValueError(f"A batch has at most {MAX_BATCH} dialogues, not {len(body.dialogues)}.")
    for index, dialogue in enumerate(body.dialogues):
        try:
            asked.append(_asked(dialogue))
        except ValueError as error:
            raise ValueError(f"dialogues[{index}]: {error}") from None
    return body, asked


def chat_request(value: Any) -> tuple[ChatRequest, Asked, Reply]:
    body = _checked(ChatRequest, value)
    prompt = read_prompt(body.messages)
    return body, _asked(prompt.messages), prompt.reply


def _parsed(body: bytearray, parse: Callable[[Any], Parsed]) -> Parsed:
    try:
        try:
            value = json.loads(body)
        except ValueError as error:
            raise ValueError(f"The body is not JSON in UTF-8: {error}.") from None
        return parse(value)
    except RecursionError:
        raise RequestError(400, "invalid_request", "The body is nested too deeply.") from None
    except ValueError as error:
        raise RequestError(400, "invalid_request", f"{error!s:.500}") from None


def _checked(kind: type[Body], value: Any) -> Body:
    if not isinstance(value, dict):
        raise ValueError(f"The body must be a JSON object, not {type(value).__name__}.")
    try:
        return kind.model_validate(value)
    except ValidationError as error:
        first = error.errors()[0]
        raise ValueError(f"{'.'.join(map(str, first['loc']))}: {first['msg']}.") from None


def _asked(given: Any) -> Asked:
    return Asked(given, parse_dialogue(given, on_unknown_role=lambda role: _warn_once(role[:40])))


@lru_cache(maxsize=256)
def _warn_once(role: str) -> None:
    logger.warning("Skipped messages with the unknown role %r: call it user, assistant or system.", role)
