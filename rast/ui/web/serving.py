"""Serve a page that talks to nobody but its visitor."""

from pathlib import Path
from typing import Any

import gradio as gr


def launch(page: gr.Blocks, host: str | None, port: int | None, **options: Any) -> None:
    # System fonts, since the default theme fetches its own from the web.
    theme = gr.themes.Default(primary_hue="blue", font=["system-ui", "sans-serif"], font_mono=["monospace"])
    try:
        page.launch(
            server_name=host,
            server_port=port,
            share=False,
            ssr_mode=False,
            pwa=False,
            run_history=False,
            enable_monitoring=False,
            theme=theme,
            css=Path(__file__).with_name("style.css").read_text(encoding="utf-8"),
            **options,
        )
    except OSError as error:
        raise OSError(f"Cannot listen on {host}, port {port or 7860}: choose another --port or --host.") from error
