"""One conversation: the tab, and the API route."""

import time
from collections.abc import Iterator
from html import escape
from typing import Any

import gradio as gr

from rast.core.dialogue_rast import read_messages
from rast.ui.web import markup

from .examples import EXAMPLES
from .inputs import MAX_CHARACTERS, MAX_TURNS, checked, chosen_threshold, read_turns
from .offer import Offer
from .panel import ASKS, panel

_EMPTY = markup.note("Type a conversation, or pick an example.")


def conversation_tab(offer: Offer, model: gr.Dropdown, own: gr.Checkbox, threshold: gr.Slider) -> None:
    def show(text: str, label: str, use_own: bool, value: Any) -> Iterator[tuple[str, str]]:
        if not (text or "").strip():
            yield _EMPTY, ""
            return
        unknown: list[str] = []
        try:
            turns, chosen = read_turns(text), chosen_threshold(use_own, value)
            dialogue, messages = checked(turns, unknown.append), read_messages(turns, None, str)
            if waiting := offer.waiting(label, [dialogue]):
                yield markup.note(waiting), ""
            settings = offer.settings(label, [dialogue], chosen)
            rewriter, started = offer.rewriter(label, chosen), time.perf_counter()
            result = rewriter.rewrite(dialogue)
        except (ValueError, OSError) as error:
            yield markup.refusal(error), ""
            return
        facts = [settings, f"{1000 * (time.perf_counter() - started):.0f} ms"]
        facts += ["the history was cut to fit"] * (result.truncated and not result.reason)
        facts += [f"skipped the unknown role “{role[:40]}”" for role in unknown[:5]]
        notes = markup.note(markup.verdict(result)) + markup.note(" · ".join(facts))
        yield markup.edited(dialogue, result.edits, messages) + notes, result.text

    def rewrite(dialogue: list[Any], model: str = offer.labels[0], threshold: float | None = None) -> dict[str, Any]:
        """Rewrite the last of a list of turns or OpenAI-style messages."""
        try:
            return offer.rewriter(model, chosen_threshold(False, threshold)).rewrite(checked(dialogue)).to_dict()
        except (ValueError, OSError) as error:
            raise gr.Error(escape(str(error), quote=False), print_exception=False) from None

    with gr.Row():
        with gr.Column():
            text = gr.Textbox(
                label="Conversation",
                lines=6,
                max_lines=12,
                info="Paste a chat with speakers such as User: and Assistant:, or type one turn on each line. "
                f"The last user turn is rewritten. At most {MAX_TURNS} turns and {MAX_CHARACTERS:,} characters.",
            )
            button = gr.Button("Rewrite", variant="primary", elem_id="rewrite", elem_classes=ASKS)
            with gr.Row():
                examples = {name: gr.Button(name, size="sm", min_width=110) for name in EXAMPLES}
        with gr.Column():
            shown = panel("result", _EMPTY)
            plain = gr.Textbox(label="Rewritten utterance", interactive=False, buttons=["copy"], elem_id="plain")

    # One listener runs one request at a time, so a slow answer cannot land on top of a later one.
    triggers = [button.click, text.submit, model.change, own.change, threshold.change]
    settings = {"trigger_mode": "always_last", "api_visibility": "private", "show_progress": "hidden"}
    gr.on(triggers, show, [text, model, own, threshold], [shown, plain], **settings)
    for name, example in examples.items():
        filled = example.click(lambda name=name: EXAMPLES[name], None, text, **settings)
        filled.then(None, js="() => document.getElementById('rewrite').click()", api_visibility="private")
    gr.api(rewrite, api_name="rewrite")
