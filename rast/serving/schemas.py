"""The bodies of requests and responses, as the OpenAPI page shows them."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, WithJsonSchema

from ..core.edits_rast import RewriteResult

MAX_BODY_BYTES, MAX_BATCH = 16 * 2**20, 256

_ROW: Any = {
    "context": ["What is throat cancer?", "A cancer of the pharynx or larynx."],
    "utterance": "Is it treatable?",
}
_MESSAGES: Any = [
    {"role": role, "content": text}
    for role, text in zip(("user", "assistant", "user"), (*_ROW["context"], _ROW["utterance"]), strict=True)
]
# The dialogue reader checks these, as it knows more shapes than a schema could list.
Turns = Annotated[list[Any], WithJsonSchema({"type": "array", "items": {}})]


class Settings(BaseModel):
    model_config = ConfigDict(strict=True)

    model: str | None = Field(None, description="A name from /v1/models.")
    threshold: float | None = Field(None, ge=0, le=1, description="Change an utterance from this score on.")


class RewriteRequest(Settings):
    """`context` and `utterance`, or `messages`. Other keys are ignored."""

    model_config = ConfigDict(json_schema_extra={"examples": [_ROW, {"messages": _MESSAGES}]})

    context: Turns | None = Field(None, description="The earlier turns, oldest first.")
    utterance: str | None = None
    messages: Turns | None = Field(None, description="OpenAI-style messages. The last user message is rewritten.")


class BatchRequest(Settings):
    model_config = ConfigDict(json_schema_extra={"examples": [{"dialogues": [_ROW, _MESSAGES]}]})

    dialogues: list[Any] = Field(
        description="Each is a row, a list of messages or a list of strings.", json_schema_extra={"maxItems": MAX_BATCH}
    )


class ChatRequest(Settings):
    """OpenAI's format. Sampling settings are ignored."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"model": "auto", "messages": _MESSAGES}]})

    messages: list[dict[str, Any]] = Field(min_length=1)
    stream: bool | None = None
    stream_options: dict[str, Any] | None = None


class BatchResponse(BaseModel):
    results: list[RewriteResult]


class ChatResponse(BaseModel):
    id: str
    object: Literal["chat.completion"]
    created: int
    model: str
    choices: list[dict[str, Any]]
    usage: dict[str, int]
    rast: RewriteResult


class ModelList(BaseModel):
    object: Literal["list"]
    data: list[dict[str, Any]]


class Health(BaseModel):
    status: Literal["ok"]


class Error(BaseModel):
    message: str
    type: str
    code: str


class ErrorResponse(BaseModel):
    error: Error
