"""The grading page. A request needs nothing from an earlier one, so an open page outlasts its server."""

from pathlib import Path

import gradio as gr
from fastapi import Response

from ..annotation.routes import Visit, queue_app, reply
from ..web.serving import launch
from .sitting import Sitting


class _Grade(Visit):
    row: str
    shown: list[str]
    better: list[str]
    seen: str


def build(sitting: Sitting) -> gr.Server:
    app = queue_app("grade", Path(__file__).with_name("static"), sitting, dict)

    @app.post("/grade/save")
    def save(grade: _Grade) -> Response:
        back = sitting.save(grade.row, grade.shown, grade.better, grade.seen)
        return reply(sitting.next_open(sitting.place(grade.row), grade.visitor) | {"undo": back})

    @app.post("/grade/undo")
    def undo(grade: _Grade) -> Response:
        sitting.save(grade.row, grade.shown, grade.better, grade.seen)
        return reply(sitting.open(sitting.place(grade.row), grade.visitor))

    return app


def serve(sitting: Sitting, host: str, port: int | None) -> None:
    launch(build(sitting), host, port, footer_links=[])
