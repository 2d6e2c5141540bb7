"""The routes."""

import secrets
import time
from collections.abc import Mapping
from typing import Any

from fastapi import FastAPI, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import BaseModel
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from .. import __version__
from ..core.edits_rast import RewriteResult
from ..data.output import json_text
from . import schemas
from .bodies import batch_request, chat_request, read_body, rewrite_request
from .completions import completion, event_stream
from .errors import RequestError
from .metrics import Metrics
from .service import Service

_OPEN_PATHS = ("/health", "/docs", "/openapi.json")
_ERROR_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}}


def create_app(service: Service, key: str | None = None) -> FastAPI:
    app = FastAPI(
        title="rast", version=__version__, summary="Make the last utterance of a dialogue stand alone.", redoc_url=None
    )
    started = int(time.time())

    def documented(response: type | None, body: type[BaseModel] | None = None) -> dict[str, Any]:
        """The routes read their own bodies, to hold them to a size and to give the dialogue reader's errors."""
        extra: dict[str, Any] = {"security": [{"bearer": []}]} if key else {}
        if body:
            content = {"application/json": {"schema": body.model_json_schema()}}
            extra["requestBody"] = {"required": True, "content": content}
        statuses = [401] * bool(key) + [400, 404, 413, 415, 429] * bool(body)
        responses = {status: {"model": schemas.ErrorResponse} for status in statuses}
        return {"response_model": response, "responses": responses, "openapi_extra": extra}

    @app.post("/v1/rewrite", **documented(RewriteResult, schemas.RewriteRequest))
    async def rewrite(request: Request) -> Response:
        """Rewrite one dialogue."""
        body, asked = await read_body(request, rewrite_request)
        (result,) = await service.rewrite([asked], body.model, body.threshold)
        return _json(result.to_dict())

    @app.post("/v1/rewrite/batch", **documented(schemas.BatchResponse, schemas.BatchRequest))
    async def rewrite_batch(request: Request) -> Response:
        """Rewrite several dialogues. The results are in their order."""
        body, asked = await read_body(request, batch_request)
        results = await service.rewrite(asked, body.model, body.threshold)
        return _json({"results": [result.to_dict() for result in results]})

    chat = documented(schemas.ChatResponse, schemas.ChatRequest)
    chat["responses"][200] = {"content": {"text/event-stream": {}}}

    @app.post("/v1/chat/completions", **chat)
    async def chat_completions(request: Request) -> Response:
        """The assistant's message is the rewrite of the last user message, or of the one in a known prompt."""
        body, asked, reply = await read_body(request, chat_request)
        model = service.catalogue.find(body.model)
        (result,) = await service.rewrite([asked], model, body.threshold)
        if not body.stream:
            return _json(completion(model, reply(result.text), result))
        with_usage = bool((body.stream_options or {}).get("include_usage"))
        return Response(event_stream(model, reply(result.text), result, with_usage), media_type="text/event-stream")

    @app.get("/v1/models", **documented(schemas.ModelList))
    async def models() -> Response:
        """The names that `model` takes."""
        fields = {"object": "model", "created": started, "owned_by": "rast"}
        return _json({"object": "list", "data": [{"id": name, **fields} for name in service.catalogue.names]})

    @app.get("/health", response_model=schemas.Health)
    async def health() -> Response:
        """The server listens only once its models are loaded."""
        return _json({"status": "ok"})

    scraped = documented(None)
    scraped["responses"][200] = {"content": {"text/plain": {}}}

    @app.get("/metrics", response_class=Response, **scraped)
    async def metrics() -> Response:
        """For Prometheus."""
        return Response(generate_latest(service.metrics.registry), media_type=CONTENT_TYPE_LATEST)

    paths = {*app.openapi()["paths"], *_OPEN_PATHS}
    if key:
        app.openapi()["components"]["securitySchemes"] = {"bearer": {"type": "http", "scheme": "bearer"}}
    for kind in (RequestError, HTTPException, Exception):
        app.add_exception_handler(kind, _on_error)
    app.add_middleware(_Gate, key=key, metrics=service.metrics, paths=paths)
    return app


class _Gate:
    """Checks the key before a body is read, and counts each request."""

    def __init__(self, app: ASGIApp, key: str | None, metrics: Metrics, paths: set[str]) -> None:
        self._app, self._key, self._metrics, self._paths = app, key, metrics, paths

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        start, status = time.perf_counter(), 500

        async def watch(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            if self._admits(scope):
                await self._app(scope, receive, watch)
            else:
                error = RequestError(401, "invalid_api_key", "Send the server's key as 'Authorization: Bearer KEY'.")
                await _refusal(error)(scope, receive, watch)
        finally:
            route = scope["path"] if scope["path"] in self._paths else "other"
            self._metrics.requests.labels(route, status).inc()
            self._metrics.latency.labels(route).observe(time.perf_counter() - start)

    def _admits(self, scope: Scope) -> bool:
        if not self._key or scope["path"] in _OPEN_PATHS:
            return True
        scheme, _, given = Headers(scope=scope).get("authorization", "").partition(" ")
        return scheme.lower() == "bearer" and secrets.compare_digest(given.strip().encode(), self._key.encode())


async def _on_error(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        message = f"{error.detail}: {request.method} {request.scope['path']:.80}. /docs lists the routes."
        return _refusal(RequestError(error.status_code, "unknown_route", message), error.headers)
    if isinstance(error, RequestError):
        return _refusal(error)
    return _refusal(RequestError(500, "internal_error", "The server failed; its log has the cause."))


def _refusal(error: RequestError, headers: Mapping[str, str] | None = None) -> Response:
    return _json(error.to_dict(), error.status, headers or _ERROR_HEADERS.get(error.status))


def _json(value: Any, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(json_text(value), status, headers, "application/json")
