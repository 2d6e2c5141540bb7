"""One conversation: the tab, and the API route."""

import time
from html import escape
from typing import Any

import gradio as gr

from rast.core.configuration_rast import check_threshold
from rast.ui.web import markup

from .inputs import MAX_CHARACTERS, MAX_TURNS, checked, read_conversation
from .offer import Offer

EXAMPLES = {
    "A pronoun": ["What is throat cancer?", "A cancer of the pharynx or larynx.", "Is it treatable?"],
    "Two sources": ["I am reading Dune.", "It is by Frank Herbert.", "When did he write it?"],
    "Needs no change": ["Who painted Guernica?", "Pablo Picasso.", "How tall is Mount Fuji?"],
    "指代": ["你知道周杰伦吗？", "知道，他是歌手。", "他今年多大了？"],
    "省略": ["西安今天天气怎么样", "多云转小雨", "明天有雨吗"],
}


def conversation_tab(offer: Offer, model: gr.Dropdown, own: gr.Checkbox, threshold: gr.Slider) -> None:
    def show(text: str, label: str, use_own: bool, chosen: float) -> tuple[str, str, Any]:
        try:
            dialogue = read_conversation(text or "")
            default = offer.own_threshold(label, dialogue)
            rewriter, started = offer.rewriter(label), time.perf_counter()
            result = rewriter.rewrite(dialogue, threshold=None if use_own else chosen)
        except (ValueError, OSError) as error:
            return markup.refusal(error), "", gr.skip()
        facts = [
            "Changed" if result.changed else "Unchanged",
            f"score {result.score:.2f}",
            f"{1000 * (time.perf_counter() - started):.0f} ms",
            "the history was cut to fit" if result.truncated else "the history was not cut",
        ]
        slider = default if use_own and default is not None else gr.skip()
        return markup.edited(dialogue, result.edits) + markup.note(" · ".join(facts)), result.text, slider

    def rewrite(dialogue: list[Any], model: str = offer.labels[0], threshold: float | None = None) -> dict[str, Any]:
        """Rewrite the last of a list of turns or OpenAI-style messages."""
        try:
            if not isinstance(threshold, int | float | None):
                raise ValueError("The threshold must be a number from 0 to 1.")
            rewriter = offer.rewriter(model, None if threshold is None else check_threshold(threshold))
            return rewriter.rewrite(checked(dialogue)).to_dict()
        except (ValueError, OSError) as error:
            raise gr.Error(escape(str(error), quote=False), print_exception=False) from None

    with gr.Row():
        with gr.Column():
            text = gr.Textbox(
                label="Conversation",
                lines=6,
                max_lines=14,
                info="One turn on each line, or turns that open with User: and Assistant:. The last is rewritten. "
                f"At most {MAX_TURNS} turns and {MAX_CHARACTERS:,} characters.",
            )
            button = gr.Button("Rewrite", variant="primary")
            with gr.Row():
                examples = {name: gr.Button(name, size="sm", min_width=70) for name in EXAMPLES}
        with gr.Column():
            shown = gr.HTML(
                markup.note("Type a conversation, or pick an example."), elem_id="result", elem_classes="panel"
            )
            plain = gr.Textbox(label="Rewritten utterance", interactive=False, buttons=["copy"], elem_id="plain")

    run: dict[str, Any] = {"inputs": [text, model, own, threshold], "outputs": [shown, plain, threshold]}
    run |= {"api_visibility": "private", "show_progress_on": shown}
    gr.on([button.click, text.submit], show, **run)
    gr.on(
        [model.input, own.change, threshold.release],
        lambda text, *rest: show(text, *rest) if text else gr.skip(),
        trigger_mode="always_last",
        **run,
    )
    for name, example in examples.items():
        example.click(lambda name=name: "\n".join(EXAMPLES[name]), None, text, api_visibility="private").then(
            show, **run
        )
    gr.api(rewrite, api_name="rewrite")
