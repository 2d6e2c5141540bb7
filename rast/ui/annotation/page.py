"""The labelling page. The browser holds the work on a row, so a request needs nothing from an earlier one."""

from pathlib import Path
from typing import Any, Literal

import gradio as gr
from fastapi import Response
from pydantic import BaseModel, NonNegativeInt

from ...core.edits_rast import RewriteResult
from ..web.markup import verdict
from ..web.serving import launch
from .board import board, slots
from .draft import CATEGORIES, Draft, as_actions
from .routes import Visit, queue_app, reply
from .sitting import Sitting, View

_STATIC = Path(__file__).with_name("static")


class _Click(BaseModel):
    kind: Literal["word", "keyword", "strike", "gap"]
    index: NonNegativeInt
    turn: NonNegativeInt = 0
    text: str = ""
    run: bool = False


class _Work(Visit):
    """`clicks` were made on the draft that `start` describes."""

    row: str
    start: list[tuple[NonNegativeInt, NonNegativeInt, list[str | tuple[NonNegativeInt, NonNegativeInt]]]]
    clicks: list[_Click]
    typed: str
    category: str | None
    suggestion: RewriteResult | None
    seen: str


def build(sitting: Sitting) -> gr.Server:
    store = sitting.store

    def replayed(work: _Work) -> View:
        place = sitting.place(work.row)
        draft = Draft(store.turns(sitting.order[place]), as_actions(work.start))
        view = View(place, (draft,), work.suggestion, visitor=work.visitor, seen=work.seen)
        for click in work.clicks:
            view = sitting.click(view, click.model_dump())
        return view

    def opened(view: View) -> dict[str, Any]:
        index, draft = sitting.order[view.place], view.drafts[-1]
        row: dict[str, Any] = {
            "row": store.names[index],
            "board": board(draft, sitting.keywords(draft), store.speakers(index)),
            "work": {"start": draft.actions, "clicks": [], "typed": view.typed, "category": view.category},
            "suggestion": view.suggestion and view.suggestion.to_dict(),
            "about": f"Suggestion: {verdict(view.suggestion)}" if view.suggestion else "",
            "status": _status(sitting, index),
            "categories": CATEGORIES[1:],
        }
        return row | {"seen": view.seen, "taken": view.taken, "warning": view.warning} | _drawn(draft)

    app = queue_app("label", _STATIC, sitting, opened)

    @app.post("/label/draw")
    def draw(work: _Work) -> Response:
        return reply(_drawn(replayed(work).drafts[-1]))

    @app.post("/label/save")
    def save(work: _Work) -> Response:
        if work.category not in (None, *CATEGORIES):
            raise ValueError(f"There is no category {work.category}.")
        return reply(opened(sitting.save(replayed(work), work.typed, work.category)))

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
