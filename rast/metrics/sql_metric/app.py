"""The page of the metric's Space. Scoring needs a user's schemas and databases, so it only says how."""

from pathlib import Path

import gradio as gr

if __name__ == "__main__":
    with gr.Blocks(analytics_enabled=False) as page:
        gr.Markdown(Path(__file__).with_name("README.md").read_text(encoding="utf-8").split("---\n", 2)[2])
    page.launch(share=False, ssr_mode=False, theme=gr.themes.Base(font=["sans-serif"], font_mono=["monospace"]))
