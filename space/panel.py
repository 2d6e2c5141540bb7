"""Where a tab shows its result."""

from typing import Any

import gradio as gr

# The class of a button that asks for a result.
ASKS = "asks"
# On a phone the result is below the inputs. It comes into view when it was asked for, but not while someone types.
_REVEAL = f"""let asked = false;
const reveal = () => asked && element.scrollIntoView({{block: 'nearest'}});
document.addEventListener('click', event => {{ asked = Boolean(event.target.closest('.{ASKS}')); reveal(); }});
document.addEventListener('input', () => {{ asked = false; }});
watch('value', reveal);"""


def panel(name: str, html: str = "", **options: Any) -> gr.HTML:
    return gr.HTML(html, elem_id=name, elem_classes="panel", js_on_load=_REVEAL, **options)
