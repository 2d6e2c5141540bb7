"""The routes that every page over a queue has. `static/visit.js` calls them."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import gradio as gr
from fastapi import Request, Response
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel, Field

from ...data.output import json_text
from .answers import ConflictError
from .queue import Opened, Queue

_TRAIL = 50


class Visit(BaseModel):
    visitor: str = Field(min_length=1)
    row: str | None = None


class _Move(Visit):
    skip: bool = False
    wanted: str | None = None


def queue_app(name: str, static: Path, queue: Queue[Opened], shown: Callable[[Opened], dict[str, Any]]) -> gr.Server:
    """`static` has the page's `index.html`. What it lacks comes from the labelling page's folder."""
    store, app = queue.store, gr.Server(openapi_url=None)

    @app.get("/")
    def index() -> Response:
        return FileResponse(static / "index.html", headers={"Cache-Control": "no-cache"})

    @app.post(f"/{name}/start")
    def start(visit: Visit) -> Response:
        """`row` is where the page was before a reload."""
        if visit.row and visit.row in queue:
            view = queue.open(queue.place(visit.row), visit.visitor)
        else:
            view = queue.next_open(visitor=visit.visitor)
        latest = (store.names[index] for index in store.latest(_TRAIL))
        return reply(shown(view) | {"trail": [row for row in latest if row in queue]})

    @app.post(f"/{name}/move")
    def move(step: _Move) -> Response:
        place = queue.place(step.row or "") if step.wanted is None else queue.find(step.wanted)
        return reply(shown((queue.skip if step.skip else queue.open)(place, step.visitor)))

    @app.post(f"/{name}/hold")
    def hold(visit: Visit) -> Response:
        """Renew the claim on `row`, or without one give it up."""
        if visit.row is None:
            queue.claims.release(visit.visitor)
            return reply({})
        return reply({"taken": not queue.claims.take(visit.visitor, queue.name(queue.place(visit.row)))})

    for kind in (ValueError, OSError):
        app.add_exception_handler(kind, _refusal)
    app.mount(f"/{name}/static", StaticFiles(directory=static, packages=[("rast.ui.annotation", "static")]))
    return app


def _refusal(_: Request, error: Exception) -> Response:
    if isinstance(error, ConflictError):
        return reply({"error": str(error), "seen": error.stamp}, 409)
    return reply({"error": str(error)}, 400 if isinstance(error, ValueError) else 500)


def reply(value: Any, status: int = 200) -> Response:
    return Response(json_text(value), status, media_type="application/json")
