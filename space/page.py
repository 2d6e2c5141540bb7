"""The demo's page."""

from collections.abc import Sequence

import gradio as gr

from rast.ui.web.serving import launch

from .conversation_tab import conversation_tab
from .file_tab import file_tab
from .inputs import MAX_FILE_MB
from .offer import Offer
from .tagger_tab import tagger_tab

_KEEP_FILES_SECONDS, _QUEUE = 1800, 50
_INTRO = """# rast
Makes the last utterance of a conversation stand alone. It only deletes words and inserts spans of the context."""


def build(offer: Offer) -> gr.Blocks:
    with gr.Blocks(title="rast", analytics_enabled=False, delete_cache=(300, _KEEP_FILES_SECONDS)) as page:
        gr.Markdown(_INTRO)
        with gr.Row():
            model = gr.Dropdown(offer.labels, label="Model", info="auto goes by the language.", filterable=False)
            threshold = gr.Slider(0, 1, 0.5, step=0.01, label="Threshold", info="Change from this score on.", scale=2)
            own = gr.Checkbox(True, label="Use the model's own threshold")
        # Gradio would raise on an empty box, or on a number that is half typed. The tabs check the value.
        threshold.preprocess = lambda value: value
        threshold.input(None, None, own, js="() => false", api_visibility="private")
        with gr.Tab("Conversation"):
            conversation_tab(offer, model, own, threshold)
        with gr.Tab("File"):
            file_tab(offer, model, own, threshold)
        with gr.Tab("Tagger"):
            tagger_tab()
    # With a limit, visitors who wait for a download would fill every place.
    return page.queue(max_size=_QUEUE, default_concurrency_limit=None)


def serve(models: Sequence[str], *, host: str | None = None, port: int | None = None) -> None:
    """Offer `models`, then the bundled ones."""
    launch(build(Offer(models)), host, port, max_file_size=f"{MAX_FILE_MB}mb", footer_links=["api"])
