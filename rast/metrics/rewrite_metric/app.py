"""The page of the metric's Space."""

import gradio as gr
from scoring import score


def score_lines(predictions: str, references: str, sources: str) -> dict[str, float | None]:
    try:
        return score(*(text.strip("\n").split("\n") for text in (predictions, references, sources)))
    except ValueError as error:
        raise gr.Error(str(error)) from None


if __name__ == "__main__":
    boxes = [
        gr.Textbox(label=name, lines=4, info="One on each line.") for name in ("Predictions", "References", "Sources")
    ]
    page = gr.Interface(score_lines, boxes, gr.JSON(label="Scores"), flagging_mode="never", analytics_enabled=False)
    page.launch(share=False, ssr_mode=False, theme=gr.themes.Base(font=["sans-serif"], font_mono=["monospace"]))
