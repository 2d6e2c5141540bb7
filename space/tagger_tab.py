"""Show the tags that a gold rewrite gives."""

import gradio as gr

from rast.tagging import tag
from rast.tagging.lexicon import FUNCTION_WORDS
from rast.tagging.tagger import MOVED, NO_CONTEXT, NOT_IN_CONTEXT, TOO_MANY_SPANS
from rast.ui.web import markup

from .inputs import MAX_TAGGED_CHARACTERS, check_length, checked, read_turns
from .panel import ASKS, panel

_REASONS = {
    NO_CONTEXT: "there is no context to take these from",
    NOT_IN_CONTEXT: "these are not in the context",
    MOVED: "these words of the utterance are moved",
    TOO_MANY_SPANS: "one position needs too many spans",
}


def show_tags(context: str, utterance: str, rewrite: str, max_spans: int, connectives: bool) -> str:
    try:
        for what, text in {"utterance": utterance, "rewrite": rewrite}.items():
            if not (text or "").strip():
                raise ValueError(f"Type the {what}.")
            check_length(text, MAX_TAGGED_CHARACTERS, what)
        dialogue = checked({"context": read_turns(context or ""), "utterance": utterance})
    except ValueError as error:
        return markup.refusal(error)
    words = sorted(FUNCTION_WORDS) if connectives else ()
    tagging = tag(*dialogue, rewrite, max_spans=int(max_spans), connectives=words)
    settings = markup.note(
        "From the gold rewrite, with no model or threshold · "
        f"spans per position: {max_spans} · connectives {'allowed' if connectives else 'not allowed'}"
    )
    if tagging.reason:
        return markup.refusal(f"Not covered: {_REASONS[tagging.reason]}: {tagging.detail}") + settings
    if not tagging.edits:
        return markup.note("Covered: the utterance is complete, so there are no tags.") + settings
    rows = (
        [f"{edit.start}–{edit.end}", utterance[edit.start : edit.end], " + ".join(piece.text for piece in edit.pieces)]
        for edit in tagging.edits
    )
    listed = markup.table(["Characters", "Delete", "Insert"], rows)
    return markup.edited(dialogue, tagging.edits) + markup.note("Covered.") + listed + settings


def tagger_tab() -> None:
    limit = f"At most {MAX_TAGGED_CHARACTERS} characters."
    with gr.Row():
        with gr.Column():
            inputs = [
                gr.Textbox("Who is Ann Lee?\nOur accountant.", label="Context", lines=3, info="One turn on each line."),
                gr.Textbox("What is her email?", label="Utterance", info=limit),
                gr.Textbox("What is Ann Lee's email?", label="Gold rewrite", info=limit),
                gr.Radio([1, 2, 3], value=3, label="Spans per position"),
                gr.Checkbox(True, label="Allow function words as connectives"),
            ]
            button = gr.Button("Tag", variant="primary", elem_classes=ASKS)
        shown = panel("tags", markup.note("The tags are what a model learns from a row."))
    triggers = [button.click, *(box.change for box in inputs)]
    gr.on(
        triggers, show_tags, inputs, shown, trigger_mode="always_last", api_visibility="private", show_progress="hidden"
    )
