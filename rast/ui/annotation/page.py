"""The labelling page."""

from collections.abc import Callable
from typing import Any

import gradio as gr

from ..web import markup
from ..web.serving import launch
from .board import SCRIPT, board
from .draft import CATEGORIES, Draft
from .sitting import Sitting, View

_HELP = """# Label rewrites
Click words of the utterance to **replace** them, or a **+** to **insert** there. Then click the words of the context \
and the keywords that belong in that place. Shift-click takes a run of words."""


def build(sitting: Sitting) -> gr.Blocks:
    def drawn(view: View, problem: Exception | None = None) -> dict[Any, Any]:
        store, total = sitting.store, len(sitting.order)
        facts = [f"Row {view.place + 1} of {total}", f"{store.done} saved"]
        facts += ["this one is saved"] * bool(store.answer(sitting.order[view.place]))
        facts += [f"the model's score is {view.suggestion.score:.2f}"] if view.suggestion else []
        facts += ["all are done: rast annotate --export writes them out"] * (store.done == total)
        line = markup.note(" · ".join(facts)) + (markup.refusal(problem) if problem else "")
        return {state: view, words: board(view.drafts[-1], sitting.keywords(view.drafts[-1])), status: line}

    def opened(view: View) -> dict[Any, Any]:
        return drawn(view) | {typed: view.typed, category: view.category, shown: view.place}

    def click(view: View, event: gr.EventData) -> dict[Any, Any]:
        return drawn(sitting.click(view, event._data)) | {typed: ""}

    def save(view: View, place: int, text: str, kind: str | None) -> dict[Any, Any]:
        # A second click that was made before the next row showed is not meant for that row.
        if place != view.place:
            return drawn(view)
        try:
            return opened(sitting.save(view, text or "", kind))
        except (ValueError, OSError) as error:
            return drawn(view, error)

    def cleared(view: View) -> View:
        return view.then(Draft(view.drafts[-1].turns))

    with gr.Blocks(title="rast annotate", analytics_enabled=False) as page:
        gr.Markdown(_HELP)
        state, shown = gr.State(), gr.Number(visible=False, precision=0)
        status = gr.HTML(elem_id="status", elem_classes="panel")
        words = gr.HTML(js_on_load=SCRIPT, elem_id="board", elem_classes="panel")
        with gr.Row():
            undo, clear, copy = (gr.Button(name, size="sm") for name in ("Undo", "Clear", "Edit by hand"))
        typed = gr.Textbox(label="By hand", info="If there is text here, it is saved as the rewrite.", elem_id="typed")
        category = gr.Radio(CATEGORIES, label="Category", info="Optional.")
        with gr.Row():
            back, skip, keep = (gr.Button(name) for name in ("Back", "Skip", "Needs no change"))
            submit = gr.Button("Save", variant="primary")

        def on(event: Callable[..., Any], action: Callable[..., Any], *inputs: Any) -> None:
            # One queue for all events, so that quick clicks apply in order and none is dropped.
            settings = {"concurrency_id": "labels", "trigger_mode": "multiple", "show_progress": "hidden"}
            outputs = [state, shown, status, words, typed, category]
            event(action, list(inputs), outputs, api_visibility="private", **settings)

        on(page.load, lambda: opened(sitting.next_open()))
        on(words.click, click, state)
        on(undo.click, lambda view: drawn(view.undo()), state)
        on(clear.click, lambda view: drawn(cleared(view)) | {typed: ""}, state)
        on(copy.click, lambda view: {typed: view.drafts[-1].text}, state)
        on(back.click, lambda view: opened(sitting.open(view.place - 1)), state)
        on(skip.click, lambda view: opened(sitting.open(view.place + 1)), state)
        on(
            keep.click,
            lambda view, place: save(cleared(view) if place == view.place else view, place, "", None),
            state,
            shown,
        )
        for event in (submit.click, typed.submit):
            on(event, save, state, shown, typed, category)
    return page


def serve(sitting: Sitting, host: str, port: int | None) -> None:
    launch(build(sitting), host, port, footer_links=[])
