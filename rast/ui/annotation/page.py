"""The labelling page. The browser holds the work on a row, so a request needs nothing from an earlier one."""

from pathlib import Path
from typing import Any, Literal

import gradio as gr
from fastapi import Request, Response
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel, Field, NonNegativeInt

from ...core.edits_rast import RewriteResult
from ...data.output import json_text
from ..web.markup import verdict
from ..web.serving import launch
from .board import board, slots
from .draft import CATEGORIES, Draft, as_actions
from .sitting import Sitting, View
from .store import ConflictError

_STATIC = Path(__file__).with_name("static")
_TRAIL = 50


class _Visit(BaseModel):
    visitor: str = Field(min_length=1)
    row: str | None = None


class _Move(_Visit):
    skip: bool = False
    wanted: str | None = None


class _Click(BaseModel):
    kind: Literal["word", "keyword", "strike", "gap"]
    index: NonNegativeInt
    turn: NonNegativeInt = 0
    text: str = ""
    run: bool = False


class _Work(_Visit):
    """`clicks` were made on the draft that `start` describes."""

    row: str
    start: list[tuple[NonNegativeInt, NonNegativeInt, list[str | tuple[NonNegativeInt, NonNegativeInt]]]]
    clicks: list[_Click]
    typed: str
    category: str | None
    suggestion: RewriteResult | None
    seen: str


def build(sitting: Sitting) -> gr.Server:
    store, app = sitting.store, gr.Server(openapi_url=None)

    def replayed(work: _Work) -> View:
        place = sitting.place(work.row)
        draft = Draft(store.turns(sitting.order[place]), as_actions(work.start))
        view = View(place, (draft,), work.suggestion, visitor=work.visitor, seen=work.seen)
        for click in work.clicks:
            view = sitting.click(view, click.model_dump())
        return view

    def opened(view: View, **more: Any) -> Response:
        index, draft = sitting.order[view.place], view.drafts[-1]
        row: dict[str, Any] = {
            "row": store.names[index],
            "board": board(draft, sitting.keywords(draft), store.speakers(index)),
            "work": {"start": draft.actions, "clicks": [], "typed": view.typed, "category": view.category},
            "suggestion": view.suggestion and view.suggestion.to_dict(),
            "about": f"Suggestion: {verdict(view.suggestion)}" if view.suggestion else "",
            "status": _status(sitting, index),
        }
        return _json(row | {"seen": view.seen, "taken": view.taken, "warning": view.warning} | _drawn(draft) | more)

    @app.get("/")
    def index() -> Response:
        return FileResponse(_STATIC / "index.html", headers={"Cache-Control": "no-cache"})

    @app.post("/label/start")
    def start(visit: _Visit) -> Response:
        """`row` is where the page was before a reload."""
        if visit.row and visit.row in store.names:
            view = sitting.open(sitting.place(visit.row), visit.visitor)
        else:
            view = sitting.next_open(visitor=visit.visitor)
        return opened(view, categories=CATEGORIES[1:], trail=[store.names[index] for index in store.latest(_TRAIL)])

    @app.post("/label/move")
    def move(step: _Move) -> Response:
        place = sitting.place(step.row or "") if step.wanted is None else sitting.find(step.wanted)
        return opened((sitting.skip if step.skip else sitting.open)(place, step.visitor))

    @app.post("/label/draw")
    def draw(work: _Work) -> Response:
        return _json(_drawn(replayed(work).drafts[-1]))

    @app.post("/label/save")
    def save(work: _Work) -> Response:
        if work.category not in (None, *CATEGORIES):
            raise ValueError(f"There is no category {work.category}.")
        return opened(sitting.save(replayed(work), work.typed, work.category))

    @app.post("/label/hold")
    def hold(visit: _Visit) -> Response:
        """Renew the claim on `row`, or without one give it up."""
        if visit.row is None:
            sitting.claims.release(visit.visitor)
            return _json({})
        return _json({"taken": not sitting.claims.take(visit.visitor, sitting.name(sitting.place(visit.row)))})

    for kind in (ValueError, OSError):
        app.add_exception_handler(kind, _refusal)
    app.mount("/label/static", StaticFiles(directory=_STATIC))
    return app


def serve(sitting: Sitting, host: str, port: int | None) -> None:
    launch(build(sitting), host, port, footer_links=[])


def _status(sitting: Sitting, index: int) -> str:
    store, total = sitting.store, len(sitting.order)
    facts = [f"Row {index + 1} of {total}", f"{store.done} saved"]
    facts += [f"id {store.ids[index]}"] * (store.ids[index] is not None)
    facts += ["this one is saved"] * bool(store.answer(index))
    return " · ".join(facts + ["all are done: rast annotate --export writes them out"] * (store.done == total))


def _drawn(draft: Draft) -> dict[str, Any]:
    used = [word for action in draft.actions for word in action.words if not isinstance(word, str)]
    return {"slots": slots(draft), "text": draft.text, "used": used}


def _refusal(_: Request, error: Exception) -> Response:
    if isinstance(error, ConflictError):
        return _json({"error": str(error), "seen": error.stamp}, 409)
    return _json({"error": str(error)}, 400 if isinstance(error, ValueError) else 500)


def _json(value: Any, status: int = 200) -> Response:
    return Response(json_text(value), status, media_type="application/json")
